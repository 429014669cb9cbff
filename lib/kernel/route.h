/* From names to the address pairs that an RDMA device of this host can serve. All of it may block. */
#pragma once

#include "plan/step.h"

/* Loads what RDMA connections need, and fails if this host has no RDMA device. */
int rdma_require(Error *error);

/* Fills in a missing source. Returns REACH_SILENT if the pair can be tried, else why not. */
Reach route_complete(AddressPair *pair);

/* One pair for each address of SERVER that an RDMA device reaches. */
int route_find_server(const char *server, PairList *pairs, Error *error);

/* The pairs for one [SOURCE@]DESTINATION. One that is spelled out is kept even if it has no route now. */
int route_find_path(const char *text, PairList *pairs, Error *error);

int route_resolve(const char *name, AddressList *addresses, Error *error);

/* This host's addresses that an RDMA device serves. */
void route_list_endpoints(EndpointList *endpoints);

/* Fails if the link that has this address has no carrier. */
int route_check_carrier(const Address *source, Error *error);
