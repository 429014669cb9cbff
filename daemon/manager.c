#include "manager.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "base/bus-names.h"
#include "binder.h"
#include "bus/bus.h"
#include "job/job.h"
#include "links.h"
#include "log.h"
#include "observer.h"
#include "plan/exports.h"
#include "plan/progress.h"
#include "plan/pulse.h"
#include "reconcile.h"
#include "server/folders.h"
#include "server/life.h"
#include "server/server.h"
#include "store.h"
#include "worker/workers.h"

constexpr Usec BUSY_TICK = 100 * MSEC;
constexpr Usec SIGNAL_DELAY_MAX = 900 * MSEC;

/* rnbd-boot.service makes it, as the first thing at shutdown. */
#define STOPPING_FILE RUNTIME_DIRECTORY "/stopping"

Manager *manager_new(void)
{
	Manager *manager = NEW(Manager);

	manager->lock = -1;
	host_init(&manager->host);
	return manager;
}

void manager_free(Manager *manager)
{
	log_flush();
	sd_event_source_disable_unref(manager->reconciler);
	sd_event_source_disable_unref(manager->tick);
	bus_free(manager->bus);
	server_free(manager->server);
	jobs_free(manager->jobs);
	binder_free(manager->binder);
	workers_free(manager->workers);
	links_free(manager->links);
	observer_free(manager->observer);
	store_free(manager->store);
	host_clear(&manager->host);
	sd_event_unref(manager->event);
	close_pointer(&manager->lock);
	free(manager);
}

void manager_refresh(Manager *manager, bool detailed)
{
	observer_poll(manager->observer, detailed);
	reconcile(manager);
}

static bool is_working(const Manager *manager)
{
	return workers_busy(manager->workers) || jobs_busy(manager->jobs);
}

static void schedule_tick(Manager *manager)
{
	bool busy = is_working(manager) || bus_has_news(manager->bus) || server_busy(manager->server);
	Usec interval = busy ? BUSY_TICK : host_watch_interval(&manager->host, clock_now());
	Usec due = clock_now() + interval, scheduled;

	if (sd_event_source_get_enabled(manager->tick, nullptr) > 0) {
		sd_event_source_get_time(manager->tick, &scheduled);
		if (scheduled <= due)
			return;
	} else if (!busy && TAILQ_EMPTY(&manager->host.all)) {
		return;
	}
	sd_event_source_set_time(manager->tick, due);
	sd_event_source_set_time_accuracy(manager->tick, interval / 10);
	sd_event_source_set_enabled(manager->tick, SD_EVENT_ONESHOT);
}

static int on_tick(sd_event_source *source, uint64_t scheduled, void *context)
{
	Manager *manager = context;
	Usec now = clock_now();

	/* A path's state has no event, so it is polled. A tick that only sends signals can do without. */
	if (is_working(manager) || now - manager->polled_at >= host_watch_interval(&manager->host, now) / 2) {
		observer_poll(manager->observer, false);
		manager->polled_at = now = clock_now();
	}
	manager->host.stopping = manager->host.leaving || access(STOPPING_FILE, F_OK) == 0;
	INDEX_FOREACH(Session, session, &manager->host.sessions[ROLE_CLIENT]) {
		observer_sample_writes(session, now);
		session_advance(session, now);
	}
	exports_advance(&manager->host, now);
	binder_tick(manager->binder, now);
	links_tick(manager->links, now);
	reconcile(manager);
	jobs_tick(manager->jobs, now);
	log_flush();

	/* Signals would take a batch's time, and tell of much that does not last. */
	if (!jobs_take_batch_progress(manager->jobs) || now - manager->announced_at >= SIGNAL_DELAY_MAX) {
		bus_announce(manager->bus);
		manager->announced_at = now;
	}
	return 0;
}

static int after_any_event(sd_event_source *source, void *context)
{
	reconcile(context);
	schedule_tick(context);
	return 0;
}

static int take_lock(Manager *manager, Error *error)
{
	mkdir(RUNTIME_DIRECTORY, 0755);
	manager->lock = open(RUNTIME_DIRECTORY "/lock", O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	if (manager->lock < 0)
		return error_set(error, ERROR_FAILED, "cannot write to " RUNTIME_DIRECTORY ": %m");
	if (flock(manager->lock, LOCK_EX | LOCK_NB) < 0)
		return error_set(error, ERROR_CONFLICT, "another rnbdd is running\nStop that one first.");
	return 0;
}

static void start_own_job(Manager *manager, const JobType *type)
{
	AUTO_JSON json_object *settings = must(json_object_new_object());
	Error error;

	if (!job_start(manager, type, &(TextList){}, settings, nullptr, &error))
		log_message(LOG_ERR, "%s", error.text);
}

void manager_notice_link(Manager *manager)
{
	manager->link_changes++;
	if (!manager->host.stopping && TAKE(manager->links_awaited, false))
		start_own_job(manager, &job_restore_links);
}

static int on_hangup(sd_event_source *source, const struct signalfd_siginfo *info, void *manager)
{
	start_own_job(manager, &job_apply);
	return 0;
}

static int set_up_loop(Manager *manager, Error *error)
{
	int r;

	if ((r = sd_event_default(&manager->event)) < 0 ||
	    (r = sd_event_add_signal(manager->event, nullptr, SIGTERM, nullptr, nullptr)) < 0 ||
	    (r = sd_event_add_signal(manager->event, nullptr, SIGINT, nullptr, nullptr)) < 0 ||
	    (r = sd_event_add_signal(manager->event, nullptr, SIGHUP, on_hangup, manager)) < 0 ||
	    (r = sd_event_set_watchdog(manager->event, true)) < 0 ||
	    (r = sd_event_add_post(manager->event, &manager->reconciler, after_any_event, manager)) < 0 ||
	    (r = sd_event_source_set_priority(manager->reconciler, SD_EVENT_PRIORITY_IMPORTANT)) < 0 ||
	    (r = sd_event_add_time(manager->event, &manager->tick, CLOCK_MONOTONIC, 0, 0, on_tick, manager)) <
		    0)
		return error_set(error, ERROR_FAILED, "cannot set up the event loop: %s", strerror(-r));
	return 0;
}

int manager_start(Manager *manager, Error *error)
{
	if (take_lock(manager, error) < 0 || set_up_loop(manager, error) < 0)
		return -1;

	manager->host.life = life_load();
	manager->jobs = jobs_new();
	manager->server = server_new(manager);
	manager->binder = binder_new(manager);
	if (workers_new(manager->event, &manager->workers, error) < 0 ||
	    links_new(manager, &manager->links, error) < 0 ||
	    store_new(&manager->host, &manager->store, error) < 0 ||
	    observer_new(manager, &manager->observer, error) < 0 ||
	    bus_new(manager, &manager->bus, error) < 0)
		return -1;

	store_load(manager->store);
	observer_scan(manager->observer);
	links_sweep(manager->links);
	folders_sweep(&manager->host);
	if (!manager->host.leaving)
		start_own_job(manager, &job_restore);
	reconcile(manager);
	return 0;
}
