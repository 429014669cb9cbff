#include "steps/run.h"

#include <errno.h>
#include <string.h>

#include "base/parse.h"
#include "channel/greet.h"
#include "kernel/block.h"
#include "kernel/probe.h"
#include "kernel/route.h"
#include "kernel/usage.h"
#include "steps/channel.h"
#include "steps/gate.h"
#include "steps/save.h"
#include "transport/transport.h"

#define DETACH_RETRY_PAUSE (25 * MSEC)
#define DETACH_ATTEMPTS 4

static int run_driver(const Step *step, Outcome *outcome)
{
	error_clear(&outcome->error);
	return transports[step->transport]->steps[step->kind](step, outcome);
}

static int find_pairs(const Step *step, PairList *pairs, Error *error)
{
	AUTO_FREE char *paths = text_duplicate(step->paths_text);
	char *rest = paths;

	*pairs = step->pairs;
	if (pairs->count > 0)
		return 0;
	if (!*paths)
		return route_find_server(step->server, pairs, error);

	for (const char *path; (path = strsep(&rest, " "));)
		if (route_find_path(path, pairs, error) < 0)
			return -1;
	if (pair_list_is_mixed(pairs) && strchr(step->paths_text, ' '))
		return error_set(error, ERROR_INVALID,
				 "the driver cannot have several kinds of address in one session\n"
				 "Give all paths as IPv4, or all as IPv6.");
	return 0;
}

/* Without a server, it is one path of a session that exists. */
static int look_up(const Step *step, Outcome *outcome)
{
	Error *error = &outcome->error;

	if ((!step->only_asking && transports[step->transport]->load_client(error) < 0) ||
	    rdma_require(error) < 0 || find_pairs(step, &outcome->contact.pairs, error) < 0)
		return -1;
	return *step->server
		       ? greet_server(&outcome->contact, !*step->paths_text && step->pairs.count == 0, error)
		       : 0;
}

static int open_disk(const Step *step, Outcome *outcome)
{
	Step completed = *step;

	if (!step->has_channel)
		return run_driver(step, outcome);
	if (step->disk.sequence)
		completed.access = step->disk.access;
	if (channel_open_export(&completed, outcome) < 0)
		return -1;

	outcome->heard = false;
	if (run_driver(&completed, outcome) == 0)
		return 0;

	/* The driver's words would show the token, and miss the cause. */
	if (outcome->answered)
		return error_set(
			&outcome->error, ERROR_IN_USE,
			"another client took %s for writing, or the server withdrew it, just now\nTry again.",
			step->remote);
	return -1;
}

static int resolve(const Step *step, Outcome *outcome)
{
	return route_resolve(step->server, &outcome->addresses, &outcome->error);
}

static int stop_serving(const Step *step, Outcome *outcome)
{
	return transports[step->transport]->unload_server(&outcome->error);
}

static int list_endpoints(const Step *step, Outcome *outcome)
{
	route_list_endpoints(&outcome->endpoints);
	return 0;
}

static int probe(const Step *step, Outcome *outcome)
{
	outcome->pairs = step->pairs;
	for (size_t i = 0; step->role == ROLE_SERVER && i < step->pairs.count; i++)
		outcome->pairs.items[i] =
			(AddressPair){ step->pairs.items[i].destination, step->pairs.items[i].source };
	return probe_pairs(&outcome->pairs, step->port, outcome->reach, &outcome->error);
}

/* The result is of no interest: the read ends when the server answers, or the driver has given it up. */
static int check(const Step *step, Outcome *outcome)
{
	(void)outcome;
	block_read_uncached(&step->disk, 0);
	return 0;
}

/* Retries only briefly. The planner sends it again, unless the request was cancelled meanwhile. */
static int detach(const Step *step, Outcome *outcome)
{
	Usec started = clock_now();

	/* udev opens a disk after every write to it, and is usually gone sooner than we could find it. */
	for (unsigned attempt = 0; attempt < DETACH_ATTEMPTS; attempt++) {
		if (run_driver(step, outcome) == 0 || outcome->error.code != ERROR_IN_USE)
			return outcome->error.code ? -1 : 0;
		usleep(DETACH_RETRY_PAUSE);
	}

	Usec patience = usage_explain(step->disk.name, &outcome->error);
	outcome->waited = step->waited + clock_now() - started;
	outcome->transient = outcome->waited < patience;
	return -1;
}

static int resize(const Step *step, Outcome *outcome)
{
	Step undo = *step;

	if (run_driver(step, outcome) < 0)
		return -1;

	/* The driver also grows a device past the end of the real disk. */
	if (step->new_size < step->disk.size ||
	    block_read_uncached(&step->disk, step->new_size - step->disk.block_size) == 0)
		return 0;

	undo.new_size = step->disk.size;
	if (run_driver(&undo, outcome) < 0)
		return error_prefix(&outcome->error, "%s",
				    "its new end cannot be read, nor the old size restored");
	return error_set(&outcome->error, ERROR_UNSAFE,
			 "the disk on the server is smaller than %s: its end cannot be read\n"
			 "Grow it there first. The size here is unchanged.",
			 SIZE_TEXT(step->new_size));
}

static int connect_path(const Step *step, Outcome *outcome)
{
	Step completed = *step;

	pair_list_add(&outcome->pairs, &step->pair);
	if (probe_pairs(&outcome->pairs, step->port, outcome->reach, &outcome->error) < 0)
		return -1;
	completed.pair = outcome->pairs.items[0];
	return run_driver(&completed, outcome);
}

/* A path whose far end is dead reads connected for half a minute, so ask the remaining ones. */
static int cut_path(const Step *step, Outcome *outcome)
{
	if (!step->force && probe(step, outcome) < 0)
		return error_set(&outcome->error, ERROR_UNSAFE,
				 "it is the last path that works: %.*s\nRepair another first, or use --force "
				 "to fail all I/O.",
				 error_cause_length(&outcome->error), outcome->error.text);
	return run_driver(step, outcome);
}

void step_run(const Step *step, Outcome *outcome)
{
	static const StepRunner shared[STEP_KIND_COUNT] = {
		[STEP_LOOK_UP] = look_up,
		[STEP_ATTACH] = open_disk,
		[STEP_REMAP] = open_disk,
		[STEP_DESCRIBE] = channel_describe,
		[STEP_HEAR_NEWS] = channel_hear_news,
		[STEP_LIST_OFFERS] = channel_list_offers,
		[STEP_IDENTIFY] = gate_identify,
		[STEP_OPEN_GATE] = gate_open,
		[STEP_CLOSE_GATE] = gate_close,
		[STEP_RESOLVE] = resolve,
		[STEP_SAVE] = save_file,
		[STEP_STOP_SERVING] = stop_serving,
		[STEP_LIST_ENDPOINTS] = list_endpoints,
		[STEP_DETACH] = detach,
		[STEP_RESIZE] = resize,
		[STEP_PROBE] = probe,
		[STEP_CHECK] = check,
		[STEP_ADD_PATH] = connect_path,
		[STEP_RECONNECT_PATH] = connect_path,
		[STEP_REMOVE_PATH] = cut_path,
		[STEP_DISCONNECT_PATH] = cut_path,
	};

	memset(outcome, 0, sizeof(*outcome));
	(shared[step->kind] ?: run_driver)(step, outcome);
}
