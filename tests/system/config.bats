#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154
load helpers

setup_file() { use_rnbdd_server; }

setup() {
	server_sh 'rnbd-tool export add /dev/vdb --name db --to client; rnbd-tool export add /dev/vdc --name logs --to client'
}

saved_is() {
	equal "$("$1" jq --compact-output "$3" "/etc/rnbd/saved/$2.json")" "$4"
}

mappings_are() {
	json_is 'map("\(.name):\(.state)") | join(" ")' "$*" client list
}

@test "a mapping is saved with its changes, stays saved when it is unmapped, and can be forgotten" {
	changes client map server db --persist
	changes_nothing client map server db --persist
	client_sh "rnbd-tool session set $session --policy round-robin; rnbd-tool path remove $session $path2"
	saved_is client mapping-db . \
		"{\"version\":1,\"mappings\":[{\"name\":\"db\",\"server\":\"server\",\"remote\":\"db\",\"paths\":[\"$path1\"],\"policy\":\"round-robin\"}]}"

	client_sh 'rnbd-tool unmap db; systemctl restart rnbdd'
	json_is 'map([.state, .persistent, .device])' '[["unmapped",true,null]]' client list
	refused 4 'unmap --forget db' client map server logs --name db
	changes client apply
	json_is 'map([.policy, .paths_total])' '[["round-robin",1]]' client session list
	db_works

	changes client unmap db --forget
	mappings_are
	client test ! -e /etc/rnbd/saved/mapping-db.json
	refused 3 'not exported' client map server absent --persist
	mappings_are
}

@test "exports are saved unless they are transient, and the administrator's files are never rewritten" {
	server rnbd-tool export add /dev/vdb --name db --to app2
	saved_is server export-db '.exports[0] | [.clients, .identity]' '[["client","app2"],"serial:data1"]'
	server rnbd-tool export remove db --from app2
	saved_is server export-db '.exports[0].clients' '["client"]'
	server_sh 'rnbd-tool export remove logs; rnbd-tool export add /dev/vdc --name brief --to client --transient'
	equal "$(server ls /etc/rnbd/saved)" export-db.json

	put server /etc/rnbd/site.json '{"exports": [{"name": "brief", "source": "/dev/disk/by-id/virtio-data2", "clients": ["app2"]}]}'
	server systemctl reload rnbdd
	json_is 'map([.name, .clients, .persistent])' '[["brief",["app2"],true],["db",["client"],true]]' server export list
	refused 4 'defined in /etc/rnbd/site.json' server export add /dev/vdc --name brief --to client
	contains "$(server rnbd-tool export remove brief 2>&1)" 'defined in /etc/rnbd/site.json'
	server systemctl restart rnbdd
	json_is 'map(.name)' '["db"]' server export list
}

# bats test_tags=slow
@test "apply changes only what differs, under I/O, and a dry run only says so" {
	put client /etc/rnbd/site.json "{\"mappings\": [{\"server\": \"server\", \"remote\": \"db\", \"paths\": [\"$path1\"]}]}"
	json_is 'map(.action)' '["map db from server"]' client apply --dry-run
	mappings_are
	changes client apply
	changes_nothing client apply
	start_verified_writes db

	put client /etc/rnbd/site.json "{\"mappings\": [{\"server\": \"server\", \"remote\": \"db\", \"paths\": [\"$path2\"],
		\"policy\": \"round-robin\"}, {\"server\": \"server\", \"remote\": \"logs\", \"access\": \"ro\"}]}"
	changes client apply
	changes_nothing client apply
	json_is 'map(.destination)' '["198.51.100.2"]' client path list
	json_is 'map(.policy)' '["round-robin"]' client session list

	client sed -i 's/"ro"/"rw"/; s/"remote": "db"/&, "access": "ro"/' /etc/rnbd/site.json
	in_background holder 'exec sleep infinity </dev/rnbd/db'
	refused 4 'cannot unmap db: it is open in process' client apply
	json_is 'map(.access)' '["rw","rw"]' client list
	verified_writes_succeed
	refused 4 'defined in /etc/rnbd/site.json' client unmap db --forget
}

@test "a dump applies as no change, and adopts what was mapped by other means" {
	client rnbd-tool map server db --policy min-latency
	for host in client server; do
		equal "$("$host" sh -c 'rnbd-tool config dump | rnbd-tool apply --prune -')" ''
	done
	client_sh "$(server_sh 'rnbd-tool export remove logs; rnbd-tool export add /dev/vdc --name logs --to client --bare')"
	client_sh 'rnbd-tool config dump >/etc/rnbd/all.json; rnbd-tool apply'
	json_is 'map([.name, .kernel_device, .persistent])' '[["db","/dev/rnbd0",true],["logs","/dev/rnbd1",true]]' client list
}

@test "--prune spares what is in use, and a broken file costs only its own items" {
	put client /etc/rnbd/a.json '{"mappings": [{"server": "server", "remote": "db"}]}'
	put client /etc/rnbd/b.json '{"mappings": [{"server": "server" "remote": "logs"}]}'
	refused 2 '/etc/rnbd/b.json: line 1' client apply
	mappings_are db:ready

	client rnbd-tool map server logs
	run -2 client rnbd-tool apply --prune
	run -3 client rnbd-tool apply --prune /etc/rnbd/a.json /absent.json
	mappings_are db:ready logs:ready

	client_sh 'rm /etc/rnbd/*.json; mkfs.ext4 -qF /dev/rnbd/db 16M; mount /dev/rnbd/db /mnt; systemctl reload rnbdd'
	json_is 'map(.persistent)' '[false,false]' client list
	refused 4 'mounted on /mnt' client apply --prune --dry-run
	refused 4 'mounted on /mnt' client apply --prune
	mappings_are db:ready
}

@test "a save that fails says so, and leaves the old file" {
	client_sh 'mkdir -p /etc/rnbd/saved; mount -t tmpfs -o size=8k tmpfs /etc/rnbd/saved
		rnbd-tool map server db --persist; cp /etc/rnbd/saved/mapping-db.json /tmp/before; head -c 4096 /dev/zero >/etc/rnbd/saved/filler'
	refused 1 'not saved: cannot write /etc/rnbd/saved/mapping-db.json: No space' client session set "$session" --policy round-robin
	refused 1 'not saved' client map server logs --persist
	json_is 'map(.persistent)' '[true,false]' client list
	client_sh 'cmp /tmp/before /etc/rnbd/saved/mapping-db.json; rm /etc/rnbd/saved/filler'
	client rnbd-tool session set "$session" --policy round-robin
	saved_is client mapping-db '.mappings[0].policy' '"round-robin"'

	put client /etc/rnbd/saved/mapping-logs.json '{"version": 2}'
	refused 4 'has an error, and is left as it is' client map server logs --persist
	saved_is client mapping-logs . '{"version":2}'
}

@test "a mapping waits for its export, and gains a link that comes late" {
	client_sh 'rdma link delete rxe1'
	put client /etc/rnbd/late.json '{"mappings": [{"server": "192.0.2.2", "remote": "late"}]}'
	refused 3 'late is not exported' client apply
	json_is '[.state, (.reason | test("not exported"))]' '["connecting",true]' client show late

	server_sh 'rnbd-tool export remove db; rnbd-tool export add /dev/vdb --name late --to client'
	client rnbd-tool wait late --timeout 1min
	data_crosses client /dev/rnbd/late server /dev/vdb
	client rdma link add rxe1 type rxe netdev eth1
	eventually paths_are connected connected
}
