#!/usr/bin/env bats
# shellcheck disable=SC2154
load helpers

setup_file() { use_bare_server; }

# bats test_tags=basic
@test "map attaches a disk over both paths, and data crosses both ways" {
	equal "$(client rnbd-tool map server /dev/vdb --name db)" /dev/rnbd/db
	data_crosses client /dev/rnbd/db server /dev/vdb
	data_crosses server /dev/vdb client /dev/rnbd/db
	json_is '.[0] | [.name, .device, .transport, .server, .remote, .session, .access, .size, .state, .reason,
		.paths_up, .paths_total, .persistent, .managed, .mountpoints]' \
		'["db","/dev/rnbd/db","rnbd","server","/dev/vdb","client@server","rw",1073741824,"ready",null,2,2,false,true,[]]' \
		client list

	changes client unmap db
	nothing_is_left
	json_is . '[]' client list
	changes_nothing client unmap db
}

@test "the same map twice changes nothing, however it is spelled" {
	changes client map 2001:db8:1::2 /dev/vdb --name db
	json_is '.[0] | [.changed, .device]' '[false,"/dev/rnbd/db"]' client map 2001:db8:1::2 /dev/vdb --name db
	changes_nothing client map ip:2001:0DB8:1:0:0:0:0:2 /dev/vdb --name db --access rw --port 1234
	json_is length 1 client list
	db_works
}

@test "ext4 mounts, and udev adds links for partitions and file systems" {
	uuid=5f3c1d2e-0000-4000-8000-00000000c0de
	server_sh "wipefs -aq /dev/vdb; echo ,64M | sfdisk --quiet --wipe-partitions always /dev/vdb; udevadm settle"
	client rnbd-tool map server /dev/vdb --name db
	client mkfs.ext4 -q -U $uuid /dev/rnbd/db-part1
	eventually client test -b /dev/disk/by-uuid/$uuid
	client_sh 'mount /dev/rnbd/db-part1 /mnt; echo hello >/mnt/file'
	json_is .mountpoints '["/mnt"]' client show db
	client umount /mnt
	json_is .mountpoints '[]' client show db

	client_sh "rnbd-tool unmap db; rnbd-tool map server /dev/vdb --name other; test -b /dev/disk/by-uuid/$uuid
		test -b /dev/rnbd/other-part1"
	client rnbd-tool session disconnect "$session" --force
	client_sh "udevadm settle; test -b /dev/disk/by-uuid/$uuid"
	client rnbd-tool unmap other
	equal "$(server_sh 'debugfs -R "cat /file" /dev/vdb1 2>/dev/null; wipefs -aq /dev/vdb1 /dev/vdb -f; partx -d /dev/vdb')" hello
}

@test "without udev, the link is there when map returns and gone when unmap does" {
	stop_udev client
	client_sh 'rnbd-tool map server /dev/vdb --name db; test -b /dev/rnbd/db'
	db_works
	client_sh 'rnbd-tool unmap db; test ! -L /dev/rnbd/db'
}

@test "ro refuses writes" {
	client rnbd-tool map server /dev/vdb --name db --access ro
	data_crosses server /dev/vdb client /dev/rnbd/db
	run ! client dd if=/dev/zero of=/dev/rnbd/db bs=4k count=1 oflag=direct
	server cmp --bytes 1M /tmp/data /dev/vdb
}

@test "migration admits two writers, and rw does not" {
	client rnbd-tool map server /dev/vdb --name db
	refused 4 'already open for writing elsewhere' client map server /dev/vdb --name second --session other
	client rnbd-tool map server /dev/vdb --name second --session other --access migration
	data_crosses client /dev/rnbd/db client /dev/rnbd/second
	data_crosses client /dev/rnbd/second server /dev/vdb
}

@test "a polled device works in a session of its own, which takes no further path" {
	client rnbd-tool map server /dev/vdc --name plain
	client rnbd-tool map server /dev/vdb --name db --poll-queues 1 --path 192.0.2.2
	json_is .session client@server-db client show db
	client fio --name poll --filename /dev/rnbd/db --size 1M --rw randwrite --direct 1 --ioengine io_uring --hipri \
		--verify crc32c --verify_state_save 0
	refused 4 'poll queues' client path add client@server-db 198.51.100.2
	db_works
}

@test "map takes paths, a session, a policy and link-local addresses" {
	far=$(server ip -json -6 address show eth1 scope link | jq --raw-output '[.[].addr_info[].local // empty][0]')
	options=(--name db --session mine --policy round-robin --path 2001:db8:1::1@2001:db8:1::2 --path "$far%eth1")
	changes client map server /dev/vdb "${options[@]}"
	changes_nothing client map server /dev/vdb "${options[@]}"
	json_is '[.policy, .paths_up, .devices]' '["round-robin",2,1]' client session show mine
	contains "$(client cat /sys/class/rtrs-client/mine/mpath_policy)" round-robin
	db_works
}

@test "a session has one kind of address, as the driver needs" {
	client_sh 'grep -q dual /etc/hosts || printf "%s dual\n" 192.0.2.2 2001:db8:{1,2}::2 >>/etc/hosts'
	refused 2 'kinds of address' client map server /dev/vdb --path 192.0.2.2 --path 2001:db8:2::2
	client rnbd-tool map dual /dev/vdb --name db
	json_is 'map([.destination, .state]) | sort' '[["2001:db8:1::2","connected"],["2001:db8:2::2","connected"]]' \
		client path list
	refused 2 'kinds of address' client path add client@dual 192.0.2.2
	changes_nothing client path add client@dual dual
	db_works
}

@test "a batch goes on past an item that fails" {
	run -3 --separate-stderr client rnbd-tool map server /dev/vdb /dev/absent /dev/vdc --json
	equal "$(jq -c 'map([.name, .changed, .device, .error.code])' <<<"$output")" \
		'[["vdb",true,"/dev/rnbd/vdb",null],["absent",false,null,"not_found"],["vdc",true,"/dev/rnbd/vdc",null]]'
	json_is 'map(.devices)' '[2]' client session list
}

@test "a device goes by its name, its link and the kernel's names" {
	client rnbd-tool map server /dev/vdb --name 'düse#1'
	node=$(client realpath '/dev/rnbd/düse#1')
	for device in 'düse#1' '/dev/rnbd/düse#1' "$node" /dev/rnbd0 rnbd0; do
		json_is '[.name, .hold_device]' "[\"düse#1\",\"$node\"]" client show "$device"
	done
	refused 3 "Did you mean 'düse#1'" client show düse1
}

@test "a device mapped by other means is left alone until a map adopts it" {
	client_sh 'modprobe rnbd_client
		echo sessname=byhand path=ip:192.0.2.2 device_path=/dev/vdb >/sys/class/rnbd-client/ctl/map_device'
	json_is 'map([.managed, .session, .state])' '[[false,"byhand","ready"]]' client list
	json_is . '[]' client unmap --all
	refused 4 'access rw, not ro' client map server /dev/vdb --name db --access ro

	changes client map server /dev/vdb --name db
	json_is 'map([.name, .managed, .session])' '[["db",true,"byhand"]]' client list
	db_works
	changes client unmap --all
	nothing_is_left
}

@test "resize follows a grown disk, but neither passes its end nor shrinks by itself" {
	loop=$(server_sh 'rm -f /tmp/image; truncate -s 16M /tmp/image; losetup --find --show /tmp/image')
	client rnbd-tool map server "$loop" --name db
	server_sh "truncate -s 32M /tmp/image; losetup --set-capacity $loop"

	refused 2 'Give the size' client resize db
	refused 4 'smaller than 64.0M' client resize db 64M
	json_is .size $((16 << 20)) client show db
	changes client resize db 32M
	changes_nothing client resize db 32M
	client dd if=/etc/hostname of=/dev/rnbd/db bs=4k seek=8191 conv=sync oflag=direct status=none
	contains "$(server dd if="$loop" bs=4k skip=8191 iflag=direct status=none | tr -d '\0')" "$(client cat /etc/hostname)"

	refused 4 'would shrink' client resize db 8M
	refused 2 'multiple of 512' client resize db 40000001
	changes client resize db 8M --force
	equal "$(client blockdev --getsize64 /dev/rnbd/db)" $((8 << 20))
	server losetup --detach "$loop"
}

@test "remap reopens a disk that came back late, and wait returns then" {
	server ln -sf /dev/vdb /tmp/db
	client rnbd-tool map server /tmp/db --hold 0
	changes_nothing client remap db
	client rnbd-tool wait db

	client rnbd-tool session disconnect "$session" --force
	eventually json_is . '[]' server session list
	server rm /tmp/db
	client rnbd-tool session reconnect "$session"
	mapping_is db failed
	refused 5 'not reopened' client wait db --timeout 200ms
	refused 3 'has no device' client remap db

	in_background wait 'rnbd-tool wait db'
	server ln -s /dev/vdb /tmp/db
	changes client remap db
	finished wait
	db_works
}
