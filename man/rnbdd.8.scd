rnbdd(8)

# NAME

rnbdd - the daemon for block storage over RDMA

# SYNOPSIS

*rnbdd* [*--help*] [*--version*]

*systemctl enable --now rnbdd*

# DESCRIPTION

*rnbdd* drives the kernel's RNBD and RTRS drivers for *rnbd-tool*(8) and for other clients of
*org.rnbd.Manager1*(5). It runs as root, in the foreground, and needs neither systemd, udev nor a bus
daemon. It loads the modules when they are first needed; leave *rnbd_server* to it.

No data passes through it. Stopping, restarting or killing it unmaps nothing and stops no I/O, and the
next one takes over its names and unfinished work. Until then, nothing heals and held I/O stays held. Devices that were mapped by other means are listed,
and left alone.

A second process, *rnbdd-worker*, makes the writes to the driver, which can block and cannot be killed.
It outlives the daemon for as long as such a write does.

While there are exports, *rnbdd-listener* answers other hosts' daemons on RDMA port 934. It uses no TCP
port. Each export has a device-mapper device for each client, numbered from 900000, and a loop device of the
same number if it is a file or read-only. *rnbdd --is-exported* _NAME_ tells the udev rules whether a
block device is a source.

The driver works in the first network namespace only, and so does *rnbdd*.

When it starts, it brings up what *rnbd.json*(5) defines and is missing. SIGHUP is like *rnbd-tool apply*.

# UNITS

*rnbdd.service* pulls in the first two.

*rnbd-boot.service*
	Runs *rnbdd --follow-boot*, which permits logins while a mapping is late, and starts the units that
	needed it when it comes.

*rnbd-shutdown.service*
	Runs *rnbdd --shut-down* after the daemon has stopped and before the network does. That unmounts and
	unmaps, and ends and flushes all exports. Without systemd, call it at that point yourself.

*rnbd-metrics.timer*
	If enabled, writes *rnbd-tool metrics* to _/var/lib/prometheus/node-exporter/rnbd.prom_ every 15 s. Set
	*FILE* in the environment of *rnbd-metrics.service* for another place.

# ACCESS

Anyone may read. On its own socket, only root may change anything. On the system bus, other users may
with the polkit action *org.rnbd.manage*, which by default asks for an administrator's password. Whoever
has it can read and write any disk that a server offers to this host, given access to the device.

A user other than root can hold 128 connections to the socket and 256 unfinished calls.

# LOG

Under systemd it logs to the journal, and otherwise to standard error. Each change of a mapping's state
has the fields *RNBD_MAPPING* and *RNBD_STATE*. Mappings that change alike at one time share an entry, which
has the first field for each:

```
journalctl RNBD_MAPPING=db
```

# FILES

_/dev/rnbd/_
	A link for each mapping.

_/etc/rnbd/_
	See *rnbd.json*(5).

_/var/lib/rnbd/_
	The identity, secrets and last writer of each export that returns at boot, and whether the last shutdown
	was clean. Without these, clients have to map anew.

_/run/rnbd/rnbdd.socket_
	D-Bus without a bus daemon.

_/run/rnbd/namespaces/_
	The folder of each client's session, which is all that the driver lets it open.

_/run/rnbd/state/_, _/run/rnbd/names/_
	What the next daemon and udev need to know. Their format is private.

# SEE ALSO

*rnbd-tool*(8), *rnbd.json*(5), *org.rnbd.Manager1*(5)
