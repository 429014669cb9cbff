#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154
load helpers

setup_file() { use_bare_server; }

manager=(org.rnbd.Manager1 /org/rnbd/Manager1 org.rnbd.Manager1)

# Has the server drop what comes from the client's IPv4 addresses, while its paths still read connected.
deafen_server() {
	server nft 'add table ip test; add chain ip test in { type filter hook input priority 0; policy drop; }'
}

teardown() {
	server nft flush ruleset
	reset_hosts
}

has_one_worker() {
	equal "$(client wc -l /sys/fs/cgroup/system.slice/rnbdd.service/cgroup.procs | cut -d' ' -f1)" 2
}

disks_are() {
	equal "$(client ls /sys/block | grep -c rnbd)" "$1"
}

has_jobs() {
	contains "$(client busctl tree --list org.rnbd.Manager1)" /job/
}

@test "names, devices and I/O survive kill -9, a restart and a lost worker" {
	client rnbd-tool map server /dev/vdb --name db --policy round-robin
	client rnbd-tool path disconnect "$session" "$path2"
	before=$(client rnbd-tool list --json)
	start_verified_writes db

	client systemctl kill --signal KILL rnbdd
	eventually json_is . "$before" client list
	client systemctl restart rnbdd
	json_is . "$before" client list
	client_sh 'kill -KILL $(grep -lx rnbdd-worker $(sed "s|.*|/proc/&/comm|" /sys/fs/cgroup/system.slice/rnbdd.service/cgroup.procs) | cut -d/ -f3)'
	changes client path reconnect "$session" "$path2"
	verified_writes_succeed
}

# bats test_tags=slow
@test "kill -9 in the middle of a batch leaves no device without its name" {
	add_ram_disks
	stop_udev client
	for verb in 'map server /dev/ram{0..99}' 'unmap --all'; do
		client_sh "count() { disks=(/sys/block/rnbd*); echo \${#disks[@]}; }
			daemon=\$(systemctl show --value --property MainPID rnbdd) start=\$(count)
			rnbd-tool $verb &>/dev/null &
			until ((\$(count) != start)); do :; done
			kill -KILL \$daemon"
		eventually client rnbd-tool list
		json_is 'all(.managed)' true client list
		eventually client_sh "rnbd-tool $verb"
		json_is 'all(.name == (.remote | ltrimstr("/dev/")) and .state == "ready")' true client list
	done
	eventually nothing_is_left
}

@test "the daemon runs without systemd's help, and only once" {
	client systemctl stop rnbdd.socket rnbdd
	in_background daemon 'exec rnbdd'
	eventually client rnbd-tool list
	client rnbd-tool map server /dev/vdb --name db
	run -4 client rnbdd
	db_works
}

@test "the socket starts the daemon, which logs to the journal" {
	client systemctl stop rnbdd
	client rnbd-tool map server /dev/vdb --name logged
	eventually client_sh 'journalctl RNBD_MAPPING=logged RNBD_STATE=ready | grep "logged is ready"'
}

@test "busctl alone maps, lists and unmaps, on the system bus and on the socket" {
	for where in --system --address=unix:path=/run/rnbd/rnbdd.socket; do
		equal "$(client busctl $where call "${manager[@]}" Map 'sasa{sv}' server 1 /dev/vdb 2 name s db port q 1234)" \
			'a(sbsss) 1 "db" true "/dev/rnbd/db" "" ""'
		db_works
		equal "$(client busctl $where --json=short call "${manager[@]}" ListMappings | jq -c '.data[0] | map([.name.data, .size.data])')" \
			'[["db",1073741824]]'
		equal "$(client busctl $where get-property org.rnbd.Manager1 /org/rnbd/Manager1/mapping/db org.rnbd.Manager1.Mapping State PathsUp | xargs)" \
			's ready x 2'
		contains "$(client busctl $where call org.rnbd.Manager1 /org/rnbd/Manager1 org.freedesktop.DBus.ObjectManager GetManagedObjects)" \
			'"Destination" s "198.51.100.2"'
		contains "$(client busctl $where introspect "${manager[@]}")" .DisconnectPath
		client busctl $where call "${manager[@]}" Unmap 'asa{sv}' 1 db 0
		nothing_is_left
	done
	run ! client busctl call "${manager[@]}" Remap 'sa{sv}' db 1 timeot s 1s
	contains "$output" "no key 'timeot'"
}

@test "signals tell of new, changed and removed objects" {
	in_background monitor "exec busctl monitor --json=short --match 'type=signal,sender=org.rnbd.Manager1' &>/tmp/signals"
	eventually client_sh 'rnbd-tool map server /dev/vdb --name db; grep -q InterfacesAdded /tmp/signals || ! rnbd-tool unmap db'
	client rnbd-tool path disconnect "$session" "$path1"
	client rnbd-tool unmap db
	eventually client grep 'PropertiesChanged.*"State":{"type":"s","data":"degraded"}' /tmp/signals
	eventually client grep 'InterfacesRemoved.*/mapping/db' /tmp/signals
}

@test "while a map hangs on a dead server, list and a map to a live one answer; Ctrl-C takes it back" {
	client rnbd-tool map server /dev/vdb --name db --hold 0
	deafen_server
	in_background stuck 'exec rnbd-tool map server /dev/vdc --name stuck --json >/tmp/stuck'
	eventually mapping_is stuck connecting

	client rnbd-tool map 2001:db8:1::2 /dev/vdc --name live --access ro
	data_crosses server /dev/vdc client /dev/rnbd/live
	mapping_is stuck connecting
	has_jobs
	refused 5 'time is up' client map server /dev/vda --access ro --timeout 300ms

	client systemctl kill --signal INT test-stuck
	eventually has_ended stuck
	equal "$(client jq -r '.[0].error.code' /tmp/stuck)" cancelled
	json_is 'map(.name)' '["db","live"]' client list

	client timeout 15 systemctl restart rnbdd
	server nft flush ruleset
	eventually has_one_worker
	eventually disks_are 2
	json_is 'map(.name)' '["db","live"]' client list
}

# bats test_tags=slow
@test "twenty commands at once give valid JSON and a consistent end" {
	add_ram_disks
	client_sh 'rm -rf /tmp/out; mkdir /tmp/out
		for i in {0..19}; do
			case $((i % 4)) in
			0 | 1) rnbd-tool --json map server /dev/ram$((i % 3)) /dev/ram$((i % 5 + 3)) ;;
			2) rnbd-tool --json unmap ram$((i % 3)) ram$((i % 5 + 3)) ;;
			3) rnbd-tool --json list ;;
			esac >/tmp/out/$i &
			commands+=($!)
		done
		for command in "${commands[@]}"; do wait $command; done'
	equal "$(client_sh 'jq -s "map(arrays) | length" /tmp/out/*')" 20

	listed=$(client rnbd-tool list -no device,kernel_device,remote | tr -s ' ' | sed 's/ $//')
	equal "$listed" "$(client_sh 'shopt -s nullglob; for link in /dev/rnbd/*; do
		disk=$(ls /sys/block/$(basename $(realpath $link))/slaves); echo $link /dev/$disk $(</sys/block/$disk/rnbd/mapping_path); done')"
	client rnbd-tool unmap --all
	nothing_is_left
}
