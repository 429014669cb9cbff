#!/usr/bin/env bats
# shellcheck disable=SC2154
bats_require_minimum_version 1.5.0

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	echo '{"mappings": [{"server": "a", "remote": "db"}]}' >good.json
}

@test "config check needs no daemon, and reads standard input" {
	run -0 rnbd-tool config check good.json - <<<'{"exports": [{"source": "/dev/sdb", "clients": ["app1"]}]}'
	[[ $output == *'mappings: 1, exports: 1'* ]]
	run -0 rnbd-tool config check --json good.json
	[[ $output == '[]' ]]
}

@test "config check reports every fault, with its file" {
	printf '{"mappings": [\n{"server": "b", "remote": "db"},\n{"sever": "b"}]}' >bad.json
	run -2 --separate-stderr rnbd-tool config check --json good.json bad.json
	[[ $stderr == *'bad.json: line 2: mapping db: it is also defined in good.json, line 1'* ]]
	[[ $stderr == *"bad.json: line 3: mapping: there is no key 'sever'"*"Did you mean 'server'"* ]]
	[[ $(jq --compact-output 'map([.name, .error.code])' <<<"$output") == '[["bad.json","invalid"],["bad.json","invalid"]]' ]]
	run -3 rnbd-tool config check absent.json
	run -2 rnbd-tool config check /dev/zero
	[[ $output == *'larger than 16 MiB'* ]]
}
