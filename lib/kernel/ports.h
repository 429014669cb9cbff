/* The ports of this host's RDMA devices. Those that change one return a negative errno on failure. */
#pragma once

#include "base/text.h"

constexpr int DEVICE_NAME_SIZE = 64;

typedef enum LinkLayer {
	LAYER_INFINIBAND,
	LAYER_ROCE,
	LAYER_IWARP,
} LinkLayer;

typedef struct Port {
	char device[DEVICE_NAME_SIZE];
	unsigned device_index, number;
	LinkLayer layer;
	bool active;
	bool awaits_manager;   /* InfiniBand's link is up, and no subnet manager has given it an address. */
	unsigned netdev;       /* 0 if it has none. */
	int roce_version, tos; /* Of new connections; -1 if unknown. */
} Port;

typedef struct Ports {
	Port *items;
	size_t count;
} Ports;

#define PORT_FOREACH(port, ports)                                                                            \
	for (const Port *(port) = (ports)->items; (port) < (ports)->items + (ports)->count; (port)++)

void ports_read(Ports *ports); /* Replaces what it had. */
void ports_clear(Ports *ports);

/* Its folder in sysfs. */
int port_open_directory(const Port *port);
/* These open the device. The MTU is -1 if that fails. */
int port_read_mtu(const Port *port);
void port_list_gids(const Port *port, TextList *gids);
/* Whether the queue pair by which it makes connections has failed. */
bool port_is_deaf(const Port *port);

int port_set_roce_version(const Port *port, int version);
int port_set_tos(const Port *port, int tos);

/* DRIVER is rxe or siw. */
int soft_device_add(const char *driver, const char *netdev);
int soft_device_remove(const Port *port);
