#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154
# The tests of this file share one set-up, and each leaves it as it found it.
load helpers

setup_file() {
	use_rnbdd_server
	# Until the next boot, the server's disks have each other's names, and the client's have other numbers.
	server_sh 'slots=($(realpath /sys/block/vd{c,b}/device)); cd /sys/bus/virtio/drivers/virtio_blk
		for file in unbind bind; do for slot in "${slots[@]}"; do echo "${slot##*/}" >$file; done; done; udevadm settle'
	server_sh 'wipefs -aq /dev/vd[bc]; rm -f /root/image; truncate -s 64M /root/image
		rnbd-tool export add /dev/vdc --name db --to client; rnbd-tool export add /root/image --name vault --to client
		rnbd-tool export add /dev/vdb --name first --to client'
	client_sh 'rnbd-tool map server first
		rnbd-tool map server db vault --persist; rnbd-tool unmap first; mkfs.ext4 -qF /dev/rnbd/db 64M
		echo secret >/root/key; cryptsetup luksFormat -q --pbkdf pbkdf2 --pbkdf-force-iterations 1000 /dev/rnbd/vault /root/key
		cryptsetup open --key-file /root/key /dev/rnbd/vault plain
		vgcreate -qq pool /dev/mapper/plain; lvcreate -qq -L 16M -n volume pool; mkfs.ext4 -q /dev/pool/volume
		cp /etc/fstab /etc/fstab.before || touch /etc/fstab.before; mkdir -p /srv/db /srv/volume
		echo "plain /dev/rnbd/vault /root/key _netdev,x-systemd.device-timeout=15" >/etc/crypttab; systemctl --quiet enable remote-cryptsetup.target
		echo "UUID=$(blkid -o value -s UUID /dev/rnbd/db) /srv/db ext4 _netdev,x-systemd.device-timeout=15 0 0" >>/etc/fstab
		echo "/dev/pool/volume /srv/volume ext4 _netdev,x-systemd.device-timeout=15 0 0" >>/etc/fstab
		udevadm settle; systemctl daemon-reload; mount /srv/db; mount /srv/volume'
	server rnbd-tool export remove first
}

teardown() {
	[[ -n ${BATS_TEST_COMPLETED:-} ]] || client journalctl --no-pager --boot --lines 40
}

teardown_file() {
	"$lab" boot server
	client_sh 'umount /srv/db /srv/volume || true; vgchange -qq -an pool || true; cryptsetup close plain || true
		mv /etc/fstab.before /etc/fstab; rm /etc/crypttab; systemctl daemon-reload'
	reset_hosts
}

write_without_sync() {
	sums=$(client_sh 'for folder in /srv/db /srv/volume; do head -c 4M /dev/urandom | tee $folder/data | sha256sum; done')
}

data_is_back() {
	eventually client_sh 'mountpoint -q /srv/db; mountpoint -q /srv/volume'
	equal "$(client_sh 'echo 3 >/proc/sys/vm/drop_caches; for folder in /srv/db /srv/volume; do sha256sum <$folder/data; done')" "$sums"
}

boot_was_clean() {
	run -1 client journalctl --boot --quiet --grep 'ordering cycle|recovery complete|EXT4-fs error'
}

@test "the units pass systemd-analyze" {
	equal "$(client systemd-analyze verify --man=no rnbdd.service rnbdd.socket rnbd-boot.service rnbd-shutdown.service 2>&1)" ''
}

@test "a server's reboot costs a mounted file system only a pause, though its disk gets another name" {
	write_without_sync
	"$lab" reboot server
	eventually json_is '.[0] | [.source, .kernel_device]' '["/dev/vdc","/dev/vdb"]' server export list
	client sync
	data_is_back
	boot_was_clean
}

@test "after a client's reboot, file systems are back and clean: by UUID, on LUKS and LVM, and one mounted by hand" {
	server_sh 'rnbd-tool export add /dev/vdc --name extra --to client'
	client_sh 'rnbd-tool map server extra; mkfs.ext4 -qF /dev/rnbd/extra 16M; mount /dev/rnbd/extra /mnt; echo kept >/mnt/file'
	write_without_sync
	"$lab" reboot client
	data_is_back
	boot_was_clean
	client systemctl is-active --quiet dev-rnbd-db.device
	json_is 'map(.kernel_device) | sort' '["/dev/rnbd0","/dev/rnbd1"]' client list

	server_sh 'rnbd-tool export remove extra; mount -o ro,noload /dev/vdc /mnt; grep -q kept /mnt/file; umount /mnt'
	run ! server_sh 'dumpe2fs -h /dev/vdc | grep needs_recovery'
}

# bats test_tags=slow
@test "with the server dead, a client shuts down and boots, and its mounts follow the server" {
	write_without_sync
	client_sh 'sync; echo unsynced >/srv/db/lost'
	# Its time is over before anything of ours runs.
	client sed -i s/device-timeout=15/device-timeout=1/ /etc/crypttab
	"$lab" kill server
	began=$(client cut -d. -f1 /proc/uptime)
	"$lab" reboot client
	client systemctl is-active --quiet systemd-user-sessions multi-user.target
	ended=$("$lab" log client | sed -n 's/^\[ *\([0-9]*\).*reboot: Restarting.*/\1/p' | tail -n1)
	((ended - began <= 60))
	json_is '[.state, (.reason | test("does not answer"))]' '["connecting",true]' client show db
	client_sh 'journalctl --boot --quiet --grep "Dependency failed for .*/srv/db"'

	"$lab" boot server
	data_is_back
}
