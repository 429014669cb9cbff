#include "steps/hold.h"

#include <errno.h>

#include "kernel/block.h"
#include "kernel/hold.h"
#include "kernel/module.h"
#include "steps/channel.h"
#include "steps/succession.h"
#include "steps/witness.h"
#include "transport/transport.h"

static int enter(const Step *step, Outcome *outcome)
{
	return succession_enter(step, bytes_hash(step->hold.uuid, strlen(step->hold.uuid)), &outcome->error);
}

static int kernel_error(int r, Outcome *outcome)
{
	return r >= 0 ? 0
		      : error_set(&outcome->error, ERROR_FAILED,
				  "the kernel refused to set up the device that holds its I/O: %s\nSee the "
				  "kernel log, or use --hold 0.",
				  strerror(-r));
}

static int load_modules(Error *error)
{
	if (module_load("dm_multipath", "CONFIG_DM_MULTIPATH", error) < 0 ||
	    module_load("dm_round_robin", "CONFIG_DM_MULTIPATH", error) < 0)
		return error_set(error, error->code, "%s Or use --hold 0.", error->text);
	return 0;
}

int hold_step_build(const Step *step, Outcome *outcome)
{
	const HoldOrder *order = &step->hold;
	const Disk *disk = &step->disk;
	AUTO_CLOSE int turn = enter(step, outcome);
	bool bare = !*disk->token.text;

	outcome->witness = step->witness;
	if (turn < 0 || load_modules(&outcome->error) < 0 ||
	    kernel_error(hold_build(order->uuid, order->name, disk), outcome) < 0)
		return -1;
	if (disk->access != ACCESS_RO && (bare || disk->volatile_cache) &&
	    kernel_error(hold_start_counting(order->uuid), outcome) < 0)
		return -1;

	if (!order->open)
		return kernel_error(hold_set(order->uuid, disk, false, order->queueing), outcome);

	/* A disk whose start cannot be read is still worth having. */
	hold_update_partitions(order->uuid, order->name, disk);
	if (bare && witness_settle(step, outcome) < 0) {
		outcome->witness = step->witness;
		error_clear(&outcome->error);
	}
	outcome->witness.size = disk->size;
	return 0;
}

int hold_step_set(const Step *step, Outcome *outcome)
{
	AUTO_CLOSE int turn = enter(step, outcome);

	return turn < 0 ? -1
			: kernel_error(hold_set(step->hold.uuid, &step->disk, step->hold.open,
						step->hold.queueing),
				       outcome);
}

int hold_step_remove(const Step *step, Outcome *outcome)
{
	int r = *step->hold.uuid ? hold_remove(step->hold.uuid, step->force) : 0;

	return r == -EBUSY ? error_set(&outcome->error, ERROR_IN_USE, "it is in use")
			   : kernel_error(r, outcome);
}

static int read_open_disk(const Step *step, Disk *disk, Error *error)
{
	const Transport *transport = transports[step->transport];
	AUTO_FREE SessionReport *session = NEW(SessionReport);
	bool connected = false;
	DiskReport report;

	transport->read_session(ROLE_CLIENT, step->session, false, session);
	for (size_t i = 0; i < session->path_count; i++)
		connected |= session->paths[i].connected;
	if (!connected || transport->read_disk(step->disk.name, &report) < 0 ||
	    report.disk.sequence != step->disk.sequence || !report.disk.open)
		return error_set(error, ERROR_UNREACHABLE, "the connection to %s was lost\nTry again.",
				 step->server);
	*disk = report.disk;
	return 0;
}

int hold_step_sift(const Step *step, Outcome *outcome)
{
	bool readable = block_read_uncached(&step->disk, 0) == 0;
	Disk disk;

	/* An export that is fenced, or whose disk is missing, fails every read. Only the server can tell. */
	if (read_open_disk(step, &disk, &outcome->error) < 0 ||
	    (*step->disk.token.text && channel_check_life(step, outcome) < 0 &&
	     (outcome->heard || !readable)))
		return -1;

	AUTO_CLOSE int turn = enter(step, outcome);
	if (turn < 0 || read_open_disk(step, &disk, &outcome->error) < 0)
		return -1;
	error_clear(&outcome->error);
	return kernel_error(hold_pass_errors(step->hold.uuid, &disk), outcome);
}

static int ask_to_resume(Step *step, Outcome *outcome)
{
	bool at_risk = step->disk.volatile_cache && witness_is_outdated(step);

	step->access = step->disk.access;
	if (channel_resume_export(step, at_risk, outcome) == 0)
		return 0;

	/* The driver can reopen a token's path by itself only while nothing has happened to the export. */
	if (outcome->heard || !step->hold.reopened)
		return -1;
	error_clear(&outcome->error);
	return 0;
}

int hold_step_resume(const Step *step, Outcome *outcome)
{
	Step completed = *step;
	Disk disk;

	outcome->witness = step->witness;
	if (*step->disk.token.text && ask_to_resume(&completed, outcome) < 0)
		return -1;
	if (transports[step->transport]->steps[STEP_REMAP](&completed, outcome) < 0)
		return *step->disk.token.text ? channel_hide_token(step, outcome) : -1;
	if (read_open_disk(step, &disk, &outcome->error) < 0)
		return -1;

	/* What is lost is lost, and the user has accepted that. */
	if (step->force || outcome->witness.life != step->witness.life)
		witness_count(step, &outcome->witness);
	if (*step->disk.token.text || !*step->hold.uuid)
		return 0;

	if (witness_look(step, &disk, outcome) < 0 && step->witness.content && !step->force)
		return -1;
	error_clear(&outcome->error);
	outcome->witness.size = disk.size;
	outcome->final = !step->force && witness_compare(step, &outcome->witness, &outcome->error) < 0;
	return outcome->final ? -1 : 0;
}
