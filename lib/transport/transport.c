#include "transport/transport.h"

#include <errno.h>
#include <string.h>

#include "base/parse.h"
#include "kernel/block.h"
#include "kernel/probe.h"
#include "kernel/route.h"
#include "kernel/usage.h"
#include "transport/rnbd/rnbd.h"

#define DETACH_RETRY_PAUSE (25 * MSEC)
#define DETACH_ATTEMPTS 4

const Transport *const transports[TRANSPORT_COUNT] = {
	[TRANSPORT_RNBD] = &rnbd_transport,
};

const Transport *transport_of_disk(const char *disk_name)
{
	for (size_t i = 0; i < TRANSPORT_COUNT; i++)
		if (text_is_number(text_after(disk_name, transports[i]->disk_prefix)))
			return transports[i];
	return NULL;
}

static int run_driver(const Step *step, Outcome *outcome)
{
	error_clear(&outcome->error);
	return transports[step->transport]->steps[step->kind](step, outcome);
}

static int look_up(const Step *step, Outcome *outcome)
{
	AUTO_FREE char *paths = text_duplicate(step->paths_text);
	char *rest = paths;

	if (transports[step->transport]->load_client(&outcome->error) < 0 ||
	    rdma_require(&outcome->error) < 0)
		return -1;
	if (!*paths)
		return route_find_server(step->server, &outcome->pairs, &outcome->error);

	for (const char *path; (path = strsep(&rest, " "));)
		if (route_find_path(path, &outcome->pairs, &outcome->error) < 0)
			return -1;
	if (pair_list_is_mixed(&outcome->pairs) && strchr(step->paths_text, ' '))
		return error_set(&outcome->error, ERROR_INVALID,
				 "the driver cannot have several kinds of address in one session\nGive all "
				 "paths as IPv4, or all as IPv6.");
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
		[STEP_DETACH] = detach,
		[STEP_RESIZE] = resize,
		[STEP_PROBE] = probe,
		[STEP_CHECK] = check,
		[STEP_ADD_PATH] = connect_path,
		[STEP_RECONNECT_PATH] = connect_path,
		[STEP_REMOVE_PATH] = cut_path,
		[STEP_DISCONNECT_PATH] = cut_path,
	};

	*outcome = (Outcome){ 0 };
	(shared[step->kind] ?: run_driver)(step, outcome);
}
