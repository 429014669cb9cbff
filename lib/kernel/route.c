#include "kernel/route.h"

#include <errno.h>
#include <fcntl.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>
#include <rdma/rdma_cma.h>
#include <string.h>
#include <sys/param.h>

#include "base/file.h"
#include "kernel/module.h"

/* Any port serves to ask the routing table: connecting a UDP socket sends nothing. */
constexpr int DISCARD_PORT = 9;

DEFINE_CLEANUP(struct addrinfo *, freeaddrinfo)
DEFINE_CLEANUP(struct ifaddrs *, freeifaddrs)
DEFINE_CLEANUP(struct rdma_cm_id *, rdma_destroy_id)
DEFINE_CLEANUP(struct rdma_event_channel *, rdma_destroy_event_channel)

int rdma_require(Error *error)
{
	AUTO_CLOSEDIR DIR *devices = directory_list(AT_FDCWD, "/sys/class/infiniband");

	if (!directory_next(devices))
		return error_set(error, ERROR_UNSUPPORTED,
				 "this host has no RDMA device\n"
				 "Load your adapter's driver, or add Soft-RoCE with 'rnbd-tool fabric setup "
				 "LINK --soft'.");
	if (module_load("rdma_ucm", "CONFIG_INFINIBAND_USER_ACCESS", error) < 0)
		return -1;

	CLEANUP(rdma_destroy_event_channel_pointer)
	struct rdma_event_channel *channel = rdma_create_event_channel();
	if (!channel)
		return error_set(
			error, ERROR_UNSUPPORTED,
			"this host's RDMA devices cannot be opened: %m\n"
			"Install the user-space driver for your adapter (on Debian: ibverbs-providers).");
	return 0;
}

static bool has_rdma_device(const Address *source)
{
	struct sockaddr_storage address = address_to_socket(source, 0);
	CLEANUP(rdma_destroy_id_pointer) struct rdma_cm_id *id = nullptr;

	return rdma_create_id(nullptr, &id, nullptr, RDMA_PS_TCP) == 0 &&
	       rdma_bind_addr(id, (struct sockaddr *)&address) == 0 && id->verbs;
}

Reach route_complete(AddressPair *pair)
{
	/* A link-local address takes its link from the other end of the pair. */
	if (address_is_link_local(&pair->source) && address_is_link_local(&pair->destination))
		pair->source.scope = pair->destination.scope = pair->destination.scope ?: pair->source.scope;
	if (pair->destination.kind == ADDRESS_GID)
		return REACH_SILENT;

	struct sockaddr_storage source = address_to_socket(&pair->source, 0);
	struct sockaddr_storage destination = address_to_socket(&pair->destination, DISCARD_PORT);
	AUTO_CLOSE int fd = socket(destination.ss_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	socklen_t size = sizeof(source);

	if (fd < 0 || (pair->source.kind && bind(fd, (struct sockaddr *)&source, size) < 0) ||
	    connect(fd, (struct sockaddr *)&destination, size) < 0 ||
	    getsockname(fd, (struct sockaddr *)&source, &size) < 0)
		return REACH_NO_ROUTE;

	Address chosen;
	address_from_socket((struct sockaddr *)&source, &chosen);
	if (!has_rdma_device(&chosen))
		return REACH_NO_RDMA;
	pair->source = chosen;
	return REACH_SILENT;
}

int route_resolve(const char *name, AddressList *addresses, Error *error)
{
	CLEANUP(freeaddrinfo_pointer) struct addrinfo *results = nullptr;
	const struct addrinfo hints = { .ai_socktype = SOCK_DGRAM };

	addresses->count = address_parse(name, &addresses->items[0]);
	if (addresses->count > 0)
		return 0;

	int r = getaddrinfo(name, nullptr, &hints, &results);
	if (r != 0)
		return error_set(error,
				 r == EAI_NONAME || r == EAI_NODATA ? ERROR_NOT_FOUND : ERROR_UNREACHABLE,
				 "the host name %s is unknown%s\n"
				 "Check it with 'getent ahosts %s', or give an address instead.",
				 name, r == EAI_AGAIN ? ", as no name server answers" : "", name);

	for (const struct addrinfo *result = results; result && addresses->count < PATHS_MAX;
	     result = result->ai_next)
		address_from_socket(result->ai_addr, &addresses->items[addresses->count++]);
	return 0;
}

static int check_scope(const AddressPair *pair, Error *error)
{
	const char *text = ADDRESS_TEXT(&pair->destination);

	/* The driver would wait 30 s for it. */
	if (address_is_link_local(&pair->destination) && !pair->destination.scope)
		return error_set(
			error, ERROR_INVALID,
			"%s is link-local, and does not say on which link\nAdd the link, as in %s%%eth0.",
			text, text);
	return 0;
}

/* SOURCES, unless empty, are the addresses that a pair may start from. */
static int add_routable(const AddressList *sources, const char *name, PairList *pairs, Error *error)
{
	AddressList destinations;
	AddressPair nearest = {};
	Reach furthest = REACH_NO_ROUTE;

	if (route_resolve(name, &destinations, error) < 0)
		return -1;

	for (size_t i = 0; i < destinations.count; i++) {
		AddressPair pair = { .destination = destinations.items[i] };

		if (sources->count == 1)
			pair.source = sources->items[0];
		Reach reach = route_complete(&pair);
		if (reach == REACH_SILENT && sources->count > 0 &&
		    !address_list_contains(sources, &pair.source))
			reach = REACH_NO_ROUTE;
		if (reach == REACH_SILENT)
			pair_list_add(pairs, &pair);
		if (i == 0 || reach > furthest)
			nearest = pair;
		furthest = MAX(furthest, reach);
	}
	if (furthest == REACH_SILENT)
		return 0;
	return check_scope(&nearest, error) < 0 ? -1 : reach_error(furthest, &nearest, 0, error);
}

int route_find_server(const char *server, PairList *pairs, Error *error)
{
	return add_routable(&(AddressList){}, server, pairs, error);
}

int route_find_path(const char *text, PairList *pairs, Error *error)
{
	const char *at = strchr(text, '@');
	AUTO_FREE char *source = at ? must(strndup(text, at - text)) : nullptr;
	AddressList sources = {};
	AddressPair pair;

	if (pair_parse(text, &pair)) {
		route_complete(&pair);
		pair_list_add(pairs, &pair);
		return check_scope(&pair, error);
	}
	if (source && route_resolve(source, &sources, error) < 0)
		return -1;
	return add_routable(&sources, at ? at + 1 : text, pairs, error);
}

void route_list_endpoints(EndpointList *endpoints)
{
	CLEANUP(freeifaddrs_pointer) struct ifaddrs *all = nullptr;

	endpoints->count = 0;
	getifaddrs(&all);
	for (const struct ifaddrs *entry = all; entry && endpoints->count < PATHS_MAX;
	     entry = entry->ifa_next) {
		Endpoint endpoint = {};
		Address *address = &endpoint.subnet.address, mask;

		if (!entry->ifa_addr || !entry->ifa_netmask || (entry->ifa_flags & IFF_LOOPBACK))
			continue;
		address_from_socket(entry->ifa_addr, address);
		if (!address->kind || address_is_link_local(address) || !has_rdma_device(address))
			continue;

		address_from_socket(entry->ifa_netmask, &mask);
		for (size_t i = 0; i < sizeof(mask.bytes); i++)
			endpoint.subnet.prefix += __builtin_popcount(mask.bytes[i]);
		endpoint.link = if_nametoindex(entry->ifa_name);
		endpoints->items[endpoints->count++] = endpoint;
	}
}

int route_check_carrier(const Address *source, Error *error)
{
	CLEANUP(freeifaddrs_pointer) struct ifaddrs *all = nullptr;

	getifaddrs(&all);
	for (const struct ifaddrs *entry = all; entry; entry = entry->ifa_next) {
		Address address = {};

		if (entry->ifa_addr)
			address_from_socket(entry->ifa_addr, &address);
		if (address.kind && address_equal(&address, source) && !(entry->ifa_flags & IFF_RUNNING))
			return error_set(error, ERROR_UNREACHABLE, "the link %s is down\nCheck its cable.",
					 entry->ifa_name);
	}
	return 0;
}
