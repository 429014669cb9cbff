#!/usr/bin/env bats
# shellcheck disable=SC2154
load helpers

setup_file() { use_bare_server; }

@test "a server that cannot be reached is named with the cause, and nothing is left" {
	refused 3 'host name nowhere is unknown' client map nowhere /dev/vdb
	refused 5 'no route to 203.0.113.1' client map 203.0.113.1 /dev/vdb
	refused 5 'link that has no RDMA device' client map 127.0.0.1 /dev/vdb
	refused 5 'does not answer' client map 192.0.2.77 /dev/vdb
	refused 5 'nothing listens on its RDMA port 4321' client map server /dev/vdb --port 4321
	refused 2 'does not say on which link' client map fe80::2 /dev/vdb
	refused 3 'server has no device /dev/absent' client map server /dev/absent
	refused 3 'not a block device' client map server /etc/hosts
	nothing_is_left
	json_is . '[]' client session list
}

@test "a name or path that is not plain text never reaches the driver" {
	long=$(printf 'x%.0s' {1..300})
	refused 2 'white space' client map server '/dev/vdb access_mode=ro'
	refused 2 'white space' client map server /dev/vdb --session 'a path=ip:192.0.2.9'
	refused 2 'white space' client map server /dev/vdb --name $'a\nb'
	refused 2 'white space' client map server /dev/vdb --path '192.0.2.2 x'
	refused 2 "'..'" client map server /dev/../dev/vdb
	refused 2 "contains '/'" client map server /dev/vdb --name ../sda
	refused 2 'control character' client map server /dev/vdb --name $'a\033[2J'
	refused 2 'not UTF-8' client map server $'/dev/\xff'
	refused 2 'too long' client map server /dev/vdb --name "$long"
	refused 2 'too long' client map server "/$long" --name db
	refused 2 'too long' client map server /dev/vdb --session "$long"
	refused 2 "Did you mean 'round-robin'" client map server /dev/vdb --policy round-robbin
	refused 2 'white space' client unmap 'd b'
	nothing_is_left
}

@test "a name that is taken is a conflict that names the difference" {
	client rnbd-tool map server /dev/vdb --name db
	refused 4 'remote /dev/vdb, not /dev/vdc' client map server /dev/vdc --name db
	refused 4 'access rw, not ro' client map server /dev/vdb --name db --access ro
	refused 4 'already mapped as db' client map server /dev/vdb --name again
	refused 4 'partition' client map server /dev/vdc --name db-part1
	refused 4 'leads to server' client map 2001:db8:1::2 /dev/vdc --session "$session"
	json_is 'map(.name)' '["db"]' client list
	db_works
}

@test "unmap says what uses a device: a mount, a holder or a process" {
	client_sh 'rnbd-tool map server /dev/vdb --name db; mkfs.ext4 -qF /dev/rnbd/db 16M; mount /dev/rnbd/db /mnt'
	refused 4 'cannot unmap db: it is mounted on /mnt' client unmap db
	client_sh 'umount /mnt; dmsetup create above --table "0 8 linear /dev/rnbd/db 0"'
	refused 4 /dev/mapper/above client unmap --all
	client dmsetup remove --retry above

	in_background reader 'exec </dev/rnbd/db; touch /tmp/opened; exec sleep infinity'
	eventually client rm /tmp/opened
	refused 4 '(sleep)' client unmap db
	db_works
	changes client unmap db --force
	json_is . '[]' client list
}

@test "a host without an RDMA device says so" {
	client_sh 'rdma link delete rxe0; rdma link delete rxe1'
	refused 1 'no RDMA device' client map server /dev/vdb || failed=1
	client_sh 'rdma link add rxe0 type rxe netdev eth0; rdma link add rxe1 type rxe netdev eth1'
	[[ -z ${failed:-} ]]
	client rnbd-tool map server /dev/vdb --name db
	db_works
}

@test "a host without the driver says so, and loads it once it is there" {
	module=$(client modinfo --filename rnbd_client)
	client_sh "modprobe --remove rnbd_client; mv $module /root/module"
	refused 1 'driver is missing' client map server /dev/vdb || failed=1
	client mv /root/module "$module"
	[[ -z ${failed:-} ]]
	client rnbd-tool map server /dev/vdb --name db
}

@test "without the daemon, a command says how to start it" {
	client systemctl stop rnbdd.socket rnbdd
	refused 5 'rnbdd is not running' client list
	run -5 --separate-stderr client rnbd-tool map server /dev/vdb --json
	equal "$(jq -c 'map([.name, .changed, .error.code])' <<<"$output")" '[["vdb",false,"unreachable"]]'
}

@test "anyone may read, and a change needs root or polkit's consent" {
	client rnbd-tool map server /dev/vdb --name db
	json_is 'map(.name)' '["db"]' as_user list
	as_user rnbd-tool wait db
	refused 6 'only root' as_user unmap db
	run ! as_user busctl call org.rnbd.Manager1 /org/rnbd/Manager1 org.rnbd.Manager1 Unmap 'asa{sv}' 1 db 0
	mapping_is db ready

	rule=/etc/polkit-1/rules.d/test.rules
	client_sh "echo 'polkit.addRule(function(action) { if (action.id == \"org.rnbd.manage\") return \"yes\"; });' >$rule"
	eventually as_user rnbd-tool unmap db
	client rm $rule
	nothing_is_left
}
