# shellcheck shell=bash
# Commands in a host, over the ssh connection that tests/lab/supervise keeps.

: "${dir:?}"

# call SECONDS SSH-FLAG HOST COMMAND [ARG...]
call() {
	local seconds=$1 flag=$2 host=$3 line=$BASHPID word
	shift 3

	if [[ ! -S $dir/$host.ssh ]]; then
		echo "lab: $host is not up" >&2
		return 255
	fi
	for word; do
		line+=" '${word//\'/\'\\\'\'}'"
	done
	# If the shared connection has just gone, ProxyCommand stops ssh from trying the network.
	timeout --foreground "$seconds" ssh -F none -S "$dir/$host.ssh" -o ProxyCommand=false -o LogLevel=QUIET \
		-e none "$flag" "$host" "$line"
}

# run SSH-FLAG HOST COMMAND [ARG...]
run() {
	local id=$BASHPID seconds=${LAB_TIMEOUT:-300} start=$SECONDS status=0

	[[ $seconds =~ ^[1-9][0-9]*$ ]] || die "LAB_TIMEOUT must be a whole number of seconds"
	call "$seconds" "$@" || status=$?
	if ((status == 124 && SECONDS - start >= seconds)); then
		echo "lab: $3 on $2 timed out after $seconds s" >&2
		(call 5 -n "$2" /usr/local/lib/lab/cancel "$id" || true) &>/dev/null
	fi
	return "$status"
}

# install_tree HOST TREE
install_tree() {
	tar -cC "$2" --mode=go-w . | call 300 -T "$1" /usr/local/lib/lab/install
}
