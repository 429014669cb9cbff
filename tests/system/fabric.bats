#!/usr/bin/env bats
# fabric list, check, ping and setup. Each fault is caused, found, mended by the command given, and gone.
# shellcheck disable=SC2016,SC2154
load helpers

setup_file() { use_rnbdd_server; }

setup() {
	server rnbd-tool export add /dev/vdb --name db --to client
}

teardown() {
	reset_hosts
	client test-reset-links
	server test-reset-links
}

# findings HOST CHECK [SERVER] prints those that are not ok.
findings() {
	"$1" rnbd-tool fabric check --json "${@:3}" | jq --compact-output --arg check "$2" '.[] | select(.status != "ok" and (.check | test($check)))'
}

is_clear() {
	local report

	report=$("$1" rnbd-tool fabric check --json "${@:3}") || true
	equal "$(jq --compact-output --arg check "$2" 'map(select(.check | test($check)) | .status) | unique' <<<"$report")" '["ok"]' || fail "$report"
}

# is_found HOST CHECK CAUSE [SERVER] sets $fix.
is_found() {
	local found

	found=$(findings "$1" "^$2$" "${@:4}")
	fix=$(jq --raw-output --slurp '.[0].fix' <<<"$found")
	contains "$found" "$3"
}

is_mended() {
	eventually is_found "$@"
	"${1}_sh" "$fix"
	eventually is_clear "$1" "^$2$" "${@:4}"
}

@test "a healthy fabric is listed, gives no warning, and answers pings" {
	client rnbd-tool map server db
	json_is 'map([.device, .link_layer, .state, .mtu, .netdev, .addresses[0], .roce_version])[1]' \
		'["rxe1","RoCE","active",1024,"eth1","198.51.100.1/24",2]' as_user fabric list
	json_is '.[0].gids | any(. == "::ffff:192.0.2.1")' true client fabric list
	eventually is_clear as_user . server
	eventually is_clear server .
	json_is 'map(.status == "ok" and .min_ns <= .median_ns and .median_ns <= .p99_ns and .full_min_ns > 0 and .bytes_per_second > 0)' \
		'[true,true]' client fabric ping 192.0.2.2
	refused 6 'only root' as_user fabric setup eth0 --mtu 4200
}

@test "a missing device, a missing address, a port that is down and one that is deaf are mended" {
	client_sh 'rdma link delete rxe0; rdma link delete rxe1'
	run -1 client rnbd-tool fabric check
	is_mended client device 'no RDMA device'
	client_sh 'ip address flush eth1; rnbd-tool fabric setup eth1 --soft'
	is_found client address 'eth1 has no IP address'
	client_sh "${fix/ADDRESS\/PREFIX/198.51.100.1/24}; ip link set eth0 down"
	is_mended client port 'eth0 is switched off'

	client nft 'add table inet test; add chain inet test out { type filter hook output priority 0; }; add rule inet test out oif eth0 udp dport 4791 drop'
	eventually is_found client connections 'rxe0 makes no more connections' server
	client nft delete table inet test
	is_mended client connections 'rxe0 makes no more connections'
	eventually is_clear client . server
}

@test "a wrong route, ARP for another link and a shared port are mended" {
	client_sh 'ip link add other type dummy; ip link set other up; ip address add 203.0.113.9/24 dev other
		ip route add 192.0.2.2 dev other'
	is_mended client route 'leaves by other, which has no RDMA device' server
	client ip address add 198.51.100.7/24 dev other noprefixroute
	is_mended client arp 'other is in the subnet of eth1'

	server ip address add 192.0.2.3/24 dev eth0
	client rnbd-tool map server db --path 192.0.2.2 --path 192.0.2.3
	is_mended client shared-port 'both use rxe0 port 1'
	db_works
}

@test "an MTU, a type of service and a VLAN priority that disagree are mended" {
	server rnbd-tool fabric setup eth1 --mtu 4200 --tos 106
	is_mended client mtu 'the MTU is 1500 here, and 4200 at 198.51.100.2' server
	is_mended client roce 'the type of service is 0 here, and 106' server
	server rnbd-tool fabric setup eth1 --vlan 7 --address 203.0.113.2/24
	client rnbd-tool fabric setup eth1 --vlan 7 --address 203.0.113.1/24
	is_clear client priority
	is_mended client priority 'VLAN priority 0, but the type of service 106' 203.0.113.2
}

# bats test_tags=slow
@test "lost packets show in the counters, and a dead path in the ping" {
	client rnbd-tool map server db --path 192.0.2.2
	in_background reader 'exec fio --name read --filename /dev/rnbd/db --rw read --bs 64k --direct 1 --time_based --runtime 1h'
	lose() { client nft "add table inet test; add chain inet test in { type filter hook input priority 0; }; add rule inet test in $1 drop"; }
	lose 'iif eth0 udp dport 4791 numgen inc mod 50 0'
	eventually is_found client counters 'packets are lost'
	client_sh 'nft delete table inet test; systemctl stop test-reader'
	eventually is_clear client counters

	unplug server 2
	run -5 --separate-stderr client rnbd-tool fabric ping server --json
	equal "$(jq --compact-output 'map(.status)' <<<"$output")" '["ok","error"]'
	is_found client route '198.51.100.2 does not answer' server
}

# bats test_tags=slow
@test "a missing driver, an fstab line, a server's memory, its parameters and open disks are mended" {
	client_sh 'rnbd-tool map server db --name data; mkfs.ext4 -qFL data /dev/rnbd/data 8M; udevadm settle
		printf "# a comment\n  LABEL=data\t/srv  ext4 nofail 0 0\n/dev/vda /old ext4 nofail\n" >>/etc/fstab'
	is_mended client fstab '/srv is on a mapping and lacks _netdev'
	equal "$(client findmnt --fstab --noheadings --output OPTIONS /srv)" _netdev,nofail
	client rnbd-tool unmap data

	client_sh 'cd /lib/modules/$(uname -r); mv modules.dep.bin /tmp'
	is_found client driver 'no module rnbd_server'
	equal "$fix" depmod
	# What it would write, which takes minutes under emulation.
	client_sh 'mv /tmp/modules.dep.bin /lib/modules/$(uname -r)'
	is_clear client driver

	server_sh 'rnbd-tool export add /dev/vdc --access ro --transient --to "$(seq -s, -f 203.0.113.%g 70)"'
	is_mended server memory 'clients that are not connected would take 4.4G'
	is_mended server parameters 'queue depth 512'
	equal "$(server cat /sys/module/rtrs_server/parameters/sess_queue_depth)" 128
	eventually client rnbd-tool map server db
	db_works

	reset_hosts
	server_sh 'modprobe -r rnbd_server; modprobe rnbd_server'
	is_mended server exposure 'can open every disk of this host'
}

@test "interrupts that are piled on one processor are spread" {
	(($(client nproc) > 1)) || skip 'it needs LAB_CPUS=2'
	client_sh 'for irq in /sys/class/net/eth0/device/../msi_irqs/*; do echo 0 >"/proc/irq/${irq##*/}/smp_affinity_list"; done'
	is_mended client interrupts 'interrupts of rxe0 go to processor 0'
}

@test "setup changes nothing in a dry run, after a refusal, or against a network manager" {
	state() { client_sh 'ip -details -oneline link; rdma link; ls /etc/rnbd'; }
	before=$(state)
	json_is 'map(select(.changed) | .setting)' '["mtu","vlan","vlan_mtu","vlan_priority","vlan_state","tos","saved"]' \
		client fabric setup eth0 --mtu 4200 --vlan 7 --priority 3 --persist --dry-run
	refused 1 'did not set roce_version to 1' client fabric setup eth0 --mtu 4200 --vlan 7 --priority 3 --roce-version 1 --persist
	refused 3 "Did you mean 'eth0'" client fabric setup eht0 --soft
	refused 4 'something else is there' client fabric setup eth0 --mtu 4200 --soft-iwarp

	client_sh 'mkdir -p /run/systemd/network; printf "[Match]\nName=other\n" >/run/systemd/network/test.network
		ip link add other type dummy; systemctl start systemd-networkd'
	eventually client_sh 'networkctl list other | grep configur'
	refused 4 'systemd-networkd configures it' client fabric setup other --mtu 4200
	json_is 'map(select(.changed) | .after)' '["iWARP"]' client fabric setup other --soft-iwarp
	client_sh 'systemctl stop systemd-networkd{.socket,}; rm /run/systemd/network/test.network; rdma link delete siw0; ip link delete other'
	equal "$(state)" "$before"
}

# bats test_tags=slow
@test "data crosses a VLAN with an MTU of 4200, also after both hosts reboot, and stays tuned" {
	number=1
	for host in client server; do
		vlan=(fabric setup eth0 --mtu 4200 --vlan 7 --priority 3 --address "203.0.113.$((number++))/24" --persist)
		json_is 'map(select(.reason) | .setting)' '["pfc"]' "$host" "${vlan[@]}"
		changes_nothing "$host" "${vlan[@]}"
	done
	server rnbd-tool export add /dev/vdb --name db --to 203.0.113.1
	eventually client rnbd-tool map 203.0.113.2 db --path 203.0.113.2 --persist
	client rnbd-tool tune db
	data_crosses client /dev/rnbd/db server /dev/vdb

	"$lab" reboot client &
	"$lab" reboot server
	wait $!
	client rnbd-tool wait db --timeout 1min
	db_works
	contains "$(client ip -details link show eth0.7)" 'egress-qos-map { 0:3 1:3 2:3 3:3 4:3 5:3 6:3 7:3 }'
	json_is '.[0] | [.mtu, .tos]' '[4096,106]' client fabric list
	eventually changes_nothing client tune db --dry-run
	eventually is_clear client .
}
