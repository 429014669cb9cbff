#include "plan/progress.h"

#include <string.h>

#include "plan/exports.h"
#include "plan/pulse.h"
#include "plan/trust.h"

constexpr int FEW_SESSIONS = 4;
constexpr Usec EXPLORING_PAUSE_MAX = 20 * SEC;
/* Just under the time that the driver waits for the server's goodbye when it closes a path. */
constexpr Usec GOODBYE_PATIENCE = 29 * SEC;

static void path_fail(Path *path, const Error *error, Usec now)
{
	/* A server that is away, booting or holding on to the old path may be ready at any moment. */
	bool passing = error->code == ERROR_UNREACHABLE;

	if (!text_equal(path->failure.text, error->text))
		session_touch_all(path->session);
	path->failure = *error;
	path->pulse.answers = false;
	backoff_extend(&path->backoff, 200 * MSEC, passing ? 500 * MSEC : 30 * SEC, now);
}

static void count_step(Session *session, StepKind kind, int change)
{
	session->running += change;
	session->attaching += kind == STEP_ATTACH ? change : 0;
	session->detaching += kind == STEP_DETACH ? change : 0;
	object_touch(&session->object);
}

void step_begin(Object *object, const Step *step, Usec now)
{
	object->busy = true;
	if (object->kind == OBJECT_MAPPING) {
		count_step(((Mapping *)object)->session, step->kind, 1);
		trust_begin_step((Mapping *)object, step, now);
	}
	if (object->kind == OBJECT_PULSE)
		pulse_begin_step(path_of_pulse(object), now);

	if (object->kind == OBJECT_EXPORT)
		export_begin_step((Export *)object, step);
	if (step->kind == STEP_DESCRIBE)
		((Mapping *)object)->refresh = false;
	if (step->kind == STEP_REMOVE_PATH)
		((Path *)object)->shedding = ((Path *)object)->goal != PATH_REMOVED;
	if (step->kind == STEP_DISCONNECT_PATH) {
		Path *path = (Path *)object;

		path->cut_at = now;
		path->halted = true;
		path->restart = false;
		object_amend(&path->session->object);
	}
}

static void end_attach(Mapping *mapping, const Outcome *outcome, Usec now)
{
	Session *session = mapping->session;

	mapping->recovery.witness.life = outcome->witness.life;
	mapping->object.unsaved = true;
	if (outcome->transient && !mapping->disk.sequence) {
		session->refused_since = session->refused_since ?: now;
		if (now - session->refused_since < REFUSAL_PATIENCE) {
			if (!session->refusal.code)
				session_touch_all(session);
			session->refusal = outcome->error;
			backoff_extend(&session->backoff, 50 * MSEC, SEC, now);
			return;
		}
	}
	if (session->refusal.code)
		session_touch_all(session);
	session->refused_since = 0;
	session->backoff = (Backoff){};
	error_clear(&session->refusal);

	if (!outcome->error.code || mapping->disk.sequence || mapping->goal == MAPPING_DETACHED)
		return;
	mapping_fail(mapping, &outcome->error);

	/* The others would only wait for the same result, one after another. */
	if (outcome->error.code == ERROR_UNREACHABLE && !outcome->heard) {
		session->probed_at = 0;
		session_fail_pending(session, &outcome->error);
	}
}

static void end_describe(Mapping *mapping, const Outcome *outcome, Usec now)
{
	mapping->failure = outcome->error;
	if (!outcome->heard) {
		/* The next news will then be of everything. */
		mapping->session->generation = 0;
		return;
	}

	/* The server's disk can go and come back while the session is healthy. */
	uint64_t life = mapping->recovery.witness.life;
	if (outcome->final && mapping->disk.sequence)
		mapping_set_trust(mapping, TRUST_LOST, &outcome->error);
	else if (mapping->disk.sequence && (outcome->error.code == ERROR_UNREACHABLE ||
					    (life && !outcome->error.code && life != outcome->witness.life)))
		mapping_doubt(mapping, now);
	if (outcome->error.code)
		return;
	if (!life && mapping->recovery.trust == TRUST_FULL) {
		mapping->recovery.witness.life = outcome->witness.life;
		object_amend(&mapping->object);
	}

	/* Only growing is safe without being asked. A request that is under way decides for itself. */
	if (outcome->size != mapping->export_size && outcome->size > mapping->disk.size &&
	    !mapping->object.item)
		mapping->new_size = outcome->size;
	mapping->export_size = outcome->size;
}

static void note_news(Mapping *mapping)
{
	if (mapping && mapping->managed && *mapping->disk.token.text) {
		mapping->refresh |= mapping->recovery.trust == TRUST_FULL;
		mapping->recovery.backoff = (Backoff){};
		object_touch(&mapping->object);
	}
}

static void add_new_paths(Session *session, const PairList *found)
{
	for (const AddressPair *pair = found->items; pair < found->items + found->count; pair++) {
		PairList together = session_pairs(session);

		pair_list_add(&together, pair);
		if (together.count < PATHS_MAX && !pair_list_is_mixed(&together) &&
		    !session_find_path(session, &(AddressPair){ .destination = pair->destination })) {
			path_new(session, pair);
			session_touch_all(session);
		}
	}
}

static void end_exploring(Session *session, const Outcome *outcome, Usec now)
{
	const Contact *contact = &outcome->contact;

	backoff_extend(&session->exploring, 4 * SEC, FOREVER, now);
	if (session->exploring.delay > EXPLORING_PAUSE_MAX)
		session->exploring.until = 0;

	/* The name may mean another server by now. */
	if (outcome->error.code || !session_leads_to(session, &contact->pairs))
		return;
	if (*contact->pass.text && !secret_matches(&contact->pass, &session->pass)) {
		session->pass = contact->pass;
		object_amend(&session->object);
	}
	if (session->automatic && !session->retired && session_check_add_path(session, &(Error){}) == 0)
		add_new_paths(session, &contact->pairs);
}

static bool was_connected_before(const Session *session, Usec then)
{
	PATH_FOREACH(path, session)
		if (path->connected && path->pulse.changed_at >= then)
			return false;
	return session->open_disks > 0 && session_count_paths(session).up > 0;
}

static Usec news_interval(const Session *session)
{
	if (session->troubled)
		return SEC;
	return session->object.host->sessions[ROLE_CLIENT].count <= FEW_SESSIONS ? 2 * SEC : 3 * SEC;
}

static void end_watch(Session *session, const Outcome *outcome, Usec now)
{
	AUTO_FREE char *names = text_duplicate(outcome->list);
	Usec asked_after = TAKE(session->news_due, now + news_interval(session));

	if (outcome->error.code)
		return;

	if (text_equal(names, NEWS_OF_ALL) ||
	    (*session->server_name.text && !secret_matches(&session->server_name, &outcome->server)))
		session_explore(session, now);
	session->forgotten |= !outcome->session_known && was_connected_before(session, asked_after);
	session->server_name = outcome->server;
	session->generation = outcome->generation;
	if (text_equal(names, NEWS_OF_ALL))
		INDEX_FOREACH(Mapping, mapping, &session->mappings)
			note_news(mapping);
	else
		LIST_FOREACH_WORD(name, names)
			note_news(index_get(&session->mappings, name));
}

static void end_mapping_step(Mapping *mapping, const Step *step, const Outcome *outcome, Usec now)
{
	count_step(mapping->session, step->kind, -1);
	if (outcome->answered)
		mapping->session->answered_at = now;
	if (step->kind == STEP_ATTACH) {
		end_attach(mapping, outcome, now);
		return;
	}

	if (step->kind == STEP_TUNE) {
		mapping->tuned_sequence = step->disk.sequence;
		return;
	}
	if (trust_end_step(mapping, step, outcome, now))
		return;
	if (step->kind == STEP_DESCRIBE) {
		end_describe(mapping, outcome, now);
		return;
	}

	mapping->waited = 0;
	if (step->kind == STEP_DETACH && outcome->transient && (mapping->object.item || !mapping->named)) {
		mapping->waited = outcome->waited;
		return;
	}

	mapping->failure = outcome->error;
	mapping->force = false;
	mapping->new_size = 0;
	if (step->kind == STEP_DETACH && *mapping->hold.name && !mapping->disk.sequence) {
		backoff_extend(&mapping->backoff, SEC, SEC, now);
		mapping->session->troubled = true;
	}
	if (step->kind != STEP_DETACH || !mapping->disk.sequence)
		return;

	if (mapping->named)
		mapping_set_goal(mapping, MAPPING_ATTACHED);
	else
		mapping_disown(mapping);
}

/* A name may have IPv4 and IPv6 addresses, but a session has one kind: that of which most answered. */
static void keep_one_address_kind(Session *session)
{
	unsigned answers[ADDRESS_GID + 1] = {};
	AddressKind best = ADDRESS_NONE;

	PATH_FOREACH(path, session)
		answers[path->pair.destination.kind] += path->reachable;
	PATH_FOREACH(path, session)
		if (answers[path->pair.destination.kind] > answers[best])
			best = path->pair.destination.kind;
	PATH_FOREACH(path, session)
		if (path->pair.destination.kind != best)
			path_set_goal(path, PATH_REMOVED);
}

static void end_probe(Session *session, const Step *step, const Outcome *outcome, Usec now)
{
	for (size_t i = 0; i < outcome->pairs.count; i++) {
		Path *path = session_find_path(session, &step->pairs.items[i]);
		Error error;

		if (!path)
			continue;
		path->pair = outcome->pairs.items[i];
		path->reachable = reach_error(outcome->reach[i], &path->pair, session->port, &error) == 0;
		if (path->reachable)
			path_forget_failure(path);
		else
			path_fail(path, &error, now);
	}

	if (outcome->error.code) {
		session_fail_pending(session, &outcome->error);
		return;
	}
	keep_one_address_kind(session);
	session->probed_at = now;
}

static void end_session_step(Session *session, const Step *step, const Outcome *outcome, Usec now)
{
	switch (step->kind) {
	case STEP_PROBE:
		end_probe(session, step, outcome, now);
		break;
	case STEP_CHECK:
		session->check = false;
		session->answered_at = now;
		break;
	case STEP_CONFIGURE:
		session->failure = outcome->error;
		if (outcome->error.code)
			session->wanted = SESSION_SETTINGS_UNSET;
		object_amend(&session->object);
		session_touch_all(session);
		break;
	default:
		session->failure = outcome->error;
		session->reset_stats = false;
	}
}

/* A server that has lost the session takes it anew over an added path only if that is its first. */
static void make_way(Path *path)
{
	if (session_count_paths(path->session).up > 0)
		return;
	PATH_FOREACH(other, path->session)
		if (other->present) {
			other->shedding = true;
			path->backoff.delay = 0;
		}
}

static void end_path_step(Path *path, const Step *step, const Outcome *outcome, Usec now)
{
	bool cutting = step->kind == STEP_DISCONNECT_PATH || step->kind == STEP_REMOVE_PATH;

	path->force = false;
	path->transient = outcome->transient;
	path->spent |= step->kind == STEP_DISCONNECT_PATH && now - path->cut_at >= GOODBYE_PATIENCE;
	if (step->kind == STEP_RECONNECT_PATH)
		path->hurry = outcome->transient;
	if (cutting && outcome->error.code && path->present) {
		path->halted = path->pulse.silent = false;
		path->failure = outcome->error;
		path_set_goal(path, PATH_UP);
	} else if (!cutting && !path->connected) {
		Error lost;

		error_set(&lost, ERROR_UNREACHABLE, "the connection was lost at once");
		path_fail(path, outcome->error.code ? &outcome->error : &lost, now);
		if (step->kind == STEP_ADD_PATH && outcome->error.code == ERROR_CONFLICT && !path->added)
			make_way(path);
	}
	path_touch(path);
}

void step_end(Object *object, const Step *step, const Outcome *outcome, Usec now)
{
	object->busy = false;
	if (object->kind == OBJECT_PULSE) {
		path_touch(path_of_pulse(object));
		pulse_end_step(path_of_pulse(object), step, outcome, now);
		return;
	}
	object_touch(object->kind == OBJECT_WATCH ? &session_of_watch(object)->object : object);

	if (step->kind == STEP_LOOK_UP)
		end_exploring(session_of_watch(object), outcome, now);
	else if (object->kind == OBJECT_WATCH)
		end_watch(session_of_watch(object), outcome, now);
	else if (object->kind == OBJECT_EXPORT)
		export_end_step((Export *)object, step, outcome, now);
	else if (object->kind == OBJECT_NAMESPACE)
		namespace_end_step((Namespace *)object, outcome, now);
	else if (object->kind == OBJECT_MAPPING)
		end_mapping_step((Mapping *)object, step, outcome, now);
	else if (object->kind == OBJECT_SESSION)
		end_session_step((Session *)object, step, outcome, now);
	else
		end_path_step((Path *)object, step, outcome, now);
}

void session_advance(Session *session, Usec now)
{
	bool due = backoff_expire(&session->backoff, now) ||
		   (session->has_channel && now >= session->news_due) ||
		   (session->exploring.until && now >= session->exploring.until);

	PATH_FOREACH(path, session) {
		if (path->pulse.damped_until && now >= path->pulse.damped_until) {
			path->pulse.damped_until = 0;
			session_touch_all(session);
		}

		due |= backoff_expire(&path->backoff, now) || pulse_is_due(path, now, &(PulseOrder){});
	}
	trust_advance(session, now);
	if (due)
		object_touch(&session->object);

	/* The driver reopens the disks only if it has seen all paths down together. */
	if ((session->restarting || session->forgotten) && session_count_paths(session).up == 0 &&
	    session->open_disks == 0) {
		session->restarting = session->forgotten = false;
		session_touch_all(session);
	}
}
