# The words that the tests are written in. The lab must be up, with the project installed: see scripts/test.
# shellcheck shell=bash disable=SC2016,SC2034,SC2154

bats_require_minimum_version 1.5.0

lab=$BATS_TEST_DIRNAME/../../scripts/lab
session=client@server
path1=192.0.2.1@192.0.2.2
path2=198.51.100.1@198.51.100.2

client() { "$lab" run client "$@"; }
server() { "$lab" run server "$@"; }
client_sh() { client bash -euo pipefail -c "$1"; }
server_sh() { server bash -euo pipefail -c "$1"; }
as_user() { client setpriv --reuid user --regid user --clear-groups "$@"; }

unplug() {
	echo "$*" >>"$BATS_TEST_TMPDIR/unplugged"
	"$lab" unplug "$@"
}
plug() { "$lab" plug "$@"; }

stop_udev() {
	"$1" systemctl stop systemd-udevd-{control,kernel}.socket systemd-udevd
}

reset_hosts() {
	local host cable status=0

	if [[ -e ${BATS_TEST_TMPDIR:-}/unplugged ]]; then
		while read -r host cable; do plug "$host" "$cable"; done <"$BATS_TEST_TMPDIR/unplugged"
	fi
	client test-reset || status=1
	server test-reset || status=1
	eventually nothing_is_left || status=1
	return $status
}

teardown() {
	[[ -n ${BATS_TEST_COMPLETED:-} ]] || client journalctl --no-hostname --output short-monotonic --since -2min --lines 12 --unit rnbdd
	reset_hosts
}

fail() {
	echo "$*" >&2
	return 1
}

# Repeats a command until it succeeds. The limit only keeps a broken build from hanging the suite.
eventually() {
	local deadline=$((SECONDS + 90))

	until "$@" >/dev/null 2>&1; do
		((SECONDS < deadline)) || {
			"$@"
			return
		}
		sleep 0.1
	done
}

equal() {
	[[ $1 == "$2" ]] || fail "expected: $2"$'\n'"     got: $1"
}

contains() {
	[[ $1 == *"$2"* ]] || fail "expected a text with: $2"$'\n'"got: $1"
}

# json_is FILTER VALUE HOST VERB...: the filter, applied to the verb's --json, gives the value.
json_is() {
	local json

	json=$("$3" rnbd-tool --json "${@:4}") || fail "failed: ${*:3}"$'\n'"$json" || return
	equal "$(jq --compact-output --raw-output "$1" <<<"$json")" "$2"
}

changes() { json_is 'map(.changed) | unique' '[true]' "$@"; }
changes_nothing() { json_is 'map(.changed) | unique' '[false]' "$@"; }
mapping_is() { json_is .state "$2" client show "$1"; }
paths_are() { json_is 'map(.state) | join(" ")' "$*" client path list; }

# refused STATUS CAUSE HOST VERB...: it fails with that cause and a remedy, long before the driver's 30 s.
refused() {
	run --separate-stderr "$3" timeout 15 rnbd-tool "${@:4}"
	contains "$stderr" "$2" && equal "$status" "$1" && equal "${#stderr_lines[@]}" 2
}

nothing_is_left() {
	equal "$(client test-leftovers)$(server test-leftovers)" ''
}

# in_background NAME SCRIPT runs on the client until the test ends. finished NAME gives its status.
in_background() {
	client systemd-run --quiet --unit "test-$1" --remain-after-exit --setenv HOME=/root bash -c "$2"
}

has_ended() {
	[[ $(client systemctl show --value --property SubState "test-$1") != running ]]
}

finished() {
	eventually has_ended "$1"
	return "$(client systemctl show --value --property ExecMainStatus "test-$1")"
}

# Writes fresh random data on one host, and finds it on the other. Arguments: HOST DEVICE HOST DEVICE.
data_crosses() {
	local written

	written=$("$1" sh -ec "head -c 1M /dev/urandom | tee /tmp/data | sha256sum
		dd if=/tmp/data of='$2' bs=256K oflag=direct conv=fsync,notrunc status=none")
	equal "$("$3" sh -ec "dd if='$4' bs=256K count=4 iflag=direct status=none | sha256sum")" "$written"
}

# The mapping db, of the server's /dev/vdb, carries data.
db_works() {
	data_crosses client /dev/rnbd/db server /dev/vdb
}

writes_done() {
	client_sh "read -ra stat <\"/sys/class/block/\$(basename \"\$(realpath /dev/rnbd/$1)\")/stat\"; echo \${stat[4]}"
}

has_written_since() {
	(($(writes_done "$1") > $2 + 50))
}

writes_go_on() {
	eventually has_written_since "$1" "$(writes_done "$1")"
}

start_verified_writes() {
	in_background writes "rm -f /tmp/stop; until [[ -e /tmp/stop ]]; do
		fio --name verify --filename /dev/rnbd/$1 --size 4M --rate_iops 150 --rw randwrite --bs 16k --direct 1 --ioengine libaio \
			--iodepth 8 --verify crc32c --verify_fatal 1 --verify_state_save 0 --randrepeat 0 --output /tmp/fio.log || exit; done"
	writes_go_on "$1"
}

verified_writes_succeed() {
	client touch /tmp/stop
	finished writes || fail "$(client cat /tmp/fio.log)"
}

# The server gets /dev/ram0 to /dev/ram999. udev would take half a minute over them.
add_ram_disks() {
	server test -e /dev/ram999 && return
	stop_udev server
	server modprobe brd rd_nr=1000 rd_size=4096 max_part=0
}

# A file's setup_file calls one of these.
use_bare_server() {
	server_sh '[[ $(cat /sys/module/rnbd_server/parameters/dev_search_path) == / ]] || { modprobe -r rnbd_server; modprobe rnbd_server; }' 2>/dev/null
}

use_rnbdd_server() {
	server modprobe -r rnbd_server
}

# map_by_hand SESSION REMOTE [ACCESS], as a client without rnbdd would.
map_by_hand() {
	client_sh "modprobe rnbd_client
		echo 'sessname=$1 path=ip:192.0.2.2 device_path=$2 access_mode=${3:-rw}' >/sys/class/rnbd-client/ctl/map_device"
}

# The kernel's file of that name, for a mapping.
driver_file() {
	client rnbd-tool show "$1" --json | jq --raw-output ".kernel_device | \"/sys/block/\\(ltrimstr(\"/dev/\"))/rnbd/$2\""
}

# put HOST FILE TEXT
put() {
	"$lab" run -i "$1" sh -c "cat >'$2'" <<<"$3"
}

reason_has() {
	contains "$(client rnbd-tool show "$1" --json | jq --raw-output .reason)" "$2"
}

pull_both() { unplug "$1" 1 && unplug "$1" 2; }
plug_both() { plug "$1" 1 && plug "$1" 2; }

crash() {
	"$lab" kill "$1"
	"$lab" boot "$1"
}
