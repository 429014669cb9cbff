#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154
load helpers

setup_file() { use_rnbdd_server; }

size_is() {
	equal "$(client blockdev --getsize64 "/dev/rnbd/$1")" "$2"
}

export_is() {
	json_is "map(select(.name == \"$1\").state)" "[\"$2\"]" server export list
}

# bats test_tags=basic
@test "the first minute: a disk is exported, discovered and mapped over two paths from one address" {
	changes server export add /dev/vdb --name db --to client
	changes_nothing server export add /dev/disk/by-id/virtio-data1 --name db --to client
	json_is . '[{"name":"db","transport":"rnbd","access":"rw","size":1073741824,"addresses":["192.0.2.2","198.51.100.2"]}]' \
		client discover 192.0.2.2

	equal "$(client rnbd-tool map 192.0.2.2 db)" /dev/rnbd/db
	changes_nothing client map 192.0.2.2 db
	json_is '[.remote, .session, .paths_up, .access]' '["db","client@server",2,"rw"]' client show db
	db_works
	json_is 'map([.name, .source, .transport, .access, .size, .clients, .users])' \
		'[["db","/dev/vdb","rnbd","rw",1073741824,["client"],[{"client":"client","session":"client@server","access":"rw"}]]]' \
		server export list
	json_is 'map([.name, .exports, .sessions])' '[["client",["db"],["client@server"]]]' server namespace list
	contains "$(server busctl get-property org.rnbd.Manager1 /org/rnbd/Manager1/export/db org.rnbd.Manager1.Export Users)" '"access" "rw"'

	refused 4 'client has it open (rw)' server export remove db
	client rnbd-tool unmap db
	changes server export remove db
	changes_nothing server export remove db
	eventually nothing_is_left
	eventually refused 5 'no rnbdd with exports' client discover server
}

@test "a file and an LVM volume are exported, and their growth reaches the client" {
	server_sh 'cd /root; rm -f "an image"; truncate -s 16M "an image"; rnbd-tool export add "an image" --name file --to client
		vgcreate -qqy pool /dev/vdc; lvcreate -qqy -L 16M -n volume pool; rnbd-tool export add /dev/pool/volume --to client'
	client rnbd-tool map server file volume
	data_crosses client /dev/rnbd/file server '/root/an image'
	data_crosses client /dev/rnbd/volume server /dev/pool/volume
	equal "$(server_sh 'cat /sys/block/loop9?????/loop/dio')" 1

	server_sh 'truncate -s 24M "/root/an image"; lvextend -qq -L 32M pool/volume'
	eventually size_is file $((24 << 20))
	eventually size_is volume $((32 << 20))
	server truncate -s 40M '/root/an image'
	client rnbd-tool resize file
	size_is file $((40 << 20))
	changes_nothing client resize file

	client rnbd-tool unmap --all
	server_sh 'rnbd-tool export remove file; rnbd-tool export remove volume; vgremove -qqy pool; wipefs -aq /dev/vdc; test -z "$(losetup -j "/root/an image")"'
}

@test "a refusal names its reason" {
	server_sh 'rnbd-tool export add /dev/vdb --name db --to app2; rnbd-tool export add /dev/vdc --name logs --to client --access ro'
	refused 3 'db is not exported to client' client map server db
	refused 3 "Did you mean 'logs'" client map server log
	refused 3 '/dev/vdb is not exported' client map server /dev/vdb
	refused 6 'exported read-only' client map server logs --access rw
	json_is 'map(.name)' '["logs"]' client discover server
	json_is 'map([.name, .reason != null])' '[["app2",true],["client",false]]' server namespace list

	client rnbd-tool map server logs
	changes_nothing client map server logs
	json_is .access ro client show logs
	data_crosses server /dev/vdc client /dev/rnbd/logs

	refused 4 'export of /dev/vdb, not /dev/vdc' server export add /dev/vdc --name db --to client
	refused 4 'access rw, not ro' server export add /dev/vdb --name db --to client --access ro
	refused 4 'already exported for writing, as db' server export add /dev/vdb --name again --to client
	refused 3 'there is no /dev/absent' server export add /dev/absent --to client
	refused 2 'neither a block device nor a file' server export add /dev/null --to client
	refused 2 'no client is named' server export add /dev/vdb
	refused 2 'one host or its subnet' server export add /dev/vdb --to 192.0.2.1/24
	server touch /root/empty
	refused 2 'is empty' server export add /root/empty --to client
	json_is 'map(.name)' '["db","logs"]' server export list
}

@test "sysfs opens no unexported disk, no other client's export, and no read-only one for writing" {
	server_sh 'rnbd-tool export add /dev/vdb --name db --to app2; rnbd-tool export add /dev/vdc --name logs --to client --access ro'
	client rnbd-tool map server logs
	ticket=$(client cat "$(driver_file logs mapping_path)")
	for remote in /dev/vdb vdb db ../app2@server/db ../../../../dev/vdb "db~${ticket#*~}"; do
		run ! map_by_hand "$session" "$remote"
	done
	run ! map_by_hand app2@server db

	client rnbd-tool unmap logs
	run ! map_by_hand "$session" "$ticket" rw
	map_by_hand "$session" "$ticket" ro

	client_sh 'echo normal >/sys/block/rnbd0/rnbd/unmap_device'
	changes server export rotate logs
	run ! map_by_hand "$session" "$ticket" ro
	client rnbd-tool map server logs
}

@test "a client is known by its address or subnet, and one known address opens the other paths" {
	server_sh 'rnbd-tool export add /dev/vdb --name db --to 192.0.2.1; rnbd-tool export add /dev/vdc --name six --to 2001:db8:2::/64'
	client rnbd-tool map 198.51.100.2 db
	paths_are connected connected
	db_works
	refused 4 'client would keep it as 192.0.2.1' server export remove db --from client --force
	changes_nothing server export remove db --from server --force
	refused 3 'not exported' client map 192.0.2.2 six
	client rnbd-tool map 2001:db8:2::2 six --session six
	data_crosses client /dev/rnbd/six server /dev/vdc
}

@test "a link that is down at map time is found all the same" {
	server rnbd-tool export add /dev/vdb --name db --to client
	unplug server 2
	client timeout 15 rnbd-tool map 192.0.2.2 db
	paths_are connected disconnected
	plug server 2
	eventually mapping_is db ready
}

@test "a client without rnbdd maps by the line that --bare prints" {
	refused 4 'cannot take turns' server export add /dev/vdb --to client,app2 --bare
	line=$(server rnbd-tool export add /dev/vdb --name db --to client --bare)
	contains "$line" 'path=ip:192.0.2.2 path=ip:198.51.100.2'
	client_sh "modprobe rnbd_client; $line"
	data_crosses client /dev/rnbd0 server /dev/vdb
	changes client map server db
	json_is 'map([.name, .managed])' '[["db",true]]' client list
}

@test "one client writes at a time, or two in a migration" {
	server_sh 'rnbd-tool export add /dev/vdb --name db --to client,server
		rnbd-tool export add /dev/vdc --name moving --to client,server --access migration'
	client rnbd-tool map server db
	ticket=$(client cat "$(driver_file db mapping_path)")
	refused 4 'held for writing by client' server map server db
	refused 6 'one writer at a time' server map server db --access migration
	server rnbd-tool map server db --access ro
	data_crosses client /dev/rnbd/db server /dev/rnbd/db

	client rnbd-tool unmap db
	server_sh 'rnbd-tool unmap db; rnbd-tool map server db'
	refused 4 'held for writing by server' client map server db
	run ! map_by_hand "$session" "$ticket" rw

	server rnbd-tool map server moving
	client rnbd-tool map server moving --access migration
	data_crosses client /dev/rnbd/moving server /dev/rnbd/moving
	data_crosses server /dev/rnbd/moving client /dev/rnbd/moving
	refused 4 'held for writing' client map server moving --access migration --name third --session third
}

@test "a source is in use either here or by clients, also while rnbdd is down" {
	server_sh 'mkfs.ext4 -qF /dev/vdb 16M; mount /dev/vdb /mnt'
	refused 4 'mounted on /mnt' server export add /dev/vdb --name db --to client
	server_sh 'rnbd-tool export add /dev/vdb --name look --to client --access ro; umount /mnt
		rm -f /root/image; mkfs.ext4 -q /root/image 16M; mount /root/image /mnt'
	refused 4 'held by loop' server export add /root/image --to client
	server_sh 'umount /mnt; rnbd-tool export add /dev/vdb --name db --to client; rnbd-tool export add /root/image --to client'
	client rnbd-tool map server db

	server systemctl stop rnbdd.socket rnbdd
	run ! server mount /dev/vdb /mnt
	run ! server mount /root/image /mnt
	db_works
}

@test "the server does not activate what a client put on its export" {
	server_sh 'wipefs -aq /dev/vdb; rm -f /root/image; truncate -s 32M /root/image
		rnbd-tool export add /dev/vdb --name db --to client; rnbd-tool export add /root/image --to client'
	stop_udev client
	client_sh 'rnbd-tool map server db image
		vgcreate -qqy theirs /dev/rnbd/db; lvcreate -qqy -an -Zn -L 8M -n volume theirs
		mdadm --create --quiet --run /dev/md7 --level 1 --raid-devices 1 --force /dev/rnbd/image; mdadm --stop --quiet /dev/md7
		rnbd-tool unmap --all'
	server_sh 'blockdev --flushbufs /dev/vdb; udevadm trigger --settle --action add /dev/vdb /dev/dm-9????? /dev/loop9?????'
	contains "$(server udevadm info /dev/vdb)" ID_FS_TYPE=rnbd_export
	equal "$(server_sh 'systemctl list-units --all --no-legend "lvm-activate-*"; ls /sys/block | grep -E "^(md|dm-.$)" || true')" ''
	server_sh 'rnbd-tool export remove db; wipefs -aq /dev/vdb'
}

@test "an export follows its disk to another name, waits while it is missing, and serves no other" {
	slot() { server_sh "basename \$(realpath /sys/block/$1/device)"; }
	first=$(slot vdb) second=$(slot vdc)
	driver=/sys/bus/virtio/drivers/virtio_blk
	server rnbd-tool export add /dev/vdb --name db --to client
	client rnbd-tool map server db
	db_works

	server_sh "echo $first >$driver/unbind"
	eventually export_is db waiting
	server_sh "echo $second >$driver/unbind; echo $second >$driver/bind; test -b /dev/vdb"
	eventually reason_has db 'waiting for the disk'
	client rnbd-tool unmap db
	refused 5 'waiting for the disk' client map server db

	server_sh "echo $first >$driver/bind"
	eventually export_is db ready
	client rnbd-tool map server db
	data_crosses client /dev/rnbd/db server /dev/vdc

	client rnbd-tool unmap db
	server_sh "rnbd-tool export remove db; for slot in $first $second; do echo \$slot >$driver/unbind; done
		for slot in $first $second; do echo \$slot >$driver/bind; done; udevadm settle"
}

@test "a driver that exposes every disk is left as it is, and export add says how to switch" {
	use_bare_server
	refused 4 'exposes every disk' server export add /dev/vdb --to client
	json_is . '[]' server export list
	use_rnbdd_server
}

@test "a silent or stopped daemon holds up neither I/O nor other clients' commands" {
	server rnbd-tool export add /dev/vdb --name db --to client
	client rnbd-tool map server db
	server systemctl kill --kill-whom main --signal STOP rnbdd
	db_works
	refused 5 'time is up' client discover server --timeout 500ms
	mapping_is db ready
	server systemctl kill --kill-whom main --signal CONT rnbdd
	json_is length 1 client discover server
}
