#include "observer.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>

#include "base/file.h"
#include "kernel/block.h"
#include "kernel/hold.h"
#include "kernel/link-events.h"
#include "kernel/mounts.h"
#include "kernel/uevent.h"
#include "links.h"
#include "log.h"
#include "plan/exports.h"
#include "plan/trust.h"
#include "server/server.h"
#include "transport/transport.h"
#include "worker/worker.h"
#include "worker/workers.h"

/* Disks' counters are read no faster than this, however many there are. */
constexpr Usec SAMPLE_SPACING = 10 * MSEC;

struct Observer {
	Host *host;
	Manager *manager;
	int uevents;
	int mounts;
	bool mounts_stale;
	bool all_stale;      /* Something could not be read. */
	bool earlier_worker; /* It may still change things. */
	sd_event_source *source, *link_source;
	SessionReport report; /* Scratch space. */
};

/* Such a failure says nothing about whether the thing exists. */
static bool lacks_resources(Observer *observer, int r)
{
	bool lacking = r == -EMFILE || r == -ENFILE || r == -ENOMEM;

	observer->all_stale |= lacking;
	return lacking;
}

/* Returns whether anything but a counter changed. */
static bool observe_session(Observer *observer, Session *session, bool detailed)
{
	SessionReport *report = &observer->report;

	if (session->retired)
		return false;

	int r = transports[session->transport]->read_session(session->role, session->name, detailed, report);
	return !lacks_resources(observer, r) && session_observe(session, r == 0 ? report : nullptr);
}

/* A path that came or went may be on another adapter, which only the details tell. */
static void poll_session(Observer *observer, Session *session, bool detailed)
{
	if (observe_session(observer, session, detailed) && !detailed)
		observe_session(observer, session, true);
}

static void observe_hold(Observer *observer, Mapping *mapping)
{
	Hold hold;

	if (!*mapping->hold.uuid)
		return;

	int r = hold_read(mapping->hold.uuid, &hold);
	if (!lacks_resources(observer, r))
		mapping_set_hold(mapping, r < 0 ? nullptr : &hold);
}

static Mapping *find_by_device(const Host *host, const char *name)
{
	char uuid[HOLD_UUID_SIZE];

	if (!text_after(name, "dm-"))
		return index_get(&host->disks, name);
	return host->holds.count == 0 || is_gate_device(name) ||
			       block_read_dm_uuid(name, uuid, sizeof(uuid)) < 0
		       ? nullptr
		       : host_find_hold(host, uuid);
}

static void observe_disk(Observer *observer, const char *name)
{
	const Transport *transport = transport_of_disk(name);
	Mapping *mapping = index_get(&observer->host->disks, name);
	DiskReport report;

	if (!transport)
		return;
	int r = transport->read_disk(name, &report);
	if (r < 0) {
		if (mapping && !lacks_resources(observer, r))
			mapping_lose_disk(mapping);
		return;
	}

	bool known = mapping && mapping->disk.sequence == report.disk.sequence;
	mapping = host_observe_disk(observer->host, &report);

	/* One that we did not just attach may be mounted already. */
	observer->mounts_stale |= !known && !mapping->object.busy;
	if (!known && mapping->session->disks == 1)
		observe_session(observer, mapping->session, true);
}

static void note_user(const char *session_name, const char *disk_name, Access access, void *grant)
{
	grant_add_user(grant, session_name, access);
}

void observer_read_users(Export *export)
{
	GRANT_FOREACH(grant, export) {
		grant_clear_users(grant);
		transports[export->spec.transport]->visit_served(grant->gate_name, note_user, grant);
	}
}

static void note_served(const char *session_name, const char *disk_name, Access access, void *context)
{
	const Host *host = context;
	Session *session = index_get(&host->sessions[ROLE_SERVER], session_name);
	Grant *grant = index_get(&host->gates, disk_name);

	if (session)
		text_list_add(&session->served, grant ? grant->export->spec.name : disk_name);
	if (grant)
		grant_add_user(grant, session_name, access);
}

static void discover_sessions(Observer *observer, TransportId transport, Role role)
{
	CLEANUP(text_list_clear) TextList names = {};

	transports[transport]->list_sessions(role, &names);
	for (size_t i = 0; i < names.count; i++)
		if (!index_get(&observer->host->sessions[role], names.items[i]))
			observe_session(observer,
					session_new(observer->host, transport, role, names.items[i]), true);
}

/* The driver says "online" a moment before the disk reads open. */
static void observe_closed_disks(Observer *observer, Session *session)
{
	if (session->open_disks == session->disks || session_count_paths(session).up == 0)
		return;

	CLEANUP(text_list_clear) TextList names = {};
	INDEX_FOREACH(Mapping, mapping, &session->mappings)
		if (mapping->disk.sequence && !mapping->disk.open)
			text_list_add(&names, mapping->disk.name);
	for (size_t i = 0; i < names.count; i++)
		observe_disk(observer, names.items[i]);
}

static void observe_sessions(Observer *observer, bool detailed)
{
	Host *host = observer->host;

	for (Role role = ROLE_CLIENT; role < ROLE_COUNT; role++) {
		INDEX_FOREACH(Session, session, &host->sessions[role]) {
			poll_session(observer, session, detailed);
			observe_closed_disks(observer, session);
			if (detailed)
				text_list_clear(&session->served);
		}
		for (TransportId transport = 0; transport < TRANSPORT_COUNT; transport++)
			discover_sessions(observer, transport, role);
	}
	if (!detailed)
		return;

	INDEX_FOREACH(Grant, grant, &host->gates)
		grant_clear_users(grant);
	for (TransportId transport = 0; transport < TRANSPORT_COUNT; transport++)
		transports[transport]->visit_served(nullptr, note_served, host);
}

static void note_mount(const char *disk_name, dev_t device, const char *target, void *context)
{
	Mapping *mapping = find_by_device(context, disk_name);

	if (mapping) {
		text_list_add(&mapping->mountpoints, target);
		object_touch(&mapping->object);
	}
}

static void observe_mounts(Observer *observer)
{
	struct pollfd table = { .fd = observer->mounts, .events = POLLPRI };

	observer->mounts_stale |= poll(&table, 1, 0) > 0;
	if (observer->host->disks.count == 0 || !TAKE(observer->mounts_stale, false))
		return;

	INDEX_FOREACH(Mapping, mapping, &observer->host->disks)
		if (mapping->mountpoints.count > 0) {
			text_list_clear(&mapping->mountpoints);
			object_touch(&mapping->object);
		}
	mounts_visit(HOST_MOUNTS, note_mount, observer->host);
}

void observer_scan(Observer *observer)
{
	AUTO_CLOSEDIR DIR *listing = directory_list(AT_FDCWD, "/sys/block");
	CLEANUP(text_list_clear) TextList names = {};
	Object *object;

	INDEX_FOREACH(Mapping, mapping, &observer->host->disks)
		text_list_add(&names, mapping->disk.name);
	for (const char *name; (name = directory_next(listing));)
		if (!index_get(&observer->host->disks, name))
			text_list_add(&names, name);
	for (size_t i = 0; i < names.count; i++)
		observe_disk(observer, names.items[i]);

	INDEX_FOREACH(Mapping, mapping, &observer->host->holds) {
		observe_hold(observer, mapping);
		/* Nobody saw what closed it. */
		if (mapping->hold.sound && !mapping->hold.open && mapping->recovery.trust == TRUST_FULL)
			mapping_doubt(mapping, clock_now());
	}

	/* These lost their disk while no daemon was watching. */
	TAILQ_FOREACH(object, &observer->host->all, all_link) {
		Mapping *mapping = (Mapping *)object;

		if (object->kind == OBJECT_MAPPING && mapping->sequence && !mapping->disk.sequence)
			mapping_lose_disk(mapping);
		else if (object->kind == OBJECT_MAPPING && mapping->managed && *mapping->disk.token.text)
			mapping->refresh |= !mapping->recovery.witness.life;
	}
	INDEX_FOREACH(Export, export, &observer->host->exports)
		export_inspect(export);
	observe_sessions(observer, true);
	observe_mounts(observer);
}

static bool is_session_event(const Uevent *event)
{
	for (TransportId transport = 0; transport < TRANSPORT_COUNT; transport++)
		for (Role role = ROLE_CLIENT; role < ROLE_COUNT; role++)
			if (text_equal(event->subsystem, transports[transport]->subsystems[role]))
				return true;
	return false;
}

static void on_hold_event(Observer *observer, const Uevent *event)
{
	/* A hold that is not known by this name is being built, and is read when that ends. */
	Mapping *mapping = index_get(&observer->host->hold_devices, event->name);

	if (!mapping || text_equal(event->synthetic, OUR_EVENT))
		return;

	/* udev asks for an event when a writer has closed it, which may have changed the partition table. */
	if (event->synthetic) {
		mapping->hold_due = true;
		object_touch(&mapping->object);
	} else if (!mapping->object.busy) {
		observe_hold(observer, mapping);
	}
}

static void on_block_event(Observer *observer, const Uevent *event)
{
	Mapping *mapping = index_get(&observer->host->disks, event->name);

	if (text_after(event->name, "dm-"))
		on_hold_event(observer, event);
	if (event->synthetic)
		return;

	exports_notice_device(observer->host, event->name, text_equal(event->action, "remove"), clock_now());
	/* It may have been reopened already. */
	if (mapping && text_equal(event->action, "offline")) {
		if (!mapping->session->troubled)
			poll_session(observer, mapping->session, false);
		mapping_doubt(mapping, clock_now());
	}
	if (!text_equal(event->action, "add"))
		observe_disk(observer, event->name);
}

static void notice_new_links(Observer *observer)
{
	INDEX_FOREACH(Session, session, &observer->host->sessions[ROLE_CLIENT])
		if (session->automatic)
			session_explore(session, clock_now());
	server_notice_links(observer->manager->server);
}

/* An event only says where to look: by the time that we read it, the device may be another. */
static void drain_uevents(Observer *observer)
{
	bool lost = false, sessions_changed = false, adapters_changed = false;
	Uevent event;

	for (int r; (r = uevent_receive(observer->uevents, &event)) != 0;)
		if (r < 0)
			lost = true;
		else if (text_equal(event.subsystem, "infiniband_verbs") ||
			 text_equal(event.subsystem, "infiniband"))
			adapters_changed = true;
		else if (!text_equal(event.subsystem, "block"))
			sessions_changed |= is_session_event(&event);
		else
			on_block_event(observer, &event);

	/* librdmacm never closes an adapter, and the kernel waits for that before it removes one. */
	if (adapters_changed || lost) {
		workers_replace(observer->manager->workers);
		server_restart(observer->manager->server);
		manager_notice_link(observer->manager);
		notice_new_links(observer);
	}
	if (lost) {
		log_message(LOG_NOTICE, "Some kernel events were lost; reading everything again.");
		observer_scan(observer);
	} else if (sessions_changed) {
		observe_sessions(observer, false);
	}
}

void observer_sample_writes(Session *session, Usec now)
{
	uint64_t sectors, flushes;

	if (!session->unsettled || now - session->sampled_at < session->disks * SAMPLE_SPACING)
		return;
	session->unsettled = false;
	session->sampled_at = now;
	INDEX_FOREACH(Mapping, mapping, &session->mappings)
		/* Our own flush must not be taken for the application's. */
		if (mapping->object.busy)
			session->unsettled = true;
		else if (mapping_needs_settling(mapping) &&
			 block_count_written(mapping->disk.name, &sectors, &flushes) == 0)
			mapping_note_writes(mapping, sectors, flushes, now);
}

static void end_inheritance(Host *host)
{
	INDEX_FOREACH(Session, session, &host->sessions[ROLE_CLIENT])
		INDEX_FOREACH(Mapping, mapping, &session->mappings)
			if (TAKE(mapping->inherited, false))
				object_touch(&mapping->object);
}

void observer_poll(Observer *observer, bool detailed)
{
	bool worker_ended = observer->earlier_worker && !worker_of_earlier_daemon_lives();

	drain_uevents(observer);
	if (TAKE(observer->all_stale, false))
		observer_scan(observer);
	observe_sessions(observer, detailed);
	observe_mounts(observer);
	if (worker_ended) {
		observer->earlier_worker = false;
		end_inheritance(observer->host);
	}
}

void observer_after_step(Observer *observer, Object *object, const Step *step)
{
	drain_uevents(observer);

	if (object->kind == OBJECT_PULSE) {
		poll_session(observer, path_of_pulse(object)->session, false);
	} else if (object->kind == OBJECT_PATH) {
		observe_session(observer, ((Path *)object)->session, true);
	} else if (object->kind == OBJECT_SESSION) {
		observe_session(observer, (Session *)object, true);
	} else if (object->kind == OBJECT_MAPPING) {
		Mapping *mapping = (Mapping *)object;

		if (step->kind != STEP_ATTACH && mapping->disk.sequence)
			observe_disk(observer, step->disk.name);
		if (step->kind != STEP_ATTACH)
			observe_hold(observer, mapping);
		if (mapping->session->disks == 0)
			observe_session(observer, mapping->session, true);
	}
}

static int on_uevent(sd_event_source *source, int fd, uint32_t events, void *context)
{
	drain_uevents(context);
	return 0;
}

static int on_link_event(sd_event_source *source, int fd, uint32_t events, void *context)
{
	Observer *observer = context;

	INDEX_FOREACH(Session, session, &observer->host->sessions[ROLE_CLIENT])
		PATH_FOREACH(path, session) {
			path->pulse.nudged = path->connected;
			object_touch(&session->object);
		}
	manager_notice_link(observer->manager);
	if (link_events_drain(fd))
		notice_new_links(observer);
	return 0;
}

int observer_new(Manager *manager, Observer **result, Error *error)
{
	Observer *observer = *result = NEW(Observer);

	observer->host = &manager->host;
	observer->manager = manager;
	observer->earlier_worker = true;
	observer->uevents = uevent_open();
	observer->mounts = open(HOST_MOUNTS, O_RDONLY | O_CLOEXEC);
	if (observer->mounts < 0)
		return error_set(error, ERROR_FAILED, "cannot open " HOST_MOUNTS ": %m");

	int r = observer->uevents;
	if (r < 0 ||
	    (r = sd_event_add_io(manager->event, &observer->source, r, EPOLLIN, on_uevent, observer)) < 0 ||
	    (r = link_events_open()) < 0 ||
	    (r = sd_event_add_io(manager->event, &observer->link_source, r, EPOLLIN, on_link_event,
				 observer)) < 0 ||
	    (r = sd_event_source_set_io_fd_own(observer->link_source, true)) < 0)
		return error_set(error, ERROR_FAILED, "cannot listen to the kernel's events: %s",
				 strerror(-r));
	return 0;
}

void observer_free(Observer *observer)
{
	if (!observer)
		return;
	sd_event_source_disable_unref(observer->source);
	sd_event_source_disable_unref(observer->link_source);
	close_pointer(&observer->uevents);
	close_pointer(&observer->mounts);
	free(observer);
}
