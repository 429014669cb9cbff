#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154
# bats file_tags=slow
load helpers

setup_file() { use_bare_server; }

setup() {
	stop_udev client
	add_ram_disks
}

descriptors() {
	client_sh 'for pid in $(</sys/fs/cgroup/system.slice/rnbdd.service/cgroup.procs); do ls /proc/$pid/fd; done | wc -l'
}

heap_kib() {
	client_sh 'awk "/^VmData/ { print \$2 }" /proc/$(systemctl show --value --property MainPID rnbdd)/status'
}

descriptors_are() {
	equal "$(descriptors)" "$1"
}

@test "1,000 devices map, list and unmap" {
	equal "$(client_sh 'rnbd-tool map server /dev/ram{0..999} | wc -l')" 1000
	json_is 'map(select(.state == "ready")) | length' 1000 client list
	data_crosses client /dev/rnbd/ram999 server /dev/ram999
	json_is 'map(select(.changed)) | length' 1000 client unmap --all
	nothing_is_left
}

@test "100 map and unmap cycles leak no memory, descriptor or link" {
	client_sh 'systemctl restart rnbdd; rnbd-tool map server /dev/ram0; rnbd-tool unmap ram0'
	before=$(descriptors) heap=$(heap_kib)
	client_sh 'for _ in {1..100}; do rnbd-tool map server /dev/ram0; rnbd-tool unmap ram0; done >/dev/null'
	nothing_is_left
	eventually descriptors_are "$before"

	# ASan holds on to what is freed, but reports leaks at exit, which fails the teardown.
	client grep -q __asan_init /usr/sbin/rnbdd || (($(heap_kib) <= heap + 132)) # malloc grows by that much at a time
	client systemctl restart rnbdd
}

# BOOT_MAPPINGS=1000 takes minutes.
@test "many saved mappings return at boot" {
	count=${BOOT_MAPPINGS:-40}
	put client /etc/rnbd/many.json "$(jq --null-input "{mappings: [range($count) | {server: \"server\", remote: \"/dev/ram\(.)\"}]}")"
	"$lab" reboot client
	LAB_TIMEOUT=$((60 + count)) client_sh 'until [[ $(rnbd-tool list -no state | sort -u | xargs) == ready ]]; do sleep 2; done'
	echo "# all were ready $(client cut -d. -f1 /proc/uptime) s after the kernel started" >&3
	json_is length "$count" client list
	data_crosses client "/dev/rnbd/ram$((count - 1))" server "/dev/ram$((count - 1))"
}
