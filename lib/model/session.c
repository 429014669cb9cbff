#include "model/session.h"

const PathDetails path_details_unknown = { "", -1, -1, -1, -1, -1, -1, -1, -1, -1 };

Session *session_new(Host *host, TransportId transport, Role role, const char *name)
{
	Session *session = NEW(Session);

	object_init(&session->object, OBJECT_SESSION, host);
	session->transport = transport;
	session->watch.kind = OBJECT_WATCH;
	session->role = role;
	session->name = text_duplicate(name);
	session->wanted = SESSION_SETTINGS_UNSET;
	session->settings = SESSION_SETTINGS_UNSET;
	TAILQ_INIT(&session->paths);
	TAILQ_INIT(&session->waiting);
	index_put(&host->sessions[role], session->name, session);
	return session;
}

void session_free(Session *session)
{
	session_retire(session);
	object_clear(&session->object);
	index_clear(&session->mappings);
	text_list_clear(&session->served);
	free(session->name);
	free(session->server);
	free(session);
}

void session_retire(Session *session)
{
	index_remove(&session->object.host->sessions[session->role], session->name, session);
	session->retired = true;
	PATH_FOREACH(path, session)
		path_set_goal(path, PATH_REMOVED);
	object_amend(&session->object);
}

void session_touch_all(Session *session)
{
	object_touch(&session->object);
	PATH_FOREACH(path, session)
		object_touch(&path->object);
	INDEX_FOREACH(Mapping, mapping, &session->mappings)
		object_touch(&mapping->object);
}

Session *session_of_watch(const Object *watch)
{
	return (Session *)((const char *)watch - offsetof(Session, watch));
}

Path *path_of_pulse(const Object *pulse)
{
	return (Path *)((const char *)pulse - offsetof(Path, pulse.object));
}

void session_fail_pending(Session *session, const Error *error)
{
	INDEX_FOREACH_REVERSE(Mapping, mapping, &session->mappings)
		if (mapping->goal == MAPPING_ATTACHED && !mapping->disk.sequence && !mapping->object.busy) {
			mapping_enqueue(mapping, nullptr);
			mapping_fail(mapping, error);
		}
}

bool session_is_open(const Session *session)
{
	return session->present && (session->disks > 0 || session->running == 0);
}

bool session_is_configured(const Session *session)
{
	SessionSettings settings = session->settings;

	return !settings_update(&settings, &session->wanted);
}

const char *session_server(const Session *session, char buffer[static ADDRESS_TEXT_SIZE])
{
	const Path *first = TAILQ_FIRST(&session->paths);

	if (session->server || !first)
		return session->server;
	return address_format(buffer, &first->pair.destination);
}

int session_check_add_path(const Session *session, Error *error)
{
	/* The driver would give the new path no poll connections, and then poll them. */
	if (session->poll_queues)
		return error_set(error, ERROR_UNSAFE,
				 "a path that joins a session with poll queues later would crash the driver\n"
				 "Unmap the device, and map it again with all its paths.");
	if (session->disks == 0)
		return error_set(error, ERROR_CONFLICT, "the session has no device\nMap one first.");
	return 0;
}

Path *session_find_path(const Session *session, const AddressPair *pair)
{
	PATH_FOREACH(path, session)
		if (path_is_listed(path) && pair_matches(&path->pair, pair))
			return path;
	return nullptr;
}

bool session_leads_to(const Session *session, const PairList *pairs)
{
	for (size_t i = 0; i < pairs->count; i++)
		if (session_find_path(session, &(AddressPair){ .destination = pairs->items[i].destination }))
			return true;
	return false;
}

void session_explore(Session *session, Usec when)
{
	session->exploring = (Backoff){ .until = when };
}

PathCount session_count_paths(const Session *session)
{
	PathCount count = {};

	PATH_FOREACH(path, session) {
		count.up += path->connected;
		/* One that is just being tried, or taken out, is not a path that is down. */
		count.total += path->connected || (path->goal != PATH_REMOVED && !path->added);
	}
	return count;
}

PairList session_pairs(const Session *session)
{
	PairList pairs = {};

	PATH_FOREACH(path, session)
		if (path_is_listed(path))
			pair_list_add(&pairs, &path->pair);
	return pairs;
}

void session_list_paths(const Session *session, TextList *texts)
{
	PATH_FOREACH(path, session)
		if (path->goal != PATH_REMOVED)
			text_list_add(texts, PAIR_TEXT(&path->pair));
}

Path *path_new(Session *session, const AddressPair *pair)
{
	Path *path = NEW(Path);

	object_init(&path->object, OBJECT_PATH, session->object.host);
	path->session = session;
	path->pair = *pair;
	path->details = path_details_unknown;
	path->recorded_reconnects = -1;
	path->pulse.object.kind = OBJECT_PULSE;
	TAILQ_INSERT_TAIL(&session->paths, path, link);
	object_amend(&session->object);
	return path;
}

void path_free(Path *path)
{
	TAILQ_REMOVE(&path->session->paths, path, link);
	object_amend(&path->session->object);
	object_clear(&path->object);
	free(path);
}

void path_touch(Path *path)
{
	object_touch(&path->object);
	object_touch(&path->session->object);
}

void path_set_goal(Path *path, PathGoal goal)
{
	if (path->goal == goal)
		return;
	path->goal = goal;
	object_amend(&path->session->object);
	session_touch_all(path->session);
}

void path_forget_failure(Path *path)
{
	error_clear(&path->failure);
	path->backoff = (Backoff){};
}

bool path_is_listed(const Path *path)
{
	return path->goal != PATH_REMOVED || path->present;
}

char *path_reason(const Path *path)
{
	if (path->connected)
		return nullptr;
	if (path->goal != PATH_UP)
		return text_duplicate("it was disconnected on request");
	if (!path->present && path->session->poll_queues && path->session->disks > 0)
		return text_duplicate(
			"it was down at map time, and a session with poll queues takes no path later");
	if (path->pulse.damped_until)
		return text_duplicate("it keeps failing, and is left out for a while");
	if (path->failure.code)
		return text_format("%.*s", error_cause_length(&path->failure), path->failure.text);
	return text_duplicate(path->present ? "the connection was lost" : "it is not set up yet");
}
