# shellcheck shell=bash
# The choice between KVM and emulation.

: "${cache:?}"

# Some nested hypervisors offer a /dev/kvm on which an ordinary kernel crawls or hangs, so try one.
# Emulation passes this probe in about the time allowed; a KVM that is slower is of no use.
kvm_boots() {
	local console

	console=$(timeout --foreground -s KILL 5 qemu-system-x86_64 -accel kvm -cpu host -m 512M \
		-nodefaults -display none -serial stdio -no-reboot -kernel "$1/vmlinuz" -initrd "$1/initramfs" \
		-append 'console=ttyS0 quiet panic=-1 lab_probe=1' </dev/null 2>&1) || return
	[[ $console == *'the probe booted'* ]]
}

# choose_accel IMAGE: print kvm or tcg. The probe's verdict holds until this machine reboots.
choose_accel() {
	local verdict

	verdict=$cache/accel-$(</proc/sys/kernel/random/boot_id)
	if [[ -n ${LAB_ACCEL:-} ]]; then
		[[ $LAB_ACCEL == kvm || $LAB_ACCEL == tcg ]] || die "LAB_ACCEL must be kvm or tcg"
		echo "$LAB_ACCEL"
	elif [[ ! -w /dev/kvm ]]; then
		echo tcg
	elif [[ -s $verdict ]]; then
		cat "$verdict"
	else
		rm -f "$cache"/accel-*
		if kvm_boots "$1"; then echo kvm; else echo tcg; fi | tee "$verdict"
	fi
}
