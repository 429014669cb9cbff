#include "boot/departure.h"

#include "job/job.h"
#include "kernel/unmount.h"
#include "log.h"
#include "plan/exports.h"
#include "server/life.h"
#include "store.h"
#include "worker/child.h"
#include "worker/workers.h"

constexpr Usec MOUNT_PATIENCE = 15 * SEC;
/* For each stage, since it last got anything done. */
constexpr Usec PATIENCE = 10 * SEC;
constexpr Usec UNMOUNT_PATIENCE = 30 * SEC;

typedef struct Departure {
	Manager *manager;
	unsigned pending;
	size_t done;
	Usec deadline;
	bool writing_back; /* So traffic counts as getting something done. */
	bool failed;
} Departure;

static TextList disks;

/* The loop goes on meanwhile, so that a path which dies now is still cut. */
static void await(Departure *departure, Usec patience)
{
	departure->deadline = clock_now() + patience;
	while (departure->pending > 0 && clock_now() < departure->deadline &&
	       sd_event_run(departure->manager->event, 100 * MSEC) >= 0)
		INDEX_FOREACH(Session, session, &departure->manager->host.sessions[ROLE_CLIENT])
			if (session->traffic_at + PATIENCE > departure->deadline && departure->writing_back)
				departure->deadline = session->traffic_at + PATIENCE;
	departure->failed |= departure->pending > 0;
}

static void unmount_main(pid_t daemon)
{
	unmount_all_on(&disks, MOUNT_PATIENCE);
	_exit(EXIT_SUCCESS);
}

static int on_unmounted(sd_event_source *source, int fd, uint32_t events, void *departure)
{
	((Departure *)departure)->pending = 0;
	return sd_event_source_set_enabled(source, SD_EVENT_OFF);
}

static int unmount(Manager *manager, Error *error)
{
	CLEANUP(sd_event_source_disable_unref_pointer) sd_event_source *child = nullptr;
	Departure stage = { manager, 1, .writing_back = true };

	INDEX_FOREACH(Mapping, mapping, &manager->host.disks)
		if (mapping->managed)
			text_list_add(&disks, mapping_top(mapping) ?: mapping->disk.name);
	if (disks.count == 0)
		return 0;

	int r = child_spawn(manager->event, "rnbdd-unmount", unmount_main, on_unmounted, &stage, &child,
			    error);
	if (r >= 0)
		await(&stage, UNMOUNT_PATIENCE);
	text_list_clear(&disks);
	return r;
}

static void on_progress(Job *job, void *context)
{
	Departure *stage = context;

	if (TAKE(stage->done, job->done) < job->done)
		stage->deadline = clock_now() + PATIENCE;
}

static void on_unmapped(Job *job, void *stage)
{
	((Departure *)stage)->pending = 0;
}

static int unmap(Departure *stage, Error *error)
{
	AUTO_JSON json_object *settings = must(json_tokener_parse("{ \"all\": true, \"force\": true }"));

	if (!job_start(stage->manager, &job_unmap, &(TextList){}, settings,
		       &(JobWatcher){ on_progress, on_unmapped, stage }, error))
		return -1;
	stage->pending = 1;
	await(stage, PATIENCE);
	return 0;
}

static void on_step_done(void *owner, void *subject, const Step *step, const Outcome *outcome)
{
	Departure *stage = owner;

	if (outcome->error.code)
		log_message(LOG_WARNING, "%s", outcome->error.text);
	stage->failed |= outcome->error.code != ERROR_NONE;
	stage->deadline = clock_now() + PATIENCE;
	stage->pending--;
}

static void submit(Departure *stage, const Step *step)
{
	stage->pending++;
	workers_submit(stage->manager->workers, step, on_step_done, stage, nullptr);
}

/* Clients lose all paths at once, and so wait rather than fail. The gates go, so that what lies beneath can.
 */
static void stop_serving(Departure *stage)
{
	Host *host = &stage->manager->host;
	Step step = { .kind = STEP_STOP_SERVING };

	if (host->gates.count == 0)
		return;
	submit(stage, &step);
	await(stage, PATIENCE);
	if (stage->failed)
		return;

	INDEX_FOREACH(Grant, grant, &host->gates) {
		plan_gate(grant, STEP_CLOSE_GATE, &step);
		step.gate.flush = true;
		submit(stage, &step);
	}
	await(stage, MINUTE);
	if (!stage->failed)
		life_end_cleanly(host->life);
}

int depart(Manager *manager, Error *error)
{
	Departure client = { manager }, server = { manager };

	if (unmount(manager, error) < 0 || unmap(&client, error) < 0)
		return -1;
	stop_serving(&server);

	/* A soft reboot keeps /run, where they would count as unmapped by a command. */
	INDEX_FOREACH(Mapping, mapping, &manager->host.mappings)
		if (mapping_is_parked(mapping))
			store_remove(manager->store, &mapping->object);
	return 0;
}
