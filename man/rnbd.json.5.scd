rnbd.json(5)

# NAME

rnbd.json - mappings, exports and links that return at boot

# SYNOPSIS

_/etc/rnbd/\*.json_++
_/etc/rnbd/saved/\*.json_

# DESCRIPTION

The files in _/etc/rnbd_ are the administrator's, and are never rewritten. Those in _saved_, one for each
item, are written by *rnbd-tool export add* and by *--persist*. *rnbdd*(8) reads both when it
starts, and on *rnbd-tool apply* or *systemctl reload rnbdd*.

```
{
  "version": 1,
  "mappings": [
    { "name": "db", "server": "storage1", "remote": "db", "hold": "10min" },
  ],
  "exports": [
    // A link under /dev/disk/by-id says best which disk is meant.
    { "name": "logs", "source": "/dev/disk/by-id/wwn-0x5000c500a1b2c3d4",
      "clients": ["app1"], "access": "ro" },
  ]
}
```

A file is one JSON object in UTF-8. It may have comments (*//*, */\* \*/* or *#*), trailing commas, any line
ends and a byte order mark. Each of its keys may be left out. A *version* above 1 is refused.

# MAPPINGS

*server* and *remote* are required. The keys mean what the arguments and options of *rnbd-tool map* and
*rnbd-tool session set* do.

[[ *Key*
:[ *Value*
|  name, server, remote, session, access, policy, transport
:  a string
|  paths
:  a list of strings
|  hold
:  a duration, or seconds
|  port, poll_queues, max_reconnects
:  a number
|  tuned
:  true, for what *rnbd-tool tune* does

Mappings that share a session share its *paths*, *policy* and *max_reconnects*, so one may state them for
all. Two of the administrator's that disagree are an error; a saved one gives way.

# EXPORTS

*source* and *clients* are required. The keys mean what those of *rnbd-tool export add* do.

[[ *Key*
:[ *Value*
|  name, source, access, transport
:  a string
|  clients
:  a list of strings
|  bare
:  true or false
|  identity
:  a string, as in *rnbd-tool export list -o name,identity*

An export stays bound to the disk or file that its *source* first led to, across reboots. With *identity*,
which saved files have, it is bound to that one whatever *source* says. To replace the disk, run
*rnbd-tool export remove*, and then *apply* or *export add*.

# LINKS

Each entry of *links* needs *netdev*. The keys mean what those of *rnbd-tool fabric setup* do.

[[ *Key*
:[ *Value*
|  netdev, address
:  a string
|  soft, soft_iwarp
:  true or false
|  mtu, vlan, priority, tos, roce_version
:  a number

Links are set up before all else: by *apply*, and once in each boot, when the link and its RDMA device are
there. An entry is applied even if a network manager has the link, which may undo it later. Removing one
undoes nothing. A link and its VLANs share a port, so entries that disagree about that are an error.

# SERVER

*server* is an object with the parameters that *rnbdd* loads the server's driver with. One of the host's own
files may have it. *rnbd-tool fabric check* tells if the driver runs with others.

[[ *Key*
:[ *Value*
:[ *Default*
|  queue_depth
:  requests of a session, from 2
:  512
|  chunk_size
:  the largest request: a power of two from 8K to 4M
:  128K
|  port
:  the RDMA port
:  1234

Each session takes their product in memory, which can be at most 256M.

# ERRORS

An error costs the item that has it, or the file if that cannot be parsed. An empty file is an error, as it
may have been cut off. A name that is defined twice is an error, and is applied only if both say the same.

While any file has an error, nothing is pruned. A saved file that has one is neither overwritten nor removed.

A file has at most 16 MiB, and at most 16384 mappings and as many exports.

# SEE ALSO

*rnbd-tool*(8), *rnbdd*(8)
