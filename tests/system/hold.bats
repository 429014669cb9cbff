#!/usr/bin/env bats
# The hold, against a server that runs only the kernel module.
# shellcheck disable=SC2016,SC2154
load helpers

setup_file() { use_bare_server; }

teardown() {
	reset_hosts
	server_sh '! test -e /dev/mapper/faulty || dmsetup remove --retry faulty'
}

# As a server that lost its paths would, without the half minute.
outage_with() {
	pull_both client
	eventually mapping_is db holding
	server_sh "test-drop-sessions; $1"
	eventually json_is . '[]' server session list
	plug_both client
}

# bats test_tags=slow
@test "verified writes wait through an outage, beside multipathd" {
	client rnbd-tool map server /dev/vdb --name db
	in_background multipathd 'exec multipathd -d'
	eventually client multipathd show daemon
	start_verified_writes db
	outage_with true
	writes_go_on db
	run ! client_sh 'multipathd show maps | grep dm-'
	verified_writes_succeed
}

@test "an idle mapping whose path means another disk now fails, and that disk is untouched" {
	server_sh 'mkfs.ext4 -qF /dev/vdb 16M; mkfs.ext4 -qF /dev/vdc 16M; ln -sf /dev/vdb /tmp/db'
	sum=$(server_sh 'head -c 1M /dev/vdc | sha256sum')
	client rnbd-tool map server /tmp/db
	outage_with 'ln -sf /dev/vdc /tmp/db'
	eventually reason_has db 'another disk at /tmp/db: its signature differs'
	run ! client dd if=/dev/zero of=/dev/rnbd/db count=1 oflag=direct
	equal "$(server_sh 'dd if=/dev/vdc bs=1M count=1 iflag=direct status=none | sha256sum')" "$sum"

	refused 4 'another disk' client remap db
	changes client remap db --force
	data_crosses client /dev/rnbd/db server /dev/vdc
}

# bats test_tags=slow
@test "a server that restarts under paths that read connected leaves no stale disk numbers" {
	server_sh 'wipefs -aq /dev/vd[bc]; for disk in vdb vdc; do echo "this is $disk" | dd of=/dev/$disk bs=4k conv=sync oflag=direct status=none; done'
	client_sh 'rnbd-tool map server /dev/vdc; rnbd-tool map server /dev/vdb --name db; rnbd-tool unmap vdc'
	client systemctl kill --signal STOP rnbdd
	crash server
	server modprobe rnbd_server
	client systemctl kill --signal CONT rnbdd

	equal "$(client dd if=/dev/rnbd/db bs=4k count=1 iflag=direct status=none | tr -d '\0')" 'this is vdb'
	client rnbd-tool map server /dev/vdc
	start_verified_writes db
	verified_writes_succeed
	equal "$(client dd if=/dev/rnbd/vdc bs=4k count=1 iflag=direct status=none | tr -d '\0')" 'this is vdc'
}

@test "a disk's own error reaches the program that meets it, and no other" {
	server_sh 'printf "0 32768 linear /dev/vdb 0\n32768 8 error\n32776 32760 linear /dev/vdb 32776\n" | dmsetup create faulty'
	client rnbd-tool map server /dev/mapper/faulty --name db
	start_verified_writes db
	for _ in 1 2 3; do
		run -1 client timeout 60 dd if=/dev/rnbd/db of=/dev/null skip=32768 count=1 iflag=direct
	done
	verified_writes_succeed
	mapping_is db ready
}

# bats test_tags=basic
@test "flushes, discards and LVM go through the hold, and udev sees only its top" {
	server wipefs -aq /dev/vdb
	client rnbd-tool map server /dev/vdb --name db
	count() { server awk "{ print \$$1 }" /sys/block/vdb/stat; }
	flushes=$(count 16) discards=$(count 12)
	client_sh 'blkdiscard --length 1M /dev/rnbd/db; dd if=/dev/zero of=/dev/rnbd/db count=1 oflag=direct,dsync status=none'
	(($(count 16) > flushes && $(count 12) > discards))

	client_sh 'vgcreate -qq above /dev/rnbd/db; lvcreate -qq -L 8M -n volume above; vgchange -qq -an above
		rnbd-tool unmap db; rnbd-tool map server /dev/vdb --name db'
	eventually client test -e /dev/above/volume
	refused 4 '/dev/mapper/above-volume' client unmap db
	run ! client_sh 'udevadm info /dev/rnbd0 | grep ID_FS'
	client_sh 'vgremove -qqy above; pvremove -qq /dev/rnbd/db'
}
