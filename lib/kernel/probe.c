#include "kernel/probe.h"

#include <poll.h>
#include <rdma/rdma_cma.h>
#include <sys/param.h>

#include "base/clock.h"
#include "kernel/route.h"

/*
 * One attempt proves nothing: the kernel repeats a lost request only after seconds, and it can miss the
 * neighbour's reply and then sit out the whole of RESOLVE_MSEC. Attempts are counted rather than timed, so
 * that a worker that was held up blames no path.
 */
constexpr int ATTEMPTS = 5;
constexpr Usec ATTEMPT_PAUSE = 400 * MSEC;
constexpr int RESOLVE_MSEC = 2000;
constexpr Usec WAIT_FOR_REST = SEC;
constexpr int ANY_PORT = 9;

/* The InfiniBand CM's reason when the listener itself says no, as it does to a probe. */
constexpr int REJECTED_BY_LISTENER = 28;
constexpr int REJECTED_FOR_NO_LISTENER = 8;

typedef struct Survey {
	struct rdma_event_channel *channel;
	struct rdma_cm_id *calls[MAX(PATHS_MAX * ATTEMPTS, PULSE_ATTEMPTS_MAX)];
	size_t count;
} Survey;

static int survey_open(Survey *survey, Error *error)
{
	survey->channel = rdma_create_event_channel();
	return survey->channel
		       ? 0
		       : error_set(error, ERROR_FAILED, "cannot open the RDMA connection manager: %m");
}

static void survey_close(Survey *survey)
{
	for (size_t i = 0; i < survey->count; i++)
		rdma_destroy_id(survey->calls[i]);
	if (survey->channel)
		rdma_destroy_event_channel(survey->channel);
}

static void call(Survey *survey, AddressPair *pair, int port, Reach *reach)
{
	struct rdma_cm_id *id;

	/* GIDs are left to the driver: they cannot be routed by IP, nor tried without InfiniBand. */
	*reach = pair->destination.kind == ADDRESS_GID ? REACH_LISTENING : route_complete(pair);
	if (*reach != REACH_SILENT || rdma_create_id(survey->channel, &id, reach, RDMA_PS_TCP) < 0)
		return;

	struct sockaddr_storage source = address_to_socket(&pair->source, 0);
	struct sockaddr_storage destination = address_to_socket(&pair->destination, port);
	survey->calls[survey->count++] = id;
	rdma_resolve_addr(id, (struct sockaddr *)&source, (struct sockaddr *)&destination, RESOLVE_MSEC);
}

/*
 * The kernel takes a request without a queue pair if it names one. The far kernel refuses a number that
 * another request still has, so each gets its own, from the end of the range.
 */
static uint32_t unused_queue_pair(void)
{
	static _Atomic unsigned calls;

	return 0xfffffe - ((unsigned)getpid() * 64 + calls++) % 4096;
}

/* Returns whether the event is the far host's answer. */
static bool advance(struct rdma_cm_id *id, enum rdma_cm_event_type event, int status)
{
	Reach *reach = id->context;

	switch (event) {
	case RDMA_CM_EVENT_ADDR_RESOLVED:
		rdma_resolve_route(id, RESOLVE_MSEC);
		return false;
	case RDMA_CM_EVENT_ROUTE_RESOLVED:
		rdma_connect(id, &(struct rdma_conn_param){ .qp_num = unused_queue_pair() });
		return false;
	case RDMA_CM_EVENT_REJECTED:
		/* iWARP gives an errno. Any other reason says nothing of a listener, so the call is made
		 * again. */
		if (status == REJECTED_BY_LISTENER)
			*reach = REACH_LISTENING;
		else if (status == REJECTED_FOR_NO_LISTENER || status < 0)
			*reach = REACH_NOT_LISTENING;
		return true;
	case RDMA_CM_EVENT_CONNECT_RESPONSE:
		*reach = REACH_LISTENING;
		return true;
	default:
		return false;
	}
}

static bool await_answer(const Survey *survey, Usec end)
{
	struct pollfd readable = { .fd = survey->channel->fd, .events = POLLIN };
	struct rdma_cm_event *event;

	for (bool answered = false; !answered;) {
		Usec now = clock_now();

		if (poll(&readable, 1, now < end ? (int)((end - now + MSEC - 1) / MSEC) : 0) <= 0 ||
		    rdma_get_cm_event(survey->channel, &event) < 0)
			return false;
		answered = advance(event->id, event->event, event->status);
		rdma_ack_cm_event(event);
	}
	return true;
}

/* Until when the pairs that are still silent are worth waiting for. */
static Usec find_deadline(const Reach *reach, size_t count, Usec once_answered)
{
	bool silent = false, answered = false;

	for (size_t i = 0; i < count; i++) {
		silent |= reach[i] == REACH_SILENT;
		answered |= reach[i] > REACH_SILENT;
	}
	return !silent ? 0 : answered ? once_answered : FOREVER;
}

int probe_first(PairList *pairs, int port, Usec patience, Reach reach[static PATHS_MAX], size_t *best,
		Error *error)
{
	CLEANUP(survey_close) Survey survey = {};

	*best = 0;
	reach[0] = REACH_NO_ROUTE;

	if (pairs->count == 0)
		return error_set(error, ERROR_UNREACHABLE,
				 "the session has no path\nAdd one with 'rnbd-tool path add'.");
	if (rdma_require(error) < 0 || survey_open(&survey, error) < 0)
		return -1;

	Usec started = clock_now(), deadline = FOREVER;
	for (unsigned attempt = 0; attempt < ATTEMPTS && clock_now() < deadline; attempt++) {
		for (size_t i = 0; i < pairs->count; i++)
			if (attempt == 0 || reach[i] == REACH_SILENT)
				call(&survey, &pairs->items[i], port ?: ANY_PORT, &reach[i]);

		Usec next = clock_now() + ATTEMPT_PAUSE;
		do
			deadline = find_deadline(reach, pairs->count, started + patience);
		while (await_answer(&survey, MIN(next, deadline)));
	}

	for (size_t i = 0; i < pairs->count; i++) {
		if (port == 0 && reach[i] == REACH_NOT_LISTENING)
			reach[i] = REACH_LISTENING;
		if (reach[i] > reach[*best])
			*best = i;
	}
	return reach_error(reach[*best], &pairs->items[*best], port, error);
}

int probe_pairs(PairList *pairs, int port, Reach reach[static PATHS_MAX], Error *error)
{
	return probe_first(pairs, port, WAIT_FOR_REST, reach, &(size_t){}, error);
}

/* The far kernel refuses a call to a closed port whatever its daemons do, and logs nothing. */
int probe_pulse(const AddressPair *given, unsigned attempts, Usec pause, Error *error)
{
	CLEANUP(survey_close) Survey survey = {};
	AddressPair pair = *given;
	Reach reach = REACH_SILENT;

	if (survey_open(&survey, error) < 0)
		return -1;
	for (unsigned attempt = 0; attempt < attempts; attempt++) {
		call(&survey, &pair, ANY_PORT, &reach);
		if (await_answer(&survey, clock_now() + pause))
			return 0;
	}
	if (survey.count == 0 && reach == REACH_SILENT)
		return error_set(error, ERROR_FAILED, "cannot make an RDMA call");
	return reach_error(reach, &pair, 0, error);
}
