#include "steps/run.h"

#include <errno.h>
#include <string.h>

#include "base/parse.h"
#include "channel/greet.h"
#include "fabric/errand.h"
#include "kernel/block.h"
#include "kernel/hold.h"
#include "kernel/probe.h"
#include "kernel/route.h"
#include "kernel/usage.h"
#include "steps/channel.h"
#include "steps/gate.h"
#include "steps/hold.h"
#include "steps/save.h"
#include "steps/witness.h"
#include "transport/transport.h"

constexpr Usec DETACH_RETRY_PAUSE = 25 * MSEC;
constexpr int DETACH_ATTEMPTS = 4;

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

static int attach(const Step *step, Outcome *outcome)
{
	Step completed = *step;

	if (!step->has_channel)
		return run_driver(step, outcome);
	if (channel_open_export(&completed, outcome) < 0)
		return -1;

	outcome->heard = false;
	if (run_driver(&completed, outcome) == 0)
		return 0;

	/* The server still has the session of this host's last boot. */
	if (outcome->transient && outcome->error.code == ERROR_UNREACHABLE)
		channel_drop_paths(step, &step->pairs.items[0], true);
	return channel_hide_token(step, outcome);
}

static bool is_connected(const Step *step)
{
	AUTO_FREE SessionReport *report = NEW(SessionReport);

	transports[step->transport]->read_session(ROLE_CLIENT, step->session, false, report);
	for (size_t i = 0; i < report->path_count; i++)
		if (pair_matches(&report->paths[i].pair, &step->pair))
			return report->paths[i].connected;
	return false;
}

static int pulse(const Step *step, Outcome *outcome)
{
	const PulseOrder *order = &step->pulse;
	AddressPair pair = step->pair;

	outcome->final = order->check_carrier && route_check_carrier(&pair.source, &outcome->error) < 0;
	if (outcome->final || probe_pulse(&pair, order->attempts, order->pause, &outcome->error) < 0)
		return -1;

	/* Not sooner: the server's goodbye must get through, for the driver waits 30 s for it. */
	if (order->down && step->has_channel && route_complete(&pair) == REACH_SILENT && !is_connected(step))
		channel_drop_paths(step, &pair, false);
	return 0;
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
		error_clear(&outcome->error);
		if (hold_step_remove(step, outcome) == 0 && step->disk.sequence)
			run_driver(step, outcome);
		if (outcome->error.code != ERROR_IN_USE)
			return outcome->error.code ? -1 : 0;
		usleep(DETACH_RETRY_PAUSE);
	}

	Hold hold;
	Usec patience = usage_explain(
		*step->hold.uuid && hold_read(step->hold.uuid, &hold) == 0 ? hold.name : step->disk.name,
		&outcome->error);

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
	if (step->expires && clock_now() > step->expires)
		return 0;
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
		[STEP_ATTACH] = attach,
		[STEP_REMAP] = hold_step_resume,
		[STEP_BUILD_HOLD] = hold_step_build,
		[STEP_SET_HOLD] = hold_step_set,
		[STEP_SIFT] = hold_step_sift,
		[STEP_SETTLE] = witness_settle,
		[STEP_PULSE] = pulse,
		[STEP_DESCRIBE] = channel_describe,
		[STEP_HEAR_NEWS] = channel_hear_news,
		[STEP_LIST_OFFERS] = channel_list_offers,
		[STEP_IDENTIFY] = gate_identify,
		[STEP_OPEN_GATE] = gate_open,
		[STEP_CLOSE_GATE] = gate_close,
		[STEP_RESOLVE] = resolve,
		[STEP_SAVE] = save_file,
		[STEP_ERRAND] = errand_run,
		[STEP_TUNE] = tune_step,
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
