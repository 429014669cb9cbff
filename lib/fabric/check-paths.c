/* Checks of the paths to the server that was named, or else to all that this host has sessions with. */
#include <inttypes.h>

#include "channel/call.h"
#include "channel/greet.h"
#include "fabric/check.h"
#include "kernel/probe.h"
#include "kernel/route.h"

static json_object *ask_other_end(const AddressPair *pair)
{
	Message message = { TOPIC_END };

	return call_once(pair, &message, &(Error){}) < 0 ? nullptr : json_tokener_parse(message.list);
}

static void add_routes(Inspection *inspection, const char *server, PairList *pairs)
{
	Reach reach[PATHS_MAX] = {};

	probe_pairs(pairs, CHANNEL_PORT, reach, &(Error){});
	for (size_t i = 0; i < pairs->count; i++) {
		Route route = { server, pairs->items[i] };
		bool known = false;

		ROUTE_FOREACH(other, inspection)
			known |= pair_matches(&other->pair, &route.pair);
		if (known)
			continue;
		if (reach[i] < REACH_NOT_LISTENING)
			reach_error(reach[i], &route.pair, 0, &route.silence);
		if (reach[i] == REACH_LISTENING && route.pair.destination.kind != ADDRESS_GID)
			route.other = ask_other_end(&route.pair);
		inspection->routes =
			must(reallocarray(inspection->routes, inspection->route_count + 1, sizeof(Route)));
		inspection->routes[inspection->route_count++] = route;
	}
}

static int add_routes_to(Inspection *inspection, const char *server, Error *error)
{
	Contact contact = {};
	AddressList addresses;

	if (route_resolve(server, &addresses, error) < 0)
		return -1;
	if (route_find_server(server, &contact.pairs, &(Error){}) == 0)
		greet_server(&contact, true, &(Error){});
	for (size_t i = 0; i < addresses.count; i++)
		pair_list_add(&contact.pairs, &(AddressPair){ .destination = addresses.items[i] });
	add_routes(inspection, server, &contact.pairs);
	return 0;
}

int find_routes(Inspection *inspection, Error *error)
{
	const char *server = json_get_text(inspection->request, "server");
	json_object *paths = json_object_object_get(inspection->request, "paths");

	if (rdma_require(&(Error){}) < 0)
		return 0;
	if (server)
		return add_routes_to(inspection, server, error);

	JSON_FOREACH(path, paths) {
		PairList pairs = { .count = 1 };
		bool known = !pair_parse(json_get_text(path, "path"), &pairs.items[0]);

		ROUTE_FOREACH(other, inspection)
			known |= pair_matches(&other->pair, &pairs.items[0]);
		if (!known)
			add_routes(inspection, json_get_text(path, "server"), &pairs);
	}
	return 0;
}

static const Netdev *find_neighbour(const Fabric *fabric, const Address *destination)
{
	NETDEV_FOREACH(netdev, &fabric->netdevs)
		for (size_t i = 0; i < netdev->addresses.count && fabric_port_of(fabric, netdev); i++)
			if (subnet_contains(&netdev->addresses.items[i].subnet, destination))
				return netdev;
	return nullptr;
}

/* A name may well have an address that is not meant for RDMA. */
static Severity severity_for(const Inspection *inspection, const Route *faulty)
{
	ROUTE_FOREACH(route, inspection)
		if (text_equal(route->server, faulty->server) && !route->silence.code)
			return SEVERITY_WARNING;
	return SEVERITY_ERROR;
}

void check_route(Inspection *inspection)
{
	const Fabric *fabric = &inspection->fabric;

	ROUTE_FOREACH(route, inspection) {
		const Address *destination = &route->pair.destination;
		const char *text = ADDRESS_TEXT(destination);

		if (!route->silence.code)
			continue;

		const Netdev *taken = netdevs_find(&fabric->netdevs, netdev_of_route(destination)),
			     *better = find_neighbour(fabric, destination);
		if (taken && !fabric_port_of(fabric, taken))
			report(inspection, severity_for(inspection, route),
			       better ? text_format("ip route replace %s dev %s", text, QUOTED(better->name))
				      : setup_command(fabric, taken, "--soft"),
			       "the route to %s leaves by %s, which has no RDMA device", text, taken->name);
		else
			report(inspection, severity_for(inspection, route), nullptr, "%.*s: %s",
			       error_cause_length(&route->silence), route->silence.text,
			       taken ? "run 'rnbd-tool fabric check' there, and check the cable"
				     : "give a link an address in its subnet");
	}
}

/* RoCE sends the largest power of two that leaves room for its headers. */
static int64_t roce_mtu(int64_t link_mtu)
{
	constexpr int HEADERS = 96;
	int64_t mtu = 4096;

	while (mtu > 256 && mtu + HEADERS > link_mtu)
		mtu /= 2;
	return mtu;
}

/* The command that gives this end the other's value; none if it is the other that was never set up. */
static char *adopt(const Fabric *fabric, const Route *route, const char *option, int64_t value)
{
	const Netdev *netdev = fabric_netdev_with(fabric, &route->pair.source);

	if (!text_equal(option, "tos"))
		return setup_command(fabric, netdev, "--%s %" PRId64, option, value);
	return value ? setup_command(fabric, netdev, "--priority %" PRId64 " --tos %" PRId64, value >> 5,
				     value)
		     : nullptr;
}

static void compare_ends(Inspection *inspection, const char *key, const char *what, const char *option,
			 Severity severity)
{
	const Fabric *fabric = &inspection->fabric;

	ROUTE_FOREACH(route, inspection) {
		AUTO_JSON json_object *own = fabric_describe_end(fabric, &route->pair.source);
		int64_t here = json_get_number(own, key), there = json_get_number(route->other, key);
		bool same = text_equal(key, "mtu") ? roce_mtu(here) == roce_mtu(there) : here == there;

		if (own && route->other && !same && here >= 0 && there >= 0)
			report(inspection, severity, adopt(fabric, route, option, there),
			       "the %s is %" PRId64 " here, and %" PRId64 " at %s%s", what, here, there,
			       ADDRESS_TEXT(&route->pair.destination),
			       there ? "" : ": run 'rnbd-tool fabric setup' there");
	}
}

void check_mtu(Inspection *inspection)
{
	compare_ends(inspection, "mtu", "MTU", "mtu", SEVERITY_ERROR);
}

void check_roce(Inspection *inspection)
{
	compare_ends(inspection, "roce_version", "RoCE version", "roce-version", SEVERITY_WARNING);
	compare_ends(inspection, "tos", "type of service", "tos", SEVERITY_WARNING);
}

void check_shared_port(Inspection *inspection)
{
	json_object *paths = json_object_object_get(inspection->request, "paths");

	JSON_FOREACH(path, paths) {
		const char *session = json_get_text(path, "session"), *port = json_get_text(path, "port");

		for (size_t i = path_at; port && i-- > 0;) {
			json_object *earlier = json_object_array_get_idx(paths, i);

			if (!text_equal(json_get_text(earlier, "session"), session))
				break;
			if (!text_equal(json_get_text(earlier, "port"), port))
				continue;
			report(inspection, SEVERITY_WARNING,
			       text_format("rnbd-tool path remove %s %s", QUOTED(session),
					   json_get_text(path, "path")),
			       "the paths %s and %s of %s both use %s, and so fail together",
			       json_get_text(earlier, "path"), json_get_text(path, "path"), session, port);
			break;
		}
	}
}
