#!/usr/bin/env bats
# Ways in which the driver corrupts data. Each test shows one on the bare driver, then closed by rnbdd.
# shellcheck disable=SC2016,SC2154
load helpers

setup() {
	use_bare_server
	server_sh 'for disk in vdb vdc; do echo "this is $disk" | dd of=/dev/$disk bs=4k conv=sync oflag=direct status=none; done'
}

switch_to_rnbdd() {
	reset_hosts
	use_rnbdd_server
}

first_line() {
	client dd if="$1" bs=4k count=1 iflag=direct status=none | tr -d '\0'
}

reconnect_by_hand() {
	client_sh 'for path in /sys/class/rtrs-client/*/paths/*; do echo 1 >$path/disconnect; done'
	eventually json_is . '[]' server session list
	client_sh 'for path in /sys/class/rtrs-client/*/paths/*; do echo 1 >$path/reconnect; done'
}

reads() {
	equal "$(first_line "$1")" "$2"
}

has_failed_to_reopen() {
	client_sh 'dmesg | grep "db~.*Opening failed"'
}

@test "after a reconnect, a name that now means another disk is not opened" {
	server ln -sf /dev/vdb /tmp/db
	map_by_hand byhand /tmp/db
	server ln -sf /dev/vdc /tmp/db
	reconnect_by_hand
	eventually reads /dev/rnbd0 'this is vdc'

	switch_to_rnbdd
	server rnbd-tool export add /dev/vdb --name db --to client
	client rnbd-tool map server db
	server_sh 'rnbd-tool export remove db --force; rnbd-tool export add /dev/vdc --name db --to client'
	client dmesg --clear
	client systemctl kill --signal STOP rnbdd
	reconnect_by_hand
	client systemctl kill --signal CONT rnbdd
	eventually has_failed_to_reopen
	reads /dev/rnbd/db ''
	refused 3 'has withdrawn db' client remap db
}

@test "a fenced device reaches no other disk, and no write of it lands" {
	map_by_hand byhand /dev/vdb
	server_sh 'echo 1 >/sys/class/rnbd-server/ctl/devices/vdb/sessions/byhand/force_close'
	map_by_hand byhand /dev/vdc
	reads /dev/rnbd0 'this is vdc'

	switch_to_rnbdd
	server_sh 'rnbd-tool export add /dev/vdb --name db --to client,server; rnbd-tool export add /dev/vdc --name other --to client'
	client rnbd-tool map server db --hold 0
	server rnbd-tool map server db --access ro
	in_background writer 'while :; do dd if=/dev/urandom of=/dev/rnbd/db bs=64k count=16 oflag=direct 2>/dev/null || touch /tmp/refused; done'
	client_sh 'rm -f /tmp/refused; systemctl stop rnbdd.socket rnbdd'
	writes_go_on db

	sum='dd if=/dev/vdb bs=1M count=1 iflag=direct status=none | sha256sum'
	fenced=$(server_sh "rnbd-tool export remove db --from client --force; $sum")
	eventually client test -e /tmp/refused
	client_sh 'systemctl start rnbdd; rnbd-tool map server other'
	reads /dev/rnbd/db ''
	eventually mapping_is db failed
	client_sh 'systemctl stop test-writer; rnbd-tool unmap db'
	reads /dev/rnbd/other 'this is vdc'
	equal "$(server_sh "${sum/vdb/rnbd/db}")" "$fenced"
}

@test "resize neither shrinks under a file system nor grows past the disk" {
	map_by_hand byhand /dev/vdb
	for sectors in 8 4194304; do
		client_sh "echo $sectors >/sys/block/rnbd0/rnbd/resize"
		equal "$(client blockdev --getsz /dev/rnbd0)" $sectors
	done

	switch_to_rnbdd
	server_sh 'rm -f /root/image; mkfs.ext4 -q /root/image 32M; rnbd-tool export add /root/image --name db --to client'
	client_sh 'rnbd-tool map server db; mount /dev/rnbd/db /mnt'
	refused 4 'would shrink' client resize db 4K
	refused 4 'it has 32.0M' client resize db 2G
	server truncate -s 16M /root/image
	refused 4 'would shrink' client resize db
	equal "$(client blockdev --getsize64 /dev/rnbd/db)" $((32 << 20))
}
