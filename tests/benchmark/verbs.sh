# Each verb, as a command and as a call on the system bus, between two daemons that hold 1, 100 and 1,000
# exports and mappings. In milliseconds.
# shellcheck shell=bash disable=SC2016

session=client@server

# verb HOST ROW COMMAND CALL
verb() {
	if [[ $interface == command ]]; then
		measure "$1" "$2" "$count" "rnbd-tool $3"
	else
		measure "$1" "$2, D-Bus" "$count" "busctl call --timeout 1800 org.rnbd.Manager1 /org/rnbd/Manager1 org.rnbd.Manager1 $4 >/tmp/reply"
		# A batch tells of its failures in its reply.
		[[ $2 != *all && $2 != apply* ]] || "$1" '! grep org.rnbd.Error /tmp/reply'
	fi
}

expect_ready() {
	client "[[ \$(rnbd-tool list -no state | grep -c ready || true) == $1 ]]"
}

time_questions() {
	verb client list list ListMappings
	verb client show 'show ram0' 'DescribeMappings as 1 ram0'
	verb client wait 'wait ram0' 'Wait sa{sv} ram0 0'
	verb client 'session list' 'session list' ListSessions
	verb client 'path list' 'path list' ListPaths
	verb client discover 'discover server' 'Discover sa{sv} server 0'
	verb client 'config dump' 'config dump' DumpConfig
	verb server 'export list' 'export list' ListExports
	verb server 'namespace list' 'namespace list' ListNamespaces
}

time_one_more() {
	verb server 'export add' 'export add /dev/ram1000 --to client' 'AddExport sa{sv} /dev/ram1000 1 clients as 1 client'
	verb server 'export rotate' 'export rotate ram1000' 'RotateExport sa{sv} ram1000 0'
	verb client map 'map server ram1000' 'Map sasa{sv} server 1 ram1000 0'
	expect_ready $((count + 1))
	verb client resize 'resize ram1000' 'Resize sta{sv} ram1000 0 0'
	verb client remap 'remap ram1000' 'Remap sa{sv} ram1000 0'
	verb client unmap 'unmap ram1000' 'Unmap asa{sv} 1 ram1000 0'
	verb server 'export remove' 'export remove ram1000' 'RemoveExport sa{sv} ram1000 0'
}

time_paths() {
	local action

	client "rnbd-tool session set $session --policy min-inflight >/dev/null"
	verb client 'session set' "session set $session --policy round-robin" "SetSession sa{sv} $session 1 policy s round-robin"
	verb client 'session reset-stats' "session reset-stats $session" "ResetStats sa{sv} $session 0"
	for action in disconnect reconnect remove add; do
		verb client "path $action" "path $action $session 192.0.2.2" "${action^}Path ssa{sv} $session 192.0.2.2 0"
	done
}

time_whole_host() {
	local names="ram{0..$((count - 1))}"

	server "jq --null-input '{exports: [range($count) | {source: \"/dev/ram\(.)\", clients: [\"client\"]}]}' >/etc/rnbd/all.json"
	verb server 'apply, exporting all' apply 'Apply "a(say)a{sv}" 0 0'
	verb server 'apply, with no change' apply 'Apply "a(say)a{sv}" 0 0'
	verb client 'map all' "map server $names" "Map sasa{sv} server $count $names 0"
	expect_ready "$count"
	for _ in 1 2 3; do
		time_questions
		time_one_more
	done
	time_paths
	verb client 'session disconnect' "session disconnect $session --force" "DisconnectSession sa{sv} $session 1 force b true"
	verb client 'session reconnect' "session reconnect $session" "ReconnectSession sa{sv} $session 0"
	client 'until [[ $(rnbd-tool list -no state | sort -u) == ready ]]; do sleep 1; done'
	measure client 'restart of the client' "$count" 'systemctl restart rnbdd; rnbd-tool wait ram0'
	measure server 'restart of the server' "$count" 'systemctl restart rnbdd; rnbd-tool apply'
	verb client 'unmap all' 'unmap --all' 'Unmap asa{sv} 0 1 all b true'
	expect_ready 0
}

# With udev. The mapping that comes last is mounted.
time_boot() {
	local last=ram$((count - 1)) time

	client "rnbd-tool map server $last >/dev/null; mkfs.ext4 -qF /dev/rnbd/$last; rnbd-tool unmap $last >/dev/null
		jq --null-input '{mappings: [range($count) | {server: \"server\", remote: \"ram\(.)\"}]}' >/etc/rnbd/all.json
		echo '/dev/rnbd/$last /srv ext4 _netdev,nofail,x-systemd.device-timeout=0' >>/etc/fstab"
	measure client 'config check' "$count" 'rnbd-tool config check'
	scripts/lab reboot client
	time=$(client 'until mountpoint --quiet /srv; do sleep 1; done
		systemctl start srv.mount; systemctl show --value --property ActiveEnterTimestampMonotonic srv.mount')
	record 'boot, from the kernel to the last mount' "$count" "${time}e-3"
}

time_host_with_count() {
	fresh_lab
	add_ram_disks
	stop_udev client
	start_daemons
	client 'mkdir -p /etc/rnbd'
	for interface in command bus; do
		server 'mkdir -p /etc/rnbd; rm -f /etc/rnbd/all.json; rnbd-tool apply --prune >/dev/null'
		time_whole_host
	done
	time_boot
}

benchmark_verbs() {
	local count interface run

	for ((run = 0; run < ${RUNS:-1}; run++)); do
		for count in 1 100 1000; do
			time_host_with_count
		done
	done
}
