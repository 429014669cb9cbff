org.rnbd.Manager1(5)

# NAME

org.rnbd.Manager1 - the D-Bus interface of rnbdd

# DESCRIPTION

*rnbdd*(8) is *org.rnbd.Manager1* on the system bus, and serves the same objects at
*unix:path=/run/rnbd/rnbdd.socket*. There, any *AddMatch* call turns on all signals.

```
busctl call org.rnbd.Manager1 /org/rnbd/Manager1 org.rnbd.Manager1 \\
    Map 'sasa{sv}' storage1 1 /dev/sdb 1 name s db
busctl call org.rnbd.Manager1 /org/rnbd/Manager1 org.rnbd.Manager1 ListMappings
busctl call org.rnbd.Manager1 /org/rnbd/Manager1 org.rnbd.Manager1 \\
    Unmap 'asa{sv}' 1 db 0
```

# CHANGES

These methods of _/org/rnbd/Manager1_ do what the commands of *rnbd-tool*(8) do. The last argument of
each is *a{sv}* _options_, with the keys shown and *timeout*. Values are as on the command line; a
number may also be an integer, _paths_ and _clients_ are *as*, and an option that takes no value is *b*.

[[ *Method*
:[ *Options*
|  Map(s server, as remotes)
:  name paths session access policy hold port poll_queues persist
|  Unmap(as devices)
:  all force forget
|  Resize(s device, t size)
:  force
|  Remap(s device)
:  force
|  Wait(s device)
:  -
|  AddExport(s source)
:  name clients access bare transient
|  RemoveExport(s export)
:  clients force
|  RotateExport(s export)
:  clients force
|  Discover(s server)
:  -
|  Apply(a(say) files)
:  dry_run prune
|  SetSession(s session)
:  policy max_reconnects
|  ResetStats(s session)
:  role
|  ReconnectSession(s session)
:  force
|  DisconnectSession(s session)
:  force role
|  AddPath(s session, s path)
:  -
|  RemovePath(s session, s path)
:  force
|  ReconnectPath(s session, s path)
:  force
|  DisconnectPath(s session, s path)
:  force role
|  ListFabric()
:  -
|  CheckFabric(s server)
:  -
|  Ping(s server)
:  -
|  SetUpLink(s netdev)
:  soft soft_iwarp mtu vlan address priority tos roce_version persist forget dry_run force
|  Tune(s device)
:  dry_run

*Map*, *Unmap* and *Apply* return *a(sbsss)*: for each item its name, whether it changed, its device or what
was done, and the name and text of its error. The last three may be empty. The call itself fails only if the
request as a whole is bad. *Discover* and the last five return *s*, the JSON of their command. The others fail, or return
*sbs*: the name, whether it changed, and a notice or, from *AddExport* and *RotateExport*, the commands for
clients without rnbdd.

A _size_ of 0 leaves the size to the server. Each of _files_ is a name and its content; with none, the host's
own are read. The argument of *CheckFabric* and *Tune* may be empty.

A method returns when its work is done, so allow a long time-out. Meanwhile it is a Job object. It is
cancelled if the caller disconnects, unless the call expects no reply.

*Cancel*()
	Cancel the caller's own calls. Each still returns, and says what was done.

# LISTS

*ListMappings*(), *ListSessions*(), *ListPaths*(), *ListExports*(), *ListNamespaces*() → *aa{sv}*
	All objects, with the keys of *rnbd-tool*'s JSON. An unknown value is left out.

*DescribeMappings*(as devices), *DescribeSessions*(as sessions), *DescribePaths*(as sessions), *DescribeExports*(as names), *DescribeNamespaces*(as clients) → *s*
	That JSON itself, for those named, or for all if none is.

*DescribeLoads*(as names) → *s*
	JSON with an object for each mapping, and each client of an export: *name*, *role*, *client*, *state*, and the
	kernel's counters
	*reads*, *read_bytes*, *read_ms*, *writes*, *write_bytes*, *write_ms* and *inflight*.

*DumpConfig*() → *s*
	The output of *rnbd-tool config dump*.

The property *Waiting* (*u*) counts the saved mappings that have yet to be attached.

# OBJECTS

_/org/rnbd/Manager1_ is an *org.freedesktop.DBus.ObjectManager* of these. Names in paths are escaped as
by *sd_bus_path_encode*(3).

[[ *Path*
:[ *Interface*
|  mapping/_NAME_
:  org.rnbd.Manager1.Mapping
|  session/_ROLE_/_NAME_
:  org.rnbd.Manager1.Session
|  path/_NUMBER_
:  org.rnbd.Manager1.Path
|  export/_NAME_
:  org.rnbd.Manager1.Export
|  namespace/_CLIENT_
:  org.rnbd.Manager1.Namespace
|  job/_NUMBER_
:  org.rnbd.Manager1.Job

Properties are the JSON keys in CamelCase, such as *PathsUp*. Unknown text is empty, and an unknown
number has all bits set. Changes are signalled within a second, and before the call that made them
returns to a caller that gets signals. What a batch changes is signalled when each item is done. Counters, a session's devices, an
export's users, and a namespace's exports and sessions are not signalled; read them when needed.

A Job has the properties *Verb*, *Done*, *Total* and *Activity*, and the method *Cancel*(). It sends its
caller the signal *Progress*(t done, t total, s activity).

# ERRORS

The text of an error is its cause and, on a second line, the remedy. Its name is *org.rnbd.Error.* and
one of:

[[ Invalid
:[ a bad argument or option
|  NotFound
:  no such mapping, export, session, path, host or remote device
|  InUse
:  the device is in use, or has another writer
|  Conflict
:  it exists with other settings
|  Unsafe
:  it could lose data; see _force_
|  Unreachable
:  the server does not answer
|  TimedOut
:  the _timeout_ passed
|  Cancelled
:  the job was cancelled
|  NotPermitted
:  the caller may not, or the disk is read-only
|  Unsupported
:  the driver or an RDMA device is missing
|  Failed
:  anything else

# SEE ALSO

*rnbdd*(8), *rnbd-tool*(8), *busctl*(1)
