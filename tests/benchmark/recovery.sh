# The same faults for rnbd-tool, for the bare driver, and for NVMe-oF set up with nvme-cli. In seconds.
# A contender is four scripts: one offers /root/image, one attaches it, one counts the paths that are up,
# and one names the device. The scripts run on the hosts.
# shellcheck shell=bash disable=SC2016

# How long a contender gets to come back.
patience=45

choose_rnbd_tool() {
	start_daemons
	offer='rnbd-tool export add /root/image --name db --to client'
	offer_again=true
	attach='rnbd-tool map server db >/dev/null'
	count_paths='cat /sys/class/rtrs-client/*/paths/*/state | grep -cx connected'
	device=/dev/rnbd/db
}

choose_bare_driver() {
	server 'echo rnbd_server >/etc/modules-load.d/rnbd.conf; modprobe rnbd_server'
	offer='losetup --direct-io=on /dev/loop7 /root/image'
	offer_again=$offer
	attach='modprobe rnbd_client
		echo "sessname=bare path=ip:192.0.2.2 path=ip:198.51.100.2 device_path=/dev/loop7" >/sys/class/rnbd-client/ctl/map_device'
	count_paths='cat /sys/class/rtrs-client/*/paths/*/state | grep -cx connected'
	device=/dev/rnbd0
}

choose_nvme_cli() {
	offer='modprobe nvmet_rdma; cd /sys/kernel/config/nvmet
		mkdir -p subsystems/db/namespaces/1; cd subsystems/db
		echo 1 >attr_allow_any_host; echo 0123456789 >attr_serial
		echo 00000000-0000-4000-8000-000000000001 >namespaces/1/device_uuid
		echo /root/image >namespaces/1/device_path; echo 1 >namespaces/1/enable
		for address in 192.0.2.2 198.51.100.2; do
			port=../../ports/${address%%.*}; mkdir $port
			echo rdma >$port/addr_trtype; echo ipv4 >$port/addr_adrfam; echo $address >$port/addr_traddr; echo 4420 >$port/addr_trsvcid
			ln -s $PWD $port/subsystems/db
		done'
	offer_again=$offer
	attach='modprobe nvme_rdma
		for address in 192.0.2.2 198.51.100.2; do nvme connect -t rdma -a $address -s 4420 -n db >/dev/null; done
		echo round-robin >/sys/class/nvme-subsystem/nvme-subsys0/iopolicy; until [[ -b /dev/nvme0n1 ]]; do sleep 0.02; done'
	count_paths='cat /sys/class/nvme/nvme*/state | grep -cx live'
	device=/dev/nvme0n1
}

# within_patience SCRIPT repeats it on the client until it succeeds.
within_patience() {
	client "until ($1) 2>/dev/null; do ((SECONDS < $patience)) || exit; sleep 0.05; done"
}

await_paths() {
	within_patience "[[ \$($count_paths || true) == $1 ]]"
}

await_writes() {
	client "written() { awk '{ print \$5 }' /sys/class/block/\$(basename \$(realpath $device))/stat; }; before=\$(written)
		until ((\$(written) > before + 50)); do ((SECONDS < $patience)) || exit; sleep 0.2; done"
}

# In batches, so that every path gets some, and all wait for one that is stuck.
start_writes() {
	client "systemd-run --quiet --collect --unit writes --property TimeoutStopSec=$patience fio --name writes --filename $device \
		--rw randwrite --bs 4k --direct 1 --ioengine libaio --iodepth 8 --iodepth_batch_submit 8 --iodepth_batch_complete_min 8 \
		--rate_iops 200 --time_based --runtime 1h --output-format json --output /tmp/writes.json"
	await_writes
}

# Prints the longest that a write took, or EIO.
stop_writes() {
	client 'systemctl stop writes 2>/dev/null || true; sed -n "/^{/,\$p" /tmp/writes.json |
		jq --raw-output ".jobs[0] | if .error == 5 then \"EIO\" else .write.clat_ns.max / 1e9 end"'
}

# time_after ROW WAIT ACTION...: how long after the action the wait ends.
time_after() {
	local waiter began

	$2 &
	waiter=$!
	sleep 0.3
	"${@:3}"
	began=$EPOCHREALTIME
	if wait $waiter; then record "$1" "$contender" "$(seconds_since "$began")"; else record "$1" "$contender" never; fi
}

await_both_paths() { await_paths 2; }
await_write() { within_patience "dd if=/dev/zero of=$device bs=4k count=1 oflag=direct conv=notrunc,nocreat status=none"; }

# lose_path ROW HOST
lose_path() {
	start_writes
	scripts/lab unplug "$2" 1
	await_paths 1 || true
	# fio does not count a write that is under way when it is stopped.
	await_writes || true
	record "$1" "$contender" "$(stop_writes)"
	sleep $((RANDOM % 10)).$((RANDOM % 10))
	time_after 'link returns, until the path is up' await_both_paths scripts/lab plug "$2" 1
	# Not so soon again that the path counts as flapping.
	sleep 10
}

note_errors() {
	[[ $(stop_writes) != EIO ]] || record "$1" "$contender" EIO
}

lose_all_paths() {
	local row='all paths down for a minute, until I/O resumes'

	start_writes
	scripts/lab unplug server 1
	scripts/lab unplug server 2
	sleep 60
	time_after "$row" await_write scripts/lab plug server 1
	scripts/lab plug server 2
	note_errors "$row"
	await_both_paths || true
}

crash_client() {
	local began

	scripts/lab kill client
	scripts/lab boot client
	began=$EPOCHREALTIME
	within_patience "$attach"
	record 'client crashes and boots, until it maps again' "$contender" "$(seconds_since "$began")"
}

reboot_server() {
	local row='server reboots and its disk comes late, until I/O resumes'

	start_writes
	server 'mv /root/image /root/away'
	scripts/lab reboot server
	# Longer than the driver takes to try again.
	sleep 35
	time_after "$row" await_write server "mv /root/away /root/image; $offer_again"
	note_errors "$row"
}

benchmark_recovery() {
	local contender run

	for ((run = 0; run < ${RUNS:-1}; run++)); do
		for contender in ${CONTENDERS:-rnbd-tool bare-driver nvme-cli}; do
			fresh_lab
			"choose_${contender//-/_}"
			server "truncate -s 64M /root/image; sync; $offer"
			client "$attach; sync"
			lose_path 'far cable pulled, longest write' server
			lose_path 'local carrier lost, longest write' client
			lose_all_paths
			crash_client
			reboot_server
		done
	done
}
