rnbd-tool(8)

# NAME

rnbd-tool - block storage over RDMA

# SYNOPSIS

*rnbd-tool* _COMMAND_ [_ARGUMENT_...] [_OPTION_...]

# DESCRIPTION

*rnbd-tool* attaches a server's disks to this host with the kernel's RNBD driver. It asks *rnbdd*(8) to
do the work. Anyone may read; a change needs root, or the polkit action *org.rnbd.manage*.

A *mapping* is a remote disk attached as _/dev/rnbd/NAME_. A *session* is the connection from a client
to a server; mappings to one server share one. A *path* is one pair of addresses in a session.

Asking for what already holds succeeds and changes nothing. A command that names several things goes
on past one that fails. Ctrl-C cancels what is not done yet, and a second one leaves at once.

# ARGUMENTS

_DEVICE_
	A mapping's name, _/dev/rnbd/NAME_, _rnbdN_ or _/dev/rnbdN_.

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
	Attach each _REMOTE_, the path of a block device on the server, and print its _/dev/rnbd/NAME_ once
	it can be opened. With udev, partitions appear as _NAME-partN_, and file systems under
	_/dev/disk_.

	Each address of _SERVER_ that an RDMA device reaches gives a path. The driver cannot mix IPv4 and
	IPv6 in a session, so a name with both gets the kind of which most answer. A path that does not answer is
	shown as down, and added when it does. A name that is in use with other settings is a conflict.

	A disk that was mapped by other means is listed as not managed, under the kernel's name, and left
	alone unless it is named. A *map* that asks for the same adopts it.

	*--name* _NAME_
		Default: the last part of _REMOTE_.

	*--path* _PATH_
		Use this path, rather than those of _SERVER_. Repeatable.

	*--session* _SESSION_
		Default: _HOST_@_SERVER_, with *.*, *:* and */* turned into *-*.

	*--access* *rw*|*ro*|*migration*
		A server admits one *rw* writer (the default), and a second only with *migration*.

	*--policy* *min-inflight*|*round-robin*|*min-latency*
		How the session spreads I/O over its paths. Default: *min-inflight*.

	*--port* _N_
		The server's RDMA port. Default: 1234.

	*--poll-queues* _N_
		Add queues for polled I/O, at most one for each processor. Such a device gets a session of its
		own, _HOST_@_SERVER_-_NAME_, to which the driver cannot add a path later.

*unmap* _DEVICE_... | *--all*
	Detach. A device that is mounted, held by another device or open in a process is refused, unless
	*--force*, which fails its outstanding I/O. One that is not mapped is no error.

*list*
	List the mappings. Under the table, standard error says why any is not ready.

*show* _DEVICE_
	Show one mapping and its paths.

*resize* _DEVICE_ [_SIZE_]
	Follow a disk whose size changed on the server. A size past the disk's end is refused, and
	shrinking needs *--force*. A server that runs only the kernel module cannot tell the size, so give
	it.

*remap* _DEVICE_
	Have the server open the device again, after it came back without that disk. It opens whatever now
	has the remote path.

*wait* _DEVICE_
	Wait until the mapping is ready or degraded. With *--timeout*, it need not exist yet.

A mapping is in one of these states:

[[ *connecting*
:[ being attached
|  *ready*
:  works on all its paths
|  *degraded*
:  works, but a path is down
|  *failed*
:  I/O fails: no path is up, or the server has not reopened it
|  *unmapped*
:  not attached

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

Removing or cutting the last path that answers fails all I/O, and so needs *--force*.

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

Only *map* has *device*. An _ERROR_ has a *code* from the table below, a *message* and a *remedy*.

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

A mapping's name has at most 100 bytes: letters, digits and *#+-.:=@\_*, which is what udev allows. It
does not start with a dot or a dash, and does not look like _rnbdN_ or like another mapping's partition.

A remote path or a session name has at most 254 bytes; a session name has no *.* or */*. A session has
at most 32 paths, and a command names at most 16384 devices.

# ENVIRONMENT

*NO_COLOR*
	If not empty, a terminal gets no colour.

# SEE ALSO

*rnbdd*(8), *org.rnbd.Manager1*(5), *rdma*(8)
