# shellcheck shell=bash
# The cache: each entry is the result of one script in build/, named by a hash of its inputs.

: "${parts:?}"
cache=${LAB_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/rnbd-lab}

# digest PATH...: a hash of these files and folders of the lab.
digest() {
	(cd "$parts" && find "$@" -type f -print0 | LC_ALL=C sort -z | xargs -0 sha256sum) | sha256sum | cut -c-12
}

# build_entry ENTRY COMMAND...: run the command in an empty folder, which becomes ENTRY on success.
build_entry() (
	local entry=$1
	shift

	[[ ! -d $entry ]] || return 0
	exec 9>"$cache/lock"
	flock 9
	[[ ! -d $entry ]] || return 0

	echo "lab: building $entry" >&2
	rm -rf "$cache/partial"
	umask 022
	mkdir "$cache/partial"
	(cd "$cache/partial" && PATH=$PATH:/usr/sbin:/sbin "$@" >&2) || die "could not build $entry"
	sync -f "$cache/partial"
	mv "$cache/partial" "$entry"
)

# Sets $image to the entry that hosts boot from.
prepare() {
	local series=${LAB_KERNEL:-6.12} system kernel
	local system_inputs=(build/debian.sh build/system guest-packages) kernel_inputs=(build/debian.sh build/kernel)

	[[ $series == 6.12 || $series == 6.1 ]] || die "LAB_KERNEL must be 6.12 or 6.1"
	mkdir -p "$cache"
	cache=$(realpath "$cache")
	system=$cache/system-$(digest "${system_inputs[@]}")
	kernel=$cache/kernel-$series-$(digest "${kernel_inputs[@]}")
	image=$cache/image-$series-$(digest "${system_inputs[@]}" "${kernel_inputs[@]}" build/image guest init masked-units)

	build_entry "$system" "$parts/build/system" "$parts/guest-packages"
	build_entry "$kernel" "$parts/build/kernel" "$series"
	build_entry "$image" fakeroot "$parts/build/image" "$system" "$kernel"
}
