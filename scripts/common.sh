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

# build FOLDER [MESON OPTION...] leaves the installed tree in FOLDER/tree.
build() {
	[[ -e $1/build.ninja ]] || meson setup --prefix=/usr "$@" >/dev/null || return
	ninja --quiet -C "$1" || return
	rm -rf "$1/tree"
	meson install --quiet -C "$1" --no-rebuild --destdir tree
}
