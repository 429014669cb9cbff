# shellcheck shell=bash

lab=$(dirname "${BASH_SOURCE[0]}")/../../scripts/lab

setup_suite() {
	"$lab" run server systemctl enable --now --quiet rnbdd
	"$lab" run client systemctl enable --now --quiet rnbdd
}

# LeakSanitizer reports when the daemon exits.
teardown_suite() {
	"$lab" run server sh -c 'systemctl restart rnbdd; test-reset' && "$lab" run client sh -c 'systemctl restart rnbdd; test-reset'
}
