/* Network links, by rtnetlink. Those that change one return a negative errno on failure. */
#pragma once

#include <net/if.h>

#include "model/address.h"

constexpr int PRIORITIES = 8;

typedef struct Netdev {
	char name[IFNAMSIZ];
	unsigned index;
	unsigned mtu;
	bool up, ethernet;
	unsigned lower;        /* The link that it is made on, as a VLAN or an InfiniBand partition is. */
	unsigned master;       /* The bond or bridge that it is part of. */
	unsigned parent, vlan; /* 0 unless it is a VLAN. */
	uint8_t egress[PRIORITIES]; /* The VLAN's priority for each of the kernel's. */
	EndpointList addresses;     /* But for link-local ones. */
} Netdev;

typedef struct Netdevs {
	Netdev *items;
	size_t count;
} Netdevs;

#define NETDEV_FOREACH(netdev, netdevs)                                                                      \
	for (const Netdev *(netdev) = (netdevs)->items; (netdev) < (netdevs)->items + (netdevs)->count;      \
	     (netdev)++)

void netdevs_read(Netdevs *netdevs); /* Replaces what it had. */
void netdevs_clear(Netdevs *netdevs);
const Netdev *netdevs_find(const Netdevs *netdevs, unsigned index);

/* The link by which packets to DESTINATION leave; 0 if there is no route. */
unsigned netdev_of_route(const Address *destination);
/* The service that configures the link, or nullptr. */
const char *netdev_manager(unsigned index);

int netdev_set_up(unsigned index, bool up);
int netdev_set_mtu(unsigned index, unsigned mtu);
int netdev_set_address(unsigned index, const Subnet *address, bool present);

int vlan_add(unsigned parent, unsigned vlan, const char *name);
int vlan_remove(unsigned index);
int vlan_set_egress(unsigned index, const uint8_t egress[static PRIORITIES]);

/* Priority flow control, with a bit for each priority. -EOPNOTSUPP if the adapter has none. */
int pfc_read(const char *name);
int pfc_write(const char *name, uint8_t priorities);
