# shellcheck shell=bash
# A host's power, disks and cables.

: "${dir:?}" "${parts:?}"
boot_seconds=300

# The pid file may be stale, so the process must also be the QEMU that was told to write it.
qemu_pid() {
	local pid

	{ read -r pid <"$dir/$1.pid"; } 2>/dev/null &&
		grep -qszxF -- "$dir/$1.pid" "/proc/$pid/cmdline" &&
		[[ $(<"/proc/$pid/comm") == qemu-system-* ]] &&
		echo "$pid"
}

# The supervisor and QEMU hold this lock for as long as they live.
is_on() {
	[[ -e $dir/$1.lock ]] && ! flock -sn "$dir/$1.lock" true
}

create_disks() {
	qemu-img create -q -f qcow2 -F raw -b "$dir/image/root.img" "$dir/$1.root"
	[[ $1 != server ]] || truncate -s 1G "$dir/$1".data{1,2}
}

power_on() {
	local supervisor

	[[ -e $dir/$1.root ]] || die "there is no lab in $dir; try 'lab up'"
	rm -f "$dir/$1".{pid,ssh,cable1,cable2}
	setsid "$parts/supervise" "$dir" "$1" </dev/null &>"$dir/$1.errors" &
	supervisor=$!
	until [[ -s $dir/$1.pid ]]; do
		[[ -d /proc/$supervisor ]] || boot_failed "$1" "did not start"
		sleep 0.05
	done
}

power_off() {
	local pid deadline=$((SECONDS + 30))

	while is_on "$1"; do
		if pid=$(qemu_pid "$1"); then
			kill -KILL "$pid" 2>/dev/null || true
		fi
		((SECONDS < deadline)) || die "$1 does not stop"
		sleep 0.05
	done
	rm -f "$dir/$1".{pid,ssh}
}

boot_failed() {
	tail -n 20 "$dir/$1".{console,errors} >&2 || true
	die "$1 $2"
}

boot_id() {
	call 30 -n "$1" cat /proc/sys/kernel/random/boot_id
}

# A failed unit leaves a host ready, as tests make units fail, unless that unit is the network.
is_ready() {
	local state

	state=$(call "$boot_seconds" -n "$1" systemctl is-system-running --wait 2>/dev/null) || true
	[[ $state == running || $state == degraded ]] || return
	call 30 -n "$1" systemctl is-active --quiet lab-network || boot_failed "$1" "has no network"
}

has_rebooted() {
	local id

	id=$(boot_id "$1" 2>/dev/null) && [[ $id != "$2" ]]
}

# while_on CONDITION HOST [ARG...]: wait for the condition, and fail if the power goes first.
while_on() {
	local deadline=$((SECONDS + boot_seconds))

	until "$@"; do
		is_on "$2" || return
		((SECONDS < deadline)) || boot_failed "$2" "is not ready after $boot_seconds s"
		sleep 0.2
	done
}

await() {
	while_on "$@" || boot_failed "$2" "lost power while booting"
}

boot_host() {
	# A host that is still on may be running, rebooting or about to power off.
	while_on is_ready "$1" && return
	power_on "$1"
	await is_ready "$1"
}

reboot_host() {
	local old

	old=$(boot_id "$1")
	# The connection may go before the answer comes.
	# It says that there is no logind, and does without.
	call 30 -n "$1" systemctl reboot 2>/dev/null || (($? == 255))
	await has_rebooted "$1" "$old"
	await is_ready "$1"
}

# qmp HOST COMMAND: send one command and wait for its answer.
qmp() {
	local line answers=0 from to

	coproc socat -t 0 - "UNIX-CONNECT:$dir/$1.qmp"
	from=${COPROC[0]} to=${COPROC[1]}
	echo '{"execute": "qmp_capabilities"}' "$2" >&"$to"
	while ((answers < 2)); do
		read -r -t 30 line <&"$from" || die "$1's QEMU does not answer"
		case $line in
		'{"return"'*) answers=$((answers + 1)) ;;
		'{"error"'*) die "$1's QEMU answers $line" ;;
		esac
	done
	exec {to}>&-
}

# set_cable HOST N true|false. The file keeps a cable unplugged across power cuts.
set_cable() {
	[[ $2 == [12] ]] || die "the cable must be 1 or 2"
	[[ -e $dir/$1.root ]] || die "there is no lab in $dir; try 'lab up'"
	if [[ $3 == true ]]; then
		rm -f "$dir/$1.unplugged$2"
	else
		touch "$dir/$1.unplugged$2"
	fi
	is_on "$1" || return 0
	qmp "$1" '{"execute": "set_link", "arguments": {"name": "cable'"$2"'", "up": '"$3"'}}'
}
