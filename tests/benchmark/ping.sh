# The figures of "fabric ping", beside those of perftest on the same path.
# shellcheck shell=bash disable=SC2016

# perftest PROGRAM-AND-OPTIONS COLUMN FACTOR prints that column of its result, times the factor.
perftest() {
	local command="$1 --ib-dev rxe0 --gid-index 1 --CPU-freq"

	server "$command" >/dev/null &
	server 'until [[ $(ss -Hltn sport = 18515) ]]; do sleep 0.1; done'
	client "$command 192.0.2.2" | awk -v column="$2" -v factor="$3" '$1 ~ /^[0-9]+$/ { print $column * factor }'
	wait $!
}

benchmark_ping() {
	local run figures

	fresh_lab
	start_daemons
	server 'rnbd-tool export add /dev/vdb --to client >/dev/null'
	for ((run = 0; run < ${RUNS:-5}; run++)); do
		read -ra figures < <(client 'rnbd-tool fabric ping 192.0.2.2 --json |
			jq --raw-output ".[0] | [.median_ns / 1e3, .full_median_ns / 1e3, .bytes_per_second / 1048576] | @tsv"')
		record 'round trip of a small message, µs' rnbd-tool "${figures[0]}"
		record 'round trip of 4 KiB, µs' rnbd-tool "${figures[1]}"
		record 'reads of 128 KiB, MiB/s' rnbd-tool "${figures[2]}"
		# It gives half a round trip.
		record 'round trip of a small message, µs' perftest "$(perftest 'ib_send_lat --events --size 64' 5 2)"
		record 'round trip of 4 KiB, µs' perftest "$(perftest 'ib_send_lat --events --size 4096' 5 2)"
		record 'reads of 128 KiB, MiB/s' perftest "$(perftest 'ib_read_bw --events --size 131072 --tx-depth 4 --iters 200' 4 1)"
	done
}
