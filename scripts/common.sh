# What scripts/demo and scripts/test share. They run in the project's top folder.
# shellcheck shell=bash

as_root() {
	if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# Succeeds if apt-get, with these arguments, would install nothing.
apt_is_content() {
	local plan

	plan=$(apt-get --simulate --no-install-recommends --no-upgrade "$@" 2>/dev/null) && [[ $plan != *$'\nInst '* ]]
}

install_packages() {
	local -a lab_packages apt=(env DEBIAN_FRONTEND=noninteractive apt-get --quiet --yes --no-install-recommends)

	mapfile -t lab_packages < <(scripts/lab packages)
	apt_is_content build-dep . && apt_is_content install "${lab_packages[@]}" && return
	as_root "${apt[@]}" update
	as_root "${apt[@]}" build-dep .
	as_root "${apt[@]}" install "${lab_packages[@]}"
}

# Debian has promtool only in the package of the server, which installing it would start.
fetch_promtool() {
	[[ ! -x build/tools/promtool ]] || return 0
	mkdir -p build/tools
	(cd build/tools && apt-get -qq download prometheus 2>/dev/null &&
		dpkg-deb --fsys-tarfile prometheus_*.deb | tar -x --strip-components 3 ./usr/bin/promtool && rm prometheus_*.deb)
}

# build FOLDER [MESON OPTION...] leaves the installed tree in FOLDER/tree.
build() {
	[[ -e $1/build.ninja ]] || meson setup --prefix=/usr "$@" >/dev/null || return
	ninja --quiet -C "$1" || return
	rm -rf "$1/tree"
	meson install --quiet -C "$1" --no-rebuild --destdir tree
}
