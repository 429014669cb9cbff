# What the parts of scripts/benchmark share.
# shellcheck shell=bash

client() { scripts/lab run client bash -euo pipefail -c "$1"; }
server() { scripts/lab run server bash -euo pipefail -c "$1"; }

fresh_lab() {
	scripts/lab up build/benchmark/tree
}

start_daemons() {
	server 'systemctl enable --quiet --now rnbdd'
	client 'systemctl enable --quiet --now rnbdd'
}

# record ROW CONTENDER VALUE. A value that is not a number is an outcome, such as EIO.
record() {
	printf '%s\t%s\t%s\n' "$@" | tee -a "${samples:?}" >&2
}

seconds_since() {
	awk -v then="$1" -v now="$EPOCHREALTIME" 'BEGIN { printf "%.3f", now - then }'
}

# A Markdown table: the median and range of each row's samples, and each rival's median over the first column's.
report() {
	jq --raw-input --null-input --raw-output --from-file tests/benchmark/report.jq "$1"
}
