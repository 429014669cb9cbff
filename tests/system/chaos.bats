#!/usr/bin/env bats
# Random faults under verified writes and a file system. CHAOS_FAULTS and CHAOS_SEED choose the run.
# shellcheck disable=SC2016,SC2154
# bats file_tags=shipped
load helpers

setup_file() { use_rnbdd_server; }

teardown() {
	mend
	reset_hosts
	client_sh 'for link in eth0 eth1; do tc qdisc del dev $link root; done'
}

hosts=(client server)

# Not $RANDOM, whose numbers differ between releases of bash.
draw() {
	seed=$(((seed * 1103515245 + 12345) % 2147483648))
	drawn=$((seed / 65536 % $1))
}

mend() {
	local host

	for host in "${hosts[@]}"; do
		plug_both "$host"
		"$host" systemctl kill --signal CONT rnbdd 2>/dev/null || true
	done
	client_sh 'for link in eth0 eth1; do tc qdisc change dev $link root netem delay 0 loss 0; done'
}

# Faults pile up until they are mended. The pauses are part of the faults, not waits for a result.
cause_fault() {
	local host cable

	draw 2 && host=${hosts[drawn]}
	draw 2 && cable=$((drawn + 1))
	draw 20
	case $drawn in
	[0-6]) fault="pull $host $cable" && unplug "$host" $cable ;;
	[7-8]) fault="pull both at $host" && pull_both "$host" ;;
	9 | 10) fault="loss $cable" && client tc qdisc change dev eth$((cable - 1)) root netem loss 3% ;;
	11 | 12) fault="delay $cable" && client tc qdisc change dev eth$((cable - 1)) root netem delay 40ms ;;
	1[3-5]) fault="kill $host" && { "$host" systemctl kill --signal KILL rnbdd || true; } ;;
	1[6-8]) fault="stop $host" && { "$host" systemctl kill --signal STOP rnbdd || true; } ;;
	19) fault='reboot server' && mend && "$lab" reboot server ;;
	esac
	echo "$fault"
	draw 25
	sleep "$((drawn / 10)).$((drawn % 10))"
}

@test "random faults cause no I/O error and no wrong byte, and every path returns" {
	seed=${CHAOS_SEED:-1}
	# Before any traffic: a packet that is sent while its queue is being replaced breaks Soft-RoCE for good.
	client_sh 'for link in eth0 eth1; do tc qdisc add dev $link root netem; done'
	server_sh 'rnbd-tool export add /dev/vdb --name db --to client; rnbd-tool export add /dev/vdc --name files --to client'
	client_sh 'rnbd-tool map server db files; mkfs.ext4 -qF /dev/rnbd/files 64M; mount /dev/rnbd/files /mnt; dmesg --clear'
	start_verified_writes db
	in_background files 'until [[ -e /tmp/stop ]]; do fio --name files --directory /mnt --nrfiles 8 --size 1M --rw randwrite --bs 8k \
		--rate_iops 50 --fsync 16 --verify crc32c --verify_fatal 1 --verify_state_save 0 --randrepeat 0 --output /tmp/files.log || exit; done'

	for ((count = 0; count < ${CHAOS_FAULTS:-10}; count++)); do
		cause_fault
		draw 3
		((drawn > 0)) || { echo mend && mend && writes_go_on db; }
	done
	mend
	eventually json_is 'map([.state, .paths_up])' '[["ready",2],["ready",2]]' client list
	verified_writes_succeed
	finished files
	run -1 client_sh 'dmesg | grep -E "EXT4-fs (error|warning)|Buffer I/O error on dev dm-"'
	client_sh 'umount /mnt; e2fsck -fn /dev/rnbd/files'
}
