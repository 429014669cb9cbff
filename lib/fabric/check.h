/* What the files of 'fabric check' share. */
#pragma once

#include "fabric/fabric.h"

typedef enum Severity {
	SEVERITY_OK,
	SEVERITY_WARNING,
	SEVERITY_ERROR,
} Severity;

/* One path to a server, and what was found out about it. */
typedef struct Route {
	const char *server;
	AddressPair pair;
	Error silence;      /* Unless it answers. */
	json_object *other; /* The far end's settings; nullptr if it does not tell. */
} Route;

typedef struct Inspection {
	Fabric fabric;
	json_object *request;
	Route *routes;
	size_t route_count;

	const char *check; /* That runs. */
	json_object *rows;
} Inspection;

#define ROUTE_FOREACH(route, inspection)                                                                     \
	for (const Route *(route) = (inspection)->routes;                                                    \
	     (route) < (inspection)->routes + (inspection)->route_count; (route)++)

/* Takes over FIX, a shell command, which is nullptr if none can help. */
[[gnu::format(printf, 4, 5)]]
void report(Inspection *inspection, Severity severity, char *fix, const char *format, ...);
/* The command that sets up NETDEV, which may be a VLAN, with further options. */
[[gnu::format(printf, 3, 4)]]
char *setup_command(const Fabric *fabric, const Netdev *netdev, const char *format, ...);

/* check-ports.c */
void check_device(Inspection *inspection);
void check_port(Inspection *inspection);
void check_connections(Inspection *inspection);
void check_subnet_manager(Inspection *inspection);
void check_address(Inspection *inspection);
void check_arp(Inspection *inspection);
void check_priority(Inspection *inspection);
void check_counters(Inspection *inspection);
void check_interrupts(Inspection *inspection);
/* PFC is negative if the adapter has none. */
void check_priority_of(Inspection *inspection, const Port *port, const Netdev *netdev, int pfc);

/* check-paths.c. The first fills the routes, and fails if the server that was named has no address. */
int find_routes(Inspection *inspection, Error *error);
void check_route(Inspection *inspection);
void check_mtu(Inspection *inspection);
void check_roce(Inspection *inspection);
void check_shared_port(Inspection *inspection);

/* check-host.c */
void check_driver(Inspection *inspection);
void check_exposure(Inspection *inspection);
void check_parameters(Inspection *inspection);
void check_memory(Inspection *inspection);
void check_fstab(Inspection *inspection);
