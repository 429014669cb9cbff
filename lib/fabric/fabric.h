/* This host's RDMA ports and network links, and how they belong together. */
#pragma once

#include "base/json.h"
#include "kernel/netdev.h"
#include "kernel/ports.h"

typedef struct Fabric {
	Ports ports;
	Netdevs netdevs;
} Fabric;

#define AUTO_FABRIC CLEANUP(fabric_clear)

void fabric_read(Fabric *fabric); /* Replaces what it had. */
void fabric_clear(Fabric *fabric);

/* Also of a VLAN or a bond. NETDEV may be nullptr. */
const Port *fabric_port_of(const Fabric *fabric, const Netdev *netdev);
const Netdev *fabric_netdev_named(const Fabric *fabric, const char *name);
const Netdev *fabric_netdev_with(const Fabric *fabric, const Address *address);
void fabric_list_addresses(const Fabric *fabric, const Port *port, TextList *addresses);

/* The sysfs folder of the hardware behind the port. */
int fabric_open_adapter(const Fabric *fabric, const Port *port);

/* What the two ends of a path should agree on, at the end that has ADDRESS. nullptr if no port serves that.
 */
json_object *fabric_describe_end(const Fabric *fabric, const Address *address);
