# rnbdd on a simulated kernel, in milliseconds for each thousand objects. Linear cost gives a ratio near 1.
# shellcheck shell=bash disable=SC2016

# per_thousand COUNT ROW SCRIPT
per_thousand() {
	local time

	time=$(microseconds client "$3")
	record "$2" "$1 objects" $((time / $1))
}

grow() {
	client "jq --null-input '{exports: [range($1) | {source: \"/dev/disk\(.)\", clients: [\"203.0.113.\(. % 100)\"]}]}' >/tmp/exports.json
		echo {} >/tmp/nothing.json"
	per_thousand "$1" map "rnbd-tool map server /dev/disk{1..$1}"
	per_thousand "$1" list 'rnbd-tool list'
	per_thousand "$1" 'list --json' 'rnbd-tool list --json'
	per_thousand "$1" 'config dump' 'rnbd-tool config dump >/tmp/mappings.json'
	per_thousand "$1" 'config check' 'rnbd-tool config check /tmp/mappings.json'
	per_thousand "$1" 'apply of mappings, no change' 'rnbd-tool apply /tmp/mappings.json'
	per_thousand "$1" unmap 'rnbd-tool unmap --all'
	per_thousand "$1" 'apply of exports' 'rnbd-tool apply /tmp/exports.json'
	per_thousand "$1" 'apply of exports, no change' 'rnbd-tool apply /tmp/exports.json'
	per_thousand "$1" 'export list' 'rnbd-tool export list'
	per_thousand "$1" 'apply --prune' 'rnbd-tool apply --prune /tmp/nothing.json'
}

benchmark_growth() {
	local run

	install build/benchmark/tests/benchmark/rnbdd-simulated build/benchmark/tree/usr/sbin/rnbdd
	fresh_lab
	stop_udev client
	client 'systemctl start rnbdd'
	for ((run = 0; run < ${RUNS:-3}; run++)); do
		grow 1000
		grow 10000
	done
}
