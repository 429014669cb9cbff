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

@test "each alert fires for its fault, and not for a short one" {
	"$BATS_TEST_DIRNAME/../../build/tools/promtool" test rules "$BATS_TEST_DIRNAME/alerts.yml"
}

@test "links and the server's parameters are checked" {
	check() { run "-$1" rnbd-tool config check - <<<"$3" && [[ $output == *"$2"* ]]; }
	check 0 'links: 2' '{"links": [{"netdev": "eth0", "soft": true}, {"netdev": "eth0", "vlan": 5}], "server": {"chunk_size": "256K"}}'
	check 2 'line 2: link eth0: ' $'{"mappings": [{"server": "s", "remote": "r"}],\n"links": [{"netdev": "eth0", "vlan": 4095}]}'
	check 2 'also defined' '{"links": [{"netdev": "eth0", "mtu": 4200}, {"netdev": "eth0", "mtu": 9000}]}'
	check 2 "cannot be a link's name" '{"links": [{"netdev": "../x"}]}'
	check 2 'power of two' '{"server": {"chunk_size": 100000}}'
	check 2 "more than the driver's 256M" '{"server": {"queue_depth": 4096}}'
	check 2 "Did you mean 'queue_depth'" '{"server": {"queue_dept": 64}}'
}

@test "a link and its VLANs must agree about their port" {
	links() { run "$1" rnbd-tool config check - <<<"{\"links\": [{\"netdev\": \"eth0\", $2}, {\"netdev\": \"eth0\", \"vlan\": 7, $3}]}"; }

	links -0 '"mtu": 9000, "tos": 106' '"mtu": 4200, "priority": 3'
	links -2 '"mtu": 1500' '"mtu": 4200'
	[[ $output == *'asks for another MTU'* ]]
	links -2 '"vlan": 8, "priority": 5' '"priority": 3'
	[[ $output == *'asks for another type of service'* ]]
}
