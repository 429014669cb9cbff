#!/usr/bin/env bats
# Faults between two daemons. scripts/benchmark times them.
# shellcheck disable=SC2016,SC2154
load helpers

setup_file() { use_rnbdd_server; }

setup() {
	server_sh 'rm -f /root/image; truncate -s 32M /root/image; sync; rnbd-tool export add /root/image --name db --to client,server'
	client rnbd-tool map server db
}

@test "a cable that is pulled at either end costs its path, which returns with it" {
	start_verified_writes db
	unplug server 1
	eventually paths_are disconnected connected
	reason_has db '192.0.2.2 does not answer'
	plug server 1
	eventually mapping_is db ready

	unplug client 2
	eventually paths_are connected disconnected
	writes_go_on db
	plug client 2
	eventually mapping_is db ready
	verified_writes_succeed
}

@test "I/O waits through a total outage, and through a restart of both daemons in it" {
	start_verified_writes db
	pull_both server
	eventually mapping_is db holding
	client systemctl kill --signal KILL rnbdd
	server systemctl restart rnbdd
	eventually mapping_is db holding
	plug server 2
	writes_go_on db
	plug server 1
	eventually mapping_is db ready
	verified_writes_succeed
}

# bats test_tags=slow
@test "a stopped daemon on either side costs no path" {
	start_verified_writes db
	for host in server client; do
		"$host" systemctl kill --signal STOP rnbdd
		for _ in 1 2 3; do writes_go_on db; done
		"$host" systemctl kill --signal CONT rnbdd
	done
	verified_writes_succeed
	json_is 'map(.reconnects)' '[0,0]' client path list
}

# bats test_tags=slow
@test "I/O fails when the hold runs out, or with unmap --force" {
	client_sh 'rnbd-tool unmap db; rnbd-tool map server db --hold 2s'
	pull_both server
	run ! client dd if=/dev/rnbd/db of=/dev/null count=1 iflag=direct
	reason_has db 'the hold of 2s ran out'
	plug_both server
	eventually mapping_is db ready
	data_crosses client /dev/rnbd/db server /root/image

	client_sh 'rnbd-tool unmap db; rnbd-tool map server db'
	pull_both server
	in_background reader 'exec dd if=/dev/rnbd/db of=/dev/null count=1 iflag=direct'
	eventually mapping_is db holding
	refused 4 'open in process' client unmap db
	client rnbd-tool unmap --force db --timeout 20s
	run ! finished reader
}

@test "a mapping fails, untouched, if another host wrote while it was cut off" {
	pull_both client
	eventually mapping_is db holding
	server test-drop-sessions
	eventually json_is 'map(.users)' '[[]]' server export list
	server_sh 'rnbd-tool map server db --session local; echo theirs | dd of=/dev/rnbd/db conv=fsync status=none; rnbd-tool unmap db'
	in_background writer 'exec dd if=/dev/zero of=/dev/rnbd/db count=1 oflag=direct'
	plug_both client
	run ! finished writer
	reason_has db 'given to another writer'
	equal "$(server head -n1 /root/image)" theirs

	refused 4 'given to another writer' client remap db
	changes client remap db --force
	data_crosses client /dev/rnbd/db server /root/image
}

@test "a client that crashes in the middle of saving has whole files, and maps again at once" {
	client rnbd-tool map server db --persist
	in_background saves "for ((count = 0; ; count++)); do rnbd-tool session set $session --max-reconnects \$((count + 100)); done"
	eventually client grep 'max_reconnects": 1[1-9]' /etc/rnbd/saved/mapping-db.json
	server dmesg --clear
	crash client
	client_sh 'rnbd-tool config check; rnbd-tool wait db --timeout 1min'
	json_is '.[0].max_reconnects >= 110' true client session list
	contains "$(server dmesg)" 'disconnect for path'
	data_crosses client /dev/rnbd/db server /root/image
}

@test "writes wait through a server's reboot, and for a disk that comes late" {
	start_verified_writes db
	server mv /root/image /root/away
	"$lab" reboot server
	eventually reason_has db 'waiting for the disk'
	server mv /root/away /root/image
	writes_go_on db
	eventually mapping_is db ready
	verified_writes_succeed
}

# bats test_tags=slow
@test "a server's crash fails the mapping that had unflushed writes, and only that" {
	server_sh 'rnbd-tool export add /dev/vdb --name flushed --to client'
	client_sh 'rnbd-tool map server flushed; head -c 1M /dev/urandom | tee /tmp/data | dd of=/dev/rnbd/flushed conv=fsync status=none'
	in_background writer 'exec fio --name lose --filename /dev/rnbd/db --rw randwrite --direct 1 --rate_iops 100 --time_based --runtime 1h'
	writes_go_on db
	writes_go_on db
	crash server

	run ! finished writer
	reason_has db 'may have lost writes'
	client cmp --bytes 1M /tmp/data /dev/rnbd/flushed
	eventually mapping_is flushed ready
	changes client remap db --force
	data_crosses client /dev/rnbd/db server /root/image
}

# bats test_tags=slow
@test "a path that was dead at map time ends an outage, after the server has lost the session" {
	client rnbd-tool unmap db
	unplug client 2
	client rnbd-tool map server db
	start_verified_writes db
	unplug client 1
	eventually mapping_is db holding
	server test-drop-sessions
	plug client 2
	writes_go_on db
	plug client 1
	eventually mapping_is db ready
	verified_writes_succeed
}
