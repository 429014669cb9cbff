# What the parts of scripts/benchmark share. Text in single quotes runs on a host.
# shellcheck shell=bash disable=SC2016

export LAB_TIMEOUT=1800

client() { scripts/lab run client bash -euo pipefail -c "$1"; }
server() { scripts/lab run server bash -euo pipefail -c "$1"; }

fresh_lab() {
	scripts/lab up build/benchmark/tree
}

start_daemons() {
	server 'systemctl enable --quiet --now rnbdd'
	client 'systemctl enable --quiet --now rnbdd'
}

stop_udev() {
	"$1" 'systemctl stop systemd-udevd-{control,kernel}.socket systemd-udevd'
}

# The server gets /dev/ram0 to /dev/ram1000. udev would take half a minute over them.
add_ram_disks() {
	stop_udev server
	server 'modprobe brd rd_nr=1001 rd_size=4096 max_part=0'
}

# record ROW CONTENDER VALUE. A value that is not a number is an outcome, such as EIO.
record() {
	printf '%s\t%s\t%s\n' "$@" | tee -a "${samples:?}" >&2
}

# microseconds HOST SCRIPT prints how long the script takes, by the host's clock.
microseconds() {
	"$1" 'began=$EPOCHREALTIME; { '"$2"'; } >/dev/null; echo $((${EPOCHREALTIME/./} - ${began/./}))'
}

# measure HOST ROW CONTENDER SCRIPT records milliseconds.
measure() {
	local time

	time=$(microseconds "$1" "$4")
	record "$2" "$3" "${time}e-3"
}

seconds_since() {
	awk -v then="$1" -v now="$EPOCHREALTIME" 'BEGIN { printf "%.3f", now - then }'
}

# A Markdown table: the median and range of each row's samples, and each rival's median over the first column's.
report() {
	jq --raw-input --null-input --raw-output --from-file tests/benchmark/report.jq "$1"
}
