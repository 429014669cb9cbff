#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154
# bats file_tags=slow
load helpers

setup_file() { use_rnbdd_server; }

@test "with 1,000 exports in 100 namespaces, restarting rnbdd disturbs no I/O" {
	add_ram_disks
	stop_udev server
	put server /tmp/many.json "$(jq --null-input '{exports: [range(1; 1000) |
		{source: "/dev/ram\(.)", clients: [if . < 800 then "203.0.113.\(. % 99 + 1)" else "client" end]}]}')"
	changes server apply /tmp/many.json
	server rnbd-tool export add /dev/vdb --name db --to client
	json_is length 100 server namespace list
	json_is length 201 client discover server
	client rnbd-tool map server db
	start_verified_writes db

	server systemctl restart rnbdd
	eventually json_is 'map(select(.state == "ready")) | length' 1000 server export list
	client rnbd-tool map server ram999
	data_crosses client /dev/rnbd/ram999 server /dev/ram999
	verified_writes_succeed
}
