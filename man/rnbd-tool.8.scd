rnbd-tool(8)

# NAME

rnbd-tool - block storage over RDMA

# SYNOPSIS

*rnbd-tool* _COMMAND_ [_ARGUMENT_...] [_OPTION_...]

# DESCRIPTION

*rnbd-tool* offers disks to other hosts, and attaches theirs, with the kernel's RNBD driver. It asks
*rnbdd*(8) to do the work. Anyone may read; a change needs root, or the polkit action *org.rnbd.manage*.

An *export* is a disk or file that a server offers, under a name, to named clients. A *namespace* is all
that one client can see there. A *mapping* is an export attached as _/dev/rnbd/NAME_. A *session* is the connection from a client
to a server; mappings to one server share one. A *path* is one pair of addresses in a session.

Asking for what already holds succeeds and changes nothing. A command that names several things goes
on past one that fails. Ctrl-C cancels what is not done yet, and a second one leaves at once.

# ARGUMENTS

_DEVICE_
	A mapping's name, _/dev/rnbd/NAME_, _rnbdN_, _/dev/rnbdN_, or its hold's _/dev/dm-N_.

_SERVER_
	A host name, an IPv4 or IPv6 address (link-local with _%LINK_), or the kernel's *ip:* or *gid:* form.

_PATH_
	\[_SOURCE_@]_DESTINATION_, each like _SERVER_. The source is the client's address, also on a server.

_SIZE_
	Bytes, or *K*, *M*, *G* or *T* for powers of 1024.

_DURATION_
	Seconds, or *ms*, *s*, *min* or *h*, as in _1min30s_; or *infinity*.

# MAPPINGS

*map* _SERVER_ _REMOTE_...
	Attach each _REMOTE_, and print its _/dev/rnbd/NAME_ once it can be opened. _REMOTE_ is an export's
	name or, on a server that runs only the kernel module, a block device's path. With udev, partitions appear as _NAME-partN_, and file systems under
	_/dev/disk_.

	Each address of _SERVER_ that an RDMA device reaches gives a path, and so does each further link
	that the server's *rnbdd* tells of. The driver cannot mix IPv4 and
	IPv6 in a session, so a name with both gets the kind of which most answer. A path that does not answer is
	shown as down, and added when it does. A name that is in use with other settings is a conflict.

	A disk that was mapped by other means is listed as not managed, under the kernel's name, and left
	alone unless it is named. A *map* that asks for the same adopts it, with a hold of 0.

	*--name* _NAME_
		Default: the last part of _REMOTE_.

	*--path* _PATH_
		Use this path, rather than those of _SERVER_. Repeatable.

	*--session* _SESSION_
		Default: what the server's *rnbdd* assigns, or else _HOST_@_SERVER_, with *.*, *:* and */* turned into *-*.

	*--access* *rw*|*ro*|*migration*
		A server admits one *rw* writer, and a second only with *migration*. Default: *rw*, or *ro*
		where that is all the export allows.

	*--policy* *min-inflight*|*round-robin*|*min-latency*
		How the session spreads I/O over its paths. Default: *min-inflight*.

	*--hold* _DURATION_
		While no path is up, keep I/O waiting for this long. Default: _10min_. With _0_ it fails at once, and
		_/dev/rnbd/NAME_ is the driver's own device rather than a device-mapper device on top of it.

	*--persist*
		Save it once it is attached, so that it returns at boot. Later changes to its session's paths and
		settings are saved too.

	*--port* _N_
		The server's RDMA port. Default: what its *rnbdd* tells, or else 1234.

	*--poll-queues* _N_
		Add queues for polled I/O, at most one for each processor. Such a device gets a session of its
		own, _HOST_@_SERVER_-_NAME_, to which the driver cannot add a path later. It has no hold.

*unmap* _DEVICE_... | *--all*
	Detach. A device that is mounted, held by another device or open in a process is refused, unless
	*--force*, which fails its outstanding I/O. One that is not mapped is no error. One that is saved stays
	listed, and returns at boot, unless *--forget*.

*list*
	List the mappings. Under the table, standard error says why any is not ready.

*show* _DEVICE_
	Show one mapping and its paths.

*resize* _DEVICE_ [_SIZE_]
	Follow a disk whose size changed on the server. An export that grows does so on its clients by itself. A size past the disk's end is refused, and
	shrinking needs *--force*. A server that runs only the kernel module cannot tell the size, so give
	it.

*remap* _DEVICE_
	Check a failed mapping once more, and have the server reopen it. *--force* accepts another disk, another
	writer's changes, or lost writes. With a hold of 0, a server that runs only the kernel module opens
	whatever now has the remote path.

*wait* _DEVICE_
	Wait until the mapping is ready or degraded. With *--timeout*, it need not exist yet.

*discover* _SERVER_
	List the exports that this host may map, and the server's addresses that it would use.

A mapping is in one of these states:

[[ *connecting*
:[ being attached, or waiting for its server
|  *ready*
:  works on all its paths
|  *degraded*
:  works, but a path is down
|  *holding*
:  I/O waits for a path, or for the disk to be confirmed
|  *failed*
:  I/O fails: the hold is over, or going on would not be safe
|  *unmapped*
:  saved, but not attached

# EXPORTS

*export add* _SOURCE_ *--to* _CLIENT_[,_CLIENT_]
	Offer a block device or a file. A _CLIENT_ is a host name, an address, or a subnet such as
	_192.0.2.0/24_. Run it again to add clients. A source that is in use on this host is refused for
	writing, and one that is exported for writing cannot be mounted here.

	The export is bound to the source's identity: its WWID, serial number or UUID, or a file's inode and
	time of birth. It follows a disk that changes its name, and is *waiting* while the disk is missing.
	After a reboot, a disk that has none of these is known only by a link that named it, or by its slot if it
	is virtual.

	*--name* _NAME_
		Default: the last part of _SOURCE_.

	*--access* *rw*|*ro*|*migration*
		The most that its clients get. They take turns with *rw*, the default.

	*--transient*
		Do not save it. Otherwise it returns at boot, until it is removed.

	*--bare*
		Its clients need no *rnbdd*. For each, print the shell command that maps it, which holds a
		secret. Such clients cannot take turns, so only one may write, or two with *migration*.

*export remove* _EXPORT_ [*--from* _CLIENT_[,_CLIENT_]]
	Take it away from all clients, or from those named. If one has it open, that is refused, unless
	*--force*, which fences the client: no write lands after the command returns, and its device fails for
	good.

*export rotate* _EXPORT_ [*--from* _CLIENT_[,_CLIENT_]]
	Replace the secret paths by which clients open it. A client that has it open is refused or fenced, as
	by *export remove*.

*export list*
	List the exports, their clients, and who has each open.

*namespace list*
	List the clients, the addresses that they are known by, and their exports. A name that has no address
	here lets nobody in.

# CONFIGURATION

*rnbd.json*(5) describes the files. With no _FILE_, these read the host's own; *-* is standard input. A
command that has made its change but cannot save it says so, and fails; run it again.

*apply* [_FILE_...]
	Make the host match the files, and print what was changed. Paths, session settings, the length of a hold
	and clients change in place. Any other difference replaces the item, unless it is in use. What comes from
	the host's own files keeps waiting if its server or disk is away; what comes from another is not saved.

	*--dry-run*
		Print what would change, and change nothing.

	*--prune*
		Also unmap, remove and forget what is not listed, unless it is in use or was mapped by other means.

*config check* [_FILE_...]
	Report errors in the files. It needs neither root nor *rnbdd*.

*config dump*
	Print what runs, and the links that the files set up, as such a file. Applying it adopts the disks that were mapped by other means.

# SESSIONS AND PATHS

These also work on a server, except for *set*, *add*, *remove* and *reconnect*. On a host that has a
session in both roles, *--role* *client*|*server* chooses; the default is the client's.

*session list*, *session show* _SESSION_
	List the sessions, or show one with its paths.

*session set* _SESSION_
	Change its *--policy*, or *--max-reconnects* _N_: how often the driver retries a lost path, from 0 to
	9999, or -1 for no limit.

*session reset-stats* _SESSION_
	Set the counters of its paths to zero.

*path list* [_SESSION_]
	List paths, with their traffic.

*path add* _SESSION_ _PATH_, *path remove* _SESSION_ _PATH_
	Add a path, which must answer, or remove one.

*path disconnect* _SESSION_ _PATH_, *session disconnect* _SESSION_
	Cut one path, or all. On a client they stay down until they are reconnected. After a cut on the
	server, the client connects again by itself.

*path reconnect* _SESSION_ _PATH_, *session reconnect* _SESSION_
	Connect what is down now, rather than at the driver's next try. With *--force*, connected paths are
	cut first, which is the cure when a restarted server no longer knows the session.

Removing or cutting the last path that answers stops all I/O, and so needs *--force*.

# FABRIC

*fabric list*
	List each port of this host's RDMA devices, with its link, addresses and GIDs.

*fabric check* [_SERVER_]
	Check this host, and its paths to _SERVER_ or else to the servers that it uses. Each finding has its
	cause and, if a command can mend it, that command. The exit status is 1 if any is an error.

*fabric ping* _SERVER_
	For each path to the *rnbdd* on _SERVER_, which must have an export, measure round trips of a small
	message and of 4 KiB, and a second of RDMA reads. The exit status is 5 if a path fails.

*fabric setup* _NETDEV_
	Switch the link on, set what is asked, and read it back. If one setting fails, all are set back. What
	systemd-networkd or NetworkManager would undo is refused, unless *--force*. It takes *--dry-run*.

	*--soft*, *--soft-iwarp*
		Add Soft-RoCE or soft iWARP, unless the link has that protocol.

	*--mtu* _N_
		4200 allows the largest RDMA packets. With *--vlan*, the link beneath is raised but never lowered.

	*--vlan* _N_
		Make _NETDEV_._N_, to which the address and the priority then apply.

	*--address* _ADDRESS_/_PREFIX_
		Add this address.

	*--priority* _N_
		From 0 to 7. Map all of the VLAN's traffic to it, turn PFC on for it if the adapter can, and give RoCE
		the type of service 32 × _N_ + 10.

	*--tos* _N_, *--roce-version* *1*|*2*
		For the port's new connections. The version can be only one that the adapter has.

	*--persist*, *--forget*
		Add this to what is saved for the link or VLAN, and set at boot; or remove all that, and change
		nothing else.

*tune* [_DEVICE_]
	Give the mapping, or all, the queue settings of a fast disk: no scheduler, no merging, no entropy, and
	completion on the processor that asked. Spread an adapter's interrupts if all go to one processor, unless
	irqbalance runs. A mapping stays tuned until it is unmapped and forgotten. It takes *--dry-run*.

# WATCHING

*bench* _DEVICE_
	Run *fio*(1) for latency, IOPS, bandwidth and a mix of block sizes, and show each path's share.

	*--runtime* _DURATION_
		Of each test. Default: _5s_.

	*--write*
		Also write, to the first 256 MiB. That is refused if the device is mounted or part of another, and
		if they hold data unless *--force*.

*top*
	Show the load of mappings, exports and paths until *q* is pressed, every *--interval* _DURATION_. With
	*--json* or without a terminal, print one interval.

*monitor*
	Print a line when a mapping, session, path, export or namespace comes, changes or goes. It outlasts a
	restart of *rnbdd*.

*metrics*
	Print states and counters in Prometheus's text format. *--file* _FILE_ replaces that file instead, also
	when *rnbdd* does not answer.

# COMMON OPTIONS

*-o*, *--output* _COLUMNS_
	The columns of a list, separated by commas; *+*_COLUMNS_ adds to the usual ones. The command's
	*--help* names them all. With *--json*, it chooses the keys.

*-n*, *--no-headings*
	Leave out a list's headings.

*-j*, *--json*
	Print JSON. See below.

*--timeout* _DURATION_
	Give up on a change after this long. Default: when nothing has finished for 2 minutes; for *wait*,
	never. A *map* that is given up leaves nothing behind. Another write that the driver has already
	taken may still complete.

*-h*, *--help*, *--version*
	Show help, with examples, or the version.

# JSON

With *--json*, standard output is exactly one JSON value. Keys are always present, and *null* where the
value is unknown. Sizes are bytes. Later versions may add keys.

A list is an array of objects whose keys are its columns, and *show* is one such object. If either
fails, it prints *{"error":* _ERROR_*}*.

A change is an array with an object for each thing named, also when it is one or the whole command
failed:

```
[{"name": "db", "changed": true, "error": null, "device": "/dev/rnbd/db"}]
```

Only *map* has *device*, and only *apply* has *action*, which says what was done. *config check* has an object
for each error. *export add* and *export rotate* have *client_commands*, which is *null* without
*--bare*. An _ERROR_ has a *code* from the table below, a *message* and a *remedy*.

The verbs under FABRIC and WATCHING print lists. That of *metrics* has the keys *name*, *type*, *help*,
*labels* and *value*. *monitor* alone prints many values, an object a line, with *time*, *event* (added,
changed or removed), *kind*, *name*, *session*, *state*, *reason* and *changes*.

# EXIT STATUS

If several things fail, the first decides. After Ctrl-C, the command ends by SIGINT.

[[ *Status*
:[ *Codes*
:[ *Meaning*
|  0
:  -
:  done
|  1
:  failed, unsupported, cancelled
:  any other failure
|  2
:  invalid
:  bad usage or bad input
|  3
:  not_found
:  not found
|  4
:  in_use, conflict, unsafe
:  refused
|  5
:  unreachable, timed_out
:  the server or *rnbdd* does not answer
|  6
:  not_permitted
:  not permitted

# LIMITS

Names, remote paths and session names are UTF-8, without white space, control characters or "..".

The name of a mapping or an export has at most 100 bytes: letters, digits and *#+-.:=@\_*, which is what udev allows. It
does not start with a dot or a dash, and does not look like _rnbdN_ or like another mapping's partition.

A remote path or a session name has at most 254 bytes; a session name has no *.* or */*. A session has
at most 32 paths, and a command names at most 16384 devices. An export has at most 1024 clients, and its
source's path at most 1023 bytes.

# ENVIRONMENT

*NO_COLOR*
	If not empty, a terminal gets no colour.

# SEE ALSO

*rnbdd*(8), *rnbd.json*(5), *org.rnbd.Manager1*(5), *rdma*(8)
