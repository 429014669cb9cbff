# What rnbdd and the hold cost while they are there: "idle" for the daemon, and "data" for I/O.
# shellcheck shell=bash disable=SC2016

# sample_idle HOST
sample_idle() {
	local figures

	read -ra figures < <("$1" 'cd /sys/fs/cgroup/system.slice/rnbdd.service
		read -r _ before <cpu.stat; sleep 30; read -r _ after <cpu.stat
		for pid in $(<cgroup.procs); do cat /proc/$pid/smaps_rollup; done |
			awk -v used=$((after - before)) "/^Rss:/ { rss += \$2 } /^Pss:/ { pss += \$2 } END { print used / 3e5, rss / 1024, pss / 1024 }"')
	record "$1, % of a core" rnbdd "${figures[0]}"
	record "$1, MiB resident, added up over its processes" rnbdd "${figures[1]}"
	record "$1, MiB with shared pages divided (PSS)" rnbdd "${figures[2]}"
}

benchmark_idle() {
	local run

	fresh_lab
	add_ram_disks
	stop_udev client
	start_daemons
	server 'jq --null-input "{exports: [range(1000) | {source: \"/dev/ram\(.)\", clients: [\"client\"]}]}" >/tmp/all.json
		rnbd-tool apply /tmp/all.json >/dev/null'
	client 'for session in {0..9}; do rnbd-tool map server $(seq -f ram%g $session 10 999) --session s$session; done >/dev/null
		[[ $(rnbd-tool list -no state | grep -c ready) == 1000 ]]
		# A new session looks for further paths for half a minute.
		sleep 40'
	for ((run = 0; run < ${RUNS:-3}; run++)); do
		sample_idle client
		sample_idle server
	done
}

# sample_io ROW FIO-OPTIONS records requests a second.
sample_io() {
	local device rate

	for device in /dev/rnbd0 /dev/rnbd/db; do
		rate=$(client "fio --name io --filename $device --direct 1 --ioengine libaio $2 --ramp_time 200ms --runtime 2 \
			--time_based --output-format json | jq '.jobs[0] | .read.iops + .write.iops'")
		record "$1" "$device" "$rate"
	done
}

benchmark_data() {
	local run

	fresh_lab
	server 'modprobe brd rd_nr=1 rd_size=65536; modprobe rnbd_server'
	stop_udev client
	client 'systemctl start rnbdd; rnbd-tool map server /dev/ram0 --name db >/dev/null'
	for ((run = 0; run < ${RUNS:-11}; run++)); do
		sample_io '4 KiB reads, one at a time' '--rw randread --bs 4k'
		sample_io '4 KiB writes, 32 at a time' '--rw randwrite --bs 4k --iodepth 32'
		sample_io '128 KiB reads and writes, 8 at a time' '--rw rw --bs 128k --iodepth 8'
	done
}
