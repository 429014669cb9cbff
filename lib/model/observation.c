#include "model/observation.h"

#include <sys/param.h>

#include "model/mapping.h"
#include "model/session.h"

/* A path that fails this often, each time within STEADY_TIME, is left out: for 4 s, and up to 64 s. */
constexpr int FREE_FLAPS = 3;
constexpr Usec STEADY_TIME = 10 * SEC;
constexpr Usec FIRST_DAMPING = 4 * SEC;

/* A server's default. */
constexpr int QUEUE_DEPTH = 512;

static Mapping *find_claimant(Session *session, const DiskReport *report)
{
	Mapping *mapping = index_get(&session->mappings, report->remote);

	if (!mapping || !mapping->managed || mapping->disk.sequence)
		return nullptr;
	/* A mapping that had a disk takes no other: someone replaced it, and it may hold other data. */
	if (mapping->sequence)
		return mapping->sequence == report->disk.sequence ? mapping : nullptr;
	Access wanted = mapping->spec.access, access = report->disk.access;
	bool fits = wanted == ACCESS_DEFAULT
			    ? access == ACCESS_RW || (access == ACCESS_RO && session->has_channel)
			    : access == wanted;
	return fits && mapping->spec.poll_queues == report->poll_queues ? mapping : nullptr;
}

Mapping *host_observe_disk(Host *host, const DiskReport *report)
{
	Mapping *mapping = index_get(&host->disks, report->disk.name);

	if (mapping && mapping->disk.sequence != report->disk.sequence) {
		mapping_lose_disk(mapping);
		mapping = nullptr;
	}
	if (!mapping) {
		Session *session =
			index_get(&host->sessions[ROLE_CLIENT], report->session)
				?: session_new(host, report->transport, ROLE_CLIENT, report->session);

		session->poll_queues = report->poll_queues;
		mapping = find_claimant(session, report)
				  ?: mapping_new_unmanaged(session, report->disk.name, report->remote,
							   report->disk.access);
	}
	mapping_set_disk(mapping, &report->disk);
	return mapping;
}

void mapping_lose_disk(Mapping *mapping)
{
	/* If we did not unmap it, an administrator did: do not undo that. */
	mapping->goal = MAPPING_DETACHED;
	mapping_set_disk(mapping, nullptr);
	text_list_clear(&mapping->mountpoints);
	if (!mapping->managed)
		mapping_release_name(mapping);
}

static void note_transition(Path *path, bool connected, Usec now)
{
	Pulse *pulse = &path->pulse;
	bool asked_for = path->goal != PATH_UP || path->hurry || path->session->disks == 0;

	if (!connected && !asked_for)
		pulse->flaps = now - pulse->changed_at < STEADY_TIME ? pulse->flaps + 1 : 0;
	pulse->damped_until = !connected && !asked_for && pulse->flaps > FREE_FLAPS
				      ? now + (FIRST_DAMPING << MIN(pulse->flaps - FREE_FLAPS - 1, 4))
				      : 0;
	pulse->changed_at = pulse->heard_at = now;
	pulse->silent = pulse->answers = false;
}

static void note_traffic(Path *path, const Traffic *traffic, Usec now)
{
	Session *session = path->session;
	Traffic *before = &path->pulse.traffic;

	/* Other policies count only what is sent, but a dead path takes no more than fills the queue. */
	if (session->settings.policy == POLICY_MIN_INFLIGHT
		    ? traffic->sent - traffic->inflight != before->sent - before->inflight
		    : traffic->sent - path->pulse.sent_when_heard > QUEUE_DEPTH) {
		path->pulse.heard_at = now;
		path->pulse.sent_when_heard = traffic->sent;
	}
	if (traffic->sent != before->sent)
		session->traffic_at = now;
	session->unsettled |= traffic->writes != before->writes;
	*before = *traffic;
}

/* While no daemon ran, the driver may have lost the server and reopened the disks. */
static void note_reconnects(Path *path, int64_t reconnects, Usec now)
{
	int64_t recorded = TAKE(path->recorded_reconnects, -1);

	if (reconnects != path->details.reconnects)
		object_amend(&path->session->object);
	if (recorded >= 0 && recorded != reconnects)
		INDEX_FOREACH(Mapping, mapping, &path->session->mappings)
			if (mapping->sequence)
				mapping_doubt(mapping, now);
}

static bool path_observe(Path *path, const PathReport *report, bool detailed)
{
	bool connected = report && report->connected;
	bool changed = path->present != (report != nullptr) || path->connected != connected;

	Usec now = clock_now();

	if (connected != path->connected)
		note_transition(path, connected, now);
	if (report)
		note_traffic(path, &report->traffic, now);
	if (report && detailed)
		note_reconnects(path, report->details.reconnects, now);
	if (connected && !path->connected) {
		path_forget_failure(path);
		path->halted = false;
		path->hurry = false;
	}
	path->present = report != nullptr;
	path->connected = connected;
	if (!report)
		path->halted = path->spent = false;
	path->shedding &= report && !connected;
	if (report && path->pair.source.kind == ADDRESS_NONE)
		path->pair.source = report->pair.source;
	if (report)
		TEXT_COPY(path->kernel_name, report->kernel_name);
	if (!report || detailed)
		path->details = report ? report->details : path_details_unknown;
	if (changed)
		path_touch(path);
	return changed;
}

static const PathReport *find_report(const SessionReport *report, const Path *path)
{
	for (size_t i = 0; report && i < report->path_count; i++)
		if (pair_matches(&report->paths[i].pair, &path->pair))
			return &report->paths[i];
	return nullptr;
}

/* Whether the kernel's session of this name was made by someone else, perhaps to another server. */
static bool is_impostor(const Session *session, const SessionReport *report)
{
	if (!session->server || !report || report->path_count == 0)
		return false;

	PATH_FOREACH(path, session)
		if (find_report(report, path))
			return false;
	INDEX_FOREACH(Mapping, mapping, &session->mappings)
		if (mapping->managed && mapping->disk.sequence)
			return false;
	return true;
}

static void disown(Session *session)
{
	Error error;

	error_set(&error, ERROR_CONFLICT,
		  "the session %s was set up by other means meanwhile\nChoose another name with --session.",
		  session->name);
	session_fail_pending(session, &error);
	free(TAKE(session->server, nullptr));
	session->port = 0;
	session->has_channel = false;
	session->wanted = SESSION_SETTINGS_UNSET;
}

bool session_observe(Session *session, const SessionReport *report)
{
	SessionSettings settings = report ? report->settings : SESSION_SETTINGS_UNSET;
	bool changed = session->present != (report != nullptr) ||
		       session->settings.policy != settings.policy ||
		       session->settings.max_reconnects != settings.max_reconnects;
	/* Our own steps take paths away when they close the session, or fail to open it. */
	bool undisturbed = report && session->attaching == 0 && session->detaching == 0;

	if (is_impostor(session, report))
		disown(session);
	session->present = report != nullptr;
	session->settings = settings;

	PATH_FOREACH(path, session) {
		const PathReport *found = find_report(report, path);

		if (!found && path->goal != PATH_REMOVED && !path->shedding &&
		    (session->server ? path->present && undisturbed : !path->object.busy && !path->added)) {
			session->automatic = false;
			path_set_goal(path, PATH_REMOVED);
		}
		if (report && !found)
			path->recorded_reconnects = -1;
		changed |= path_observe(path, found, report && report->detailed);
	}

	for (size_t i = 0; report && i < report->path_count; i++)
		if (!session_find_path(session, &report->paths[i].pair))
			changed |= path_observe(path_new(session, &report->paths[i].pair), &report->paths[i],
						report->detailed);

	if (changed)
		session_touch_all(session);
	return changed;
}
