# shellcheck shell=bash
# Where Debian 12 comes from: the mirrors and proxy that this machine's apt uses.

# debian_mirror LABEL: the first mirror whose Release file has that label.
debian_mirror() {
	# shellcheck disable=SC2016 # apt expands this one
	apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' "Label: $1" | sed -n 1p
}

debian_sources() {
	local main security options='[arch=amd64 signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]'

	main=$(debian_mirror Debian)
	security=$(debian_mirror Debian-Security)
	if [[ -z $main || -z $security ]]; then
		echo "lab: apt must know Debian's main and security archives; try 'apt-get update'" >&2
		return 1
	fi
	echo "deb $options $main bookworm main"
	echo "deb $options $security bookworm-security main"
}

debian_options() {
	apt-config dump --no-empty Acquire::http Acquire::https Acquire::Check-Date Acquire::Check-Valid-Until
	echo 'Acquire::Languages "none";'
	echo 'Acquire::Retries "3";'
}
