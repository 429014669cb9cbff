#include "kernel/probe.h"

#include <poll.h>
#include <rdma/rdma_cma.h>

#include "base/clock.h"
#include "kernel/route.h"

#define WAIT_FOR_FIRST (2 * SEC)
#define WAIT_FOR_REST SEC
#define ANY_PORT 9

/* The InfiniBand CM's reason when the listener itself says no, as it does to a probe. */
#define REJECTED_BY_LISTENER 28

/* The kernel takes a request without a queue pair if it names one. */
#define UNUSED_QUEUE_PAIR 0xfffffe

typedef struct Probe {
	struct rdma_cm_id *id;
	Reach *reach;
} Probe;

static bool start(Probe *probe, struct rdma_event_channel *channel, AddressPair *pair, int port)
{
	/* GIDs are left to the driver: they cannot be routed by IP, nor tried without InfiniBand. */
	*probe->reach = pair->destination.kind == ADDRESS_GID ? REACH_LISTENING : route_complete(pair);
	if (*probe->reach != REACH_SILENT || rdma_create_id(channel, &probe->id, probe, RDMA_PS_TCP) < 0)
		return false;

	struct sockaddr_storage source = address_to_socket(&pair->source, 0);
	struct sockaddr_storage destination = address_to_socket(&pair->destination, port);
	return rdma_resolve_addr(probe->id, (struct sockaddr *)&source, (struct sockaddr *)&destination,
				 WAIT_FOR_FIRST / MSEC) == 0;
}

/* Returns whether the probe goes on. */
static bool advance(Probe *probe, enum rdma_cm_event_type event, int status)
{
	switch (event) {
	case RDMA_CM_EVENT_ADDR_RESOLVED:
		return rdma_resolve_route(probe->id, WAIT_FOR_FIRST / MSEC) == 0;
	case RDMA_CM_EVENT_ROUTE_RESOLVED:
		return rdma_connect(probe->id, &(struct rdma_conn_param){ .qp_num = UNUSED_QUEUE_PAIR }) == 0;
	case RDMA_CM_EVENT_REJECTED:
		*probe->reach = status == REJECTED_BY_LISTENER ? REACH_LISTENING : REACH_NOT_LISTENING;
		return false;
	case RDMA_CM_EVENT_CONNECT_RESPONSE:
		*probe->reach = REACH_LISTENING;
		return false;
	default:
		return false;
	}
}

static void await_answers(struct rdma_event_channel *channel, size_t running, Usec patience)
{
	Usec started = clock_now(), deadline = started + WAIT_FOR_FIRST;
	struct pollfd readable = { .fd = channel->fd, .events = POLLIN };
	struct rdma_cm_event *event;

	while (running > 0) {
		Usec now = clock_now();

		if (poll(&readable, 1, now < deadline ? (int)((deadline - now) / MSEC) : 0) <= 0 ||
		    rdma_get_cm_event(channel, &event) < 0)
			return;

		Probe *probe = event->id->context;
		running -= !advance(probe, event->event, event->status);
		rdma_ack_cm_event(event);
		if (*probe->reach >= REACH_NOT_LISTENING)
			deadline = started + patience;
	}
}

int probe_first(PairList *pairs, int port, Usec patience, Reach reach[static PATHS_MAX], size_t *best,
		Error *error)
{
	Probe probes[PATHS_MAX] = { 0 };
	size_t running = 0;

	*best = 0;
	reach[0] = REACH_NO_ROUTE;

	if (pairs->count == 0)
		return error_set(error, ERROR_UNREACHABLE,
				 "the session has no path\nAdd one with 'rnbd-tool path add'.");
	if (rdma_require(error) < 0)
		return -1;

	struct rdma_event_channel *channel = rdma_create_event_channel();
	if (!channel)
		return error_set(error, ERROR_FAILED, "cannot open the RDMA connection manager: %m");

	for (size_t i = 0; i < pairs->count; i++) {
		probes[i].reach = &reach[i];
		running += start(&probes[i], channel, &pairs->items[i], port ?: ANY_PORT);
	}
	await_answers(channel, running, patience);

	for (size_t i = 0; i < pairs->count; i++) {
		if (probes[i].id)
			rdma_destroy_id(probes[i].id);
		if (port == 0 && reach[i] == REACH_NOT_LISTENING)
			reach[i] = REACH_LISTENING;
		if (reach[i] > reach[*best])
			*best = i;
	}
	rdma_destroy_event_channel(channel);
	return reach_error(reach[*best], &pairs->items[*best], port, error);
}

int probe_pairs(PairList *pairs, int port, Reach reach[static PATHS_MAX], Error *error)
{
	return probe_first(pairs, port, WAIT_FOR_REST, reach, &(size_t){ 0 }, error);
}

/* Returns whether there was an answer, which is a refusal. */
static bool await_refusal(struct rdma_event_channel *channel, Usec pause)
{
	struct pollfd readable = { .fd = channel->fd, .events = POLLIN };
	struct rdma_cm_event *event;

	for (Usec end = clock_now() + pause, now;;) {
		now = clock_now();
		if (poll(&readable, 1, now < end ? (int)((end - now) / MSEC) : 0) <= 0 ||
		    rdma_get_cm_event(channel, &event) < 0)
			return false;

		Probe *probe = event->id->context;
		advance(probe, event->event, event->status);
		rdma_ack_cm_event(event);
		if (*probe->reach >= REACH_NOT_LISTENING)
			return true;
	}
}

/* The far kernel refuses a call to a port that nothing listens on, whatever its daemons do, and logs nothing.
 */
int probe_pulse(const AddressPair *given, unsigned attempts, Usec pause, Error *error)
{
	struct rdma_event_channel *channel = rdma_create_event_channel();
	Probe probes[PULSE_ATTEMPTS_MAX] = { 0 };
	AddressPair pair = *given;
	Reach reach = REACH_SILENT;
	bool answered = false;

	if (!channel)
		return error_set(error, ERROR_FAILED, "cannot open the RDMA connection manager: %m");

	/* Attempts are counted rather than timed, so that a worker that was held up blames no path. */
	for (Probe *probe = probes; !answered && probe < probes + attempts; probe++) {
		probe->reach = &reach;
		start(probe, channel, &pair, ANY_PORT);
		answered = await_refusal(channel, pause);
	}

	bool asked = probes[0].id || reach != REACH_SILENT;
	for (Probe *probe = probes; probe < probes + attempts; probe++)
		if (probe->id)
			rdma_destroy_id(probe->id);
	rdma_destroy_event_channel(channel);
	if (!asked)
		return error_set(error, ERROR_FAILED, "cannot make an RDMA call");
	return answered ? 0 : reach_error(reach, &pair, 0, error);
}
