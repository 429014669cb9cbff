#include "channel/greet.h"

#include "channel/call.h"
#include "kernel/probe.h"
#include "kernel/route.h"

/* Short, as a pair in one subnet is kept even if it stays silent. */
constexpr Usec WAIT_FOR_FURTHER = 400 * MSEC;

typedef struct Greeting {
	Contact *contact;
	Secret server;
	EndpointList endpoints;
} Greeting;

static int say_hello(Greeting *greeting, const AddressPair *pair, Error *error)
{
	Message message = { TOPIC_HELLO };
	Contact *contact = greeting->contact;

	if (call_once(pair, &message, error) < 0 || message_get_error(&message, error) < 0)
		return -1;
	if (contact->has_channel && !secret_matches(&greeting->server, &message.server))
		return error_set(error, ERROR_CONFLICT, "%s is another server",
				 ADDRESS_TEXT(&pair->destination));

	contact->has_channel = true;
	contact->port = (int)message.port;
	greeting->server = message.server;
	endpoints_parse(&message, &greeting->endpoints);
	if (!*contact->pass.text) {
		contact->pass = message.pass;
		contact->generation = message.generation;
		TEXT_COPY(contact->session, message.session);
	}
	return 0;
}

static const Endpoint *find_endpoint(const Greeting *greeting, const Address *address)
{
	for (size_t i = 0; i < greeting->endpoints.count; i++)
		if (address_equal(&greeting->endpoints.items[i].subnet.address, address))
			return &greeting->endpoints.items[i];
	return nullptr;
}

/* A second path to the same link would fail together with the first. */
static bool is_independent(const Greeting *greeting, const PairList *pairs, const Endpoint *endpoint)
{
	for (size_t i = 0; i < pairs->count; i++) {
		const Endpoint *used = find_endpoint(greeting, &pairs->items[i].destination);

		if (used && used->link == endpoint->link)
			return false;
	}
	return true;
}

static void add_candidates(const Greeting *greeting, AddressKind kind, PairList *pairs)
{
	for (size_t i = 0; i < greeting->endpoints.count; i++) {
		const Endpoint *endpoint = &greeting->endpoints.items[i];
		AddressPair pair = { .destination = endpoint->subnet.address };

		if (pair.destination.kind == kind && is_independent(greeting, pairs, endpoint) &&
		    route_complete(&pair) == REACH_SILENT)
			pair_list_add(pairs, &pair);
	}
}

static bool is_on_one_subnet(const Greeting *greeting, const AddressPair *pair)
{
	const Endpoint *endpoint = find_endpoint(greeting, &pair->destination);

	return endpoint && subnet_contains(&endpoint->subnet, &pair->source);
}

/* The server may know this host by only one of its addresses, so that one is looked for too. */
static void explore(Greeting *greeting, size_t greeted, bool extend)
{
	Contact *contact = greeting->contact;
	PairList candidates = contact->pairs;
	size_t given = candidates.count, best;
	Reach reach[PATHS_MAX];
	Error ignored;

	add_candidates(greeting, candidates.items[greeted].destination.kind, &candidates);
	if (*contact->pass.text && (!extend || candidates.count == given))
		return;

	probe_first(&candidates, CHANNEL_PORT, WAIT_FOR_FURTHER, reach, &best, &ignored);
	for (size_t i = 0; i < candidates.count; i++) {
		const AddressPair *pair = &candidates.items[i];

		if (i == greeted || (i < given && *contact->pass.text))
			continue;

		bool belongs = reach[i] == REACH_LISTENING
				       ? say_hello(greeting, pair, &ignored) == 0
				       : reach[i] == REACH_SILENT && is_on_one_subnet(greeting, pair);
		if (belongs && extend)
			pair_list_add(&contact->pairs, pair);
	}
}

int greet_server(Contact *contact, bool extend, Error *error)
{
	Greeting greeting = { contact };
	Reach reach[PATHS_MAX];
	size_t best;

	if (contact->pairs.items[0].destination.kind == ADDRESS_GID)
		return 0;
	if (probe_first(&contact->pairs, CHANNEL_PORT, 0, reach, &best, error) < 0) {
		if (reach[best] != REACH_NOT_LISTENING)
			return -1;
		error_clear(error);
		return 0;
	}
	if (say_hello(&greeting, &contact->pairs.items[best], error) < 0)
		return -1;
	explore(&greeting, best, extend);
	return 0;
}
