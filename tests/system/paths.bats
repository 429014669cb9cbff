#!/usr/bin/env bats
# shellcheck disable=SC2154
load helpers

setup_file() { use_bare_server; }

# bats test_tags=slow
@test "verified writes run through a pulled cable" {
	client rnbd-tool map server /dev/vdb --name db --policy round-robin
	start_verified_writes db
	unplug client 1
	eventually mapping_is db degraded
	writes_go_on db
	verified_writes_succeed
	contains "$(client rnbd-tool list 2>&1)" "path $path1 is down"
}

@test "a path that is dead at map time is skipped, shown as down, and added when it returns" {
	unplug server 2
	client timeout 15 rnbd-tool map server /dev/vdb --name db
	json_is '[.state, .paths_up, .paths_total]' '["degraded",1,2]' client show db
	paths_are connected disconnected
	db_works

	plug server 2
	eventually mapping_is db ready
}

# bats test_tags=slow
@test "paths are added, cut, reconnected and removed under verified writes" {
	client rnbd-tool map server /dev/vdb --name db --path 192.0.2.2
	start_verified_writes db
	changes client path add "$session" 198.51.100.2
	changes_nothing client path add "$session" "$path2"
	refused 5 'does not answer' client path add "$session" 192.0.2.77
	paths_are connected connected

	changes client path disconnect "$session" "$path1"
	changes_nothing client path disconnect "$session" 192.0.2.2
	paths_are disconnected connected
	writes_go_on db
	changes client path reconnect "$session" "$path1"
	changes_nothing client path reconnect "$session" "$path1"

	changes client path remove "$session" "$path2"
	changes_nothing client path remove "$session" "$path2"
	json_is 'map(.destination)' '["192.0.2.2"]' client path list "$session"
	writes_go_on db
	verified_writes_succeed
}

@test "the last path is not cut without --force, even if a dead one reads connected" {
	client rnbd-tool map server /dev/vdb --name db
	refused 4 'last path' client session disconnect "$session"
	unplug server 2
	refused 4 'last path' client path remove "$session" "$path1"
	refused 4 'last path' server path disconnect "$session" "$path1"
	plug server 2
	eventually client rnbd-tool path disconnect "$session" "$path2"
	refused 4 'last path' client path disconnect "$session" "$path1"
	db_works

	changes client path disconnect "$session" "$path1" --force
	mapping_is db holding
	changes client session reconnect "$session"
	mapping_is db ready
	db_works
}

@test "session set reaches the driver, and reset-stats clears the counters" {
	client rnbd-tool map server /dev/vdb --name db
	changes client session set "$session" --policy min-latency --max-reconnects 7
	changes_nothing client session set "$session" --policy min-latency
	contains "$(client cat /sys/class/rtrs-client/"$session"/{mpath_policy,max_reconnect_attempts} | xargs)" 'min-latency (ML: 2) 7'
	changes client session set "$session" --max-reconnects -1
	refused 3 "Did you mean '$session'" client session set client@sever --policy round-robin

	db_works
	json_is 'map(.write_bytes) | add >= 1048576' true client path list
	changes client session reset-stats "$session"
	json_is 'map(.write_bytes) | add' 0 client path list
}

@test "a server lists its clients' sessions and paths, and can cut one" {
	client rnbd-tool map server /dev/vdb --name db
	db_works
	json_is 'map([.name, .role, .paths_up, .devices, .device_names])' '[["client@server","server",2,1,["vdb"]]]' \
		server session list
	json_is 'map([.source, .destination, .hca]) | sort' \
		'[["192.0.2.1","192.0.2.2","rxe0"],["198.51.100.1","198.51.100.2","rxe1"]]' server path list
	json_is 'map(.write_bytes) | add >= 1048576' true server path list
	changes server session reset-stats "$session"
	json_is 'map(.write_bytes) | add' 0 server path list

	refused 2 'only the client' server path add "$session" 192.0.2.9
	changes server path disconnect "$session" "$path1"
	eventually json_is 'map([.state, .reconnects])' '[["connected",1],["connected",0]]' client path list
	db_works
	refused 4 'last path' server session disconnect "$session"
}
