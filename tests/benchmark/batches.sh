# Many devices of a bare server: by rnbd-tool, by the peer, and by the floor. In milliseconds.
# A contender is two functions, which print the scripts that map and unmap that many.
# shellcheck shell=bash disable=SC2016,SC2028

map_rnbd_tool() { echo "rnbd-tool map server /dev/ram{0..$(($1 - 1))} --hold $2"; }
unmap_rnbd_tool() { echo 'rnbd-tool unmap --all'; }

map_peer() { echo "for disk in /dev/ram{0..$(($1 - 1))}; do peer client device map \$disk from bare ip:192.0.2.2 ip:198.51.100.2; done"; }
unmap_peer() { echo "for disk in rnbd{0..$(($1 - 1))}; do peer client device unmap \$disk; done"; }

map_floor() { echo "floor <<<\"\$(printf '/sys/class/rnbd-client/ctl/map_device sessname=bare path=ip:192.0.2.2 path=ip:198.51.100.2 device_path=%s\\n' /dev/ram{0..$(($1 - 1))})\""; }
unmap_floor() { echo "floor <<<\"\$(printf '/sys/block/%s/rnbd/unmap_device normal\\n' rnbd{0..$(($1 - 1))})\""; }

expect_disks() {
	client "shopt -s nullglob; disks=(/sys/block/rnbd*); ((\${#disks[@]} == $1))"
}

# batch TITLE CONTENDER COUNT HOLD [SCRIPT that ends each half]. Two devices warm it up.
batch() {
	local name=${2//-/_}

	# A running rnbdd would adopt the others' devices, in their time.
	if [[ $2 == rnbd-tool ]]; then client 'systemctl start rnbdd'; else client 'systemctl stop rnbdd 2>/dev/null'; fi
	client "{ $("map_$name" 2 "$4"); ${5:-true}; $("unmap_$name" 2); ${5:-true}; } >/dev/null"
	measure client "map $1" "$2" "$("map_$name" "$3" "$4"); ${5:-true}"
	expect_disks "$3"
	measure client "unmap $1" "$2" "$("unmap_$name" "$3"); ${5:-true}"
	expect_disks 0
}

without_rnbdd() {
	client 'systemctl kill --signal STOP rnbdd'
	"$@"
	client 'systemctl kill --signal CONT rnbdd'
}

# The peer's failures do not all reach its exit status, so what it lists is counted first.
listing() {
	local run

	client "systemctl start rnbdd; $(map_rnbd_tool "$1" 0) >/dev/null"
	[[ -z ${PEER:-} ]] || client "((\$(peer client devices list json | grep -c /dev/ram) == $1))"
	for ((run = 0; run < 21; run++)); do
		measure client "list $1 as JSON" rnbd-tool 'rnbd-tool list --json'
		[[ -z ${PEER:-} ]] || without_rnbdd measure client "list $1 as JSON" peer 'peer client devices list json'
	done
	client 'rnbd-tool unmap --all >/dev/null'
}

benchmark_batches() {
	local contender run peer=${PEER:+peer}

	[[ -n $peer ]] || echo 'PEER does not name a binary of IONOS rnbd, so that column is left out.' >&2
	[[ -z $peer ]] || install -D "$PEER" build/benchmark/tree/usr/local/bin/peer
	install -Dt build/benchmark/tree/usr/local/bin build/benchmark/tests/benchmark/floor
	fresh_lab
	add_ram_disks
	server 'modprobe rnbd_server'
	client 'modprobe -a rnbd_client dm_multipath dm_round_robin'

	for ((run = 0; run < ${RUNS:-3}; run++)); do
		for contender in rnbd-tool $peer floor; do
			batch '128, with udev and the default hold' "$contender" 128 10min 'udevadm settle'
		done
	done
	stop_udev client
	for ((run = 0; run < ${RUNS:-3}; run++)); do
		for contender in rnbd-tool $peer floor; do
			batch 128 "$contender" 128 0
		done
		for contender in rnbd-tool floor; do
			batch 1000 "$contender" 1000 0
		done
	done
	listing 1
	listing 1000
}
