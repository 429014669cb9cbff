#!/usr/bin/env bats
# tune, bench, top, monitor and metrics.
# shellcheck disable=SC2016,SC2154
load helpers

setup_file() { use_rnbdd_server; }

setup() {
	server_sh 'rm -f /root/image; truncate -s 8M /root/image; rnbd-tool export add /root/image --name db --to client'
	client rnbd-tool map server db --session 'a"b\c'
}

# metric HOST NAME adds up its series.
metric() {
	"$1" rnbd-tool metrics | awk -v name="$2{" 'index($0, name) == 1 { sum += $NF } END { printf "%d", sum }'
}

counters() {
	echo "$(metric client rnbd_mapping_writes_total) $(metric client rnbd_mapping_written_bytes_total)" \
		"$(metric server rnbd_export_written_bytes_total)"
}

# bats test_tags=slow
@test "tune shows before and after, and bench destroys no data unasked" {
	json_is 'map(select(.setting == "nomerges") | [.before, .after])' '[["0","2"]]' client tune --dry-run
	equal "$(client cat /sys/block/rnbd0/queue/nomerges)" 0
	client rnbd-tool tune db
	equal "$(client cat /sys/block/rnbd0/queue/nomerges)" 2
	changes_nothing client tune
	json_is '.mappings[0].tuned' true client config dump

	client_sh 'echo data | dd of=/dev/rnbd/db bs=1M seek=5 conv=fsync status=none'
	sum=$(server sha256sum /root/image)
	json_is 'map([.test, .iops > 0, (.paths | map(.percent) | add | . > 98 and . < 102)] | join(" "))' \
		'["latency true true","iops true true","bandwidth true true","mix true true"]' client bench db --runtime 100ms
	refused 4 'hold data' client bench db --write
	equal "$(server sha256sum /root/image)" "$sum"
	json_is 'map(select(.direction == "write" and .iops > 0)) | length' 4 client bench db --write --force --runtime 100ms
	client_sh 'mkfs.ext4 -qF /dev/rnbd/db; mount /dev/rnbd/db /mnt'
	refused 4 'mounted' client bench db --write --force
}

@test "metrics pass promtool, and they and top agree with fio" {
	promtool=$BATS_TEST_DIRNAME/../../build/tools/promtool
	# udev would read the disk once fio has closed it.
	client_sh 'rnbd-tool unmap db; udevadm settle'
	stop_udev client
	client rnbd-tool map server db --session 'a"b\c'
	read -r writes bytes served < <(counters)
	in_background top 'rnbd-tool top --json --interval 8s >/tmp/top.json'
	eventually client_sh 'grep nanosleep /proc/$(pidof rnbd-tool)/wchan'
	client fio --name write --filename /dev/rnbd/db --rw write --bs 16k --size 1600k --direct 1 --output /dev/null
	! has_ended top || fail 'fio took longer than the interval'
	equal "$(counters)" "$((writes + 100)) $((bytes + 1638400)) $((served + 1638400))"

	finished top
	# The mapping's bytes and requests, and its paths' bytes.
	equal "$(client jq --compact-output 'group_by(.kind) | map((map(.write_bytes_per_second) | add * 8 / 1638400), (map(.iops) | add * 8 / 100))[:3] | map(. > 0.8 and . < 1.1)' /tmp/top.json)" '[true,true,true]'
	server rnbd-tool metrics | "$promtool" check metrics

	client_sh 'mkdir -p /var/lib/prometheus/node-exporter; systemctl start rnbd-metrics.timer'
	eventually client grep -x 'rnbd_up 1' /var/lib/prometheus/node-exporter/rnbd.prom
	client_sh 'systemctl stop rnbd-metrics.timer; cat /var/lib/prometheus/node-exporter/rnbd.prom' | "$promtool" check metrics
}

@test "monitor tells each change once, also across a restart of rnbdd" {
	in_background monitor 'exec rnbd-tool monitor --json >/tmp/events'
	events_are() { equal "$(client jq --raw-output "select(.kind == \"mapping\" and .name == \"db\") | .changes.state // empty" /tmp/events | xargs)" "$*"; }
	eventually client_sh 'grep -q "poll" /proc/$(pidof rnbd-tool)/wchan; rnbd-tool session set "a\"b\\c" --max-reconnects $((RANDOM % 999 + 1)); test -s /tmp/events'

	client rnbd-tool path disconnect 'a"b\c' 192.0.2.2
	eventually events_are degraded
	client_sh 'systemctl restart rnbdd; rnbd-tool path reconnect "a\"b\\c" 192.0.2.2'
	eventually events_are degraded ready
	client rnbd-tool unmap db
	eventually client grep '"event":"removed","kind":"mapping"' /tmp/events
}
