#include "plan/plan.h"
#include "plan/exports.h"
#include "plan/pulse.h"
#include "plan/trust.h"

/* How long a probe or an answer is taken to hold. */
constexpr Usec PROBE_LIFETIME = 5 * SEC;
constexpr Usec ANSWER_LIFETIME = 2 * SEC;

static bool is_fresh(Usec then, Usec lifetime, Usec now)
{
	return then != 0 && now - then < lifetime;
}

static Plan session_step(const Session *session, StepKind kind, Step *step)
{
	*step = (Step){
		.kind = kind,
		.transport = session->transport,
		.role = session->role,
		.port = session->port,
		.settings = session->wanted,
		.has_channel = session->has_channel,
		.pass = session->pass,
		.generation = session->generation,
	};
	TEXT_COPY(step->session, session->name);
	TEXT_COPY(step->server, SESSION_SERVER(session) ?: "the server");
	return PLAN_STEP;
}

static Plan mapping_step(const Mapping *mapping, StepKind kind, Step *step)
{
	if (mapping->session->running >= SESSION_STEPS_MAX)
		return PLAN_WAIT;

	session_step(mapping->session, kind, step);
	step->port = step->port ?: spec_port(&mapping->spec);
	step->waited = mapping->waited;
	TEXT_COPY(step->remote, mapping->spec.remote);
	step->access = mapping->spec.access;
	step->poll_queues = mapping->spec.poll_queues;
	step->disk = mapping->disk;
	step->new_size = mapping->new_size;
	step->force = mapping->force;
	step->pairs = session_pairs(mapping->session);
	trust_fill_step(mapping, step);
	return PLAN_STEP;
}

static bool is_dead(const Path *path)
{
	return path->connected && (path->pulse.silent || path->session->forgotten);
}

/* Without a hold, the driver's own half minute of retries is the last chance. */
static bool may_lose_all_paths(const Session *session)
{
	return session->forgotten || session->object.host->stopping || session_is_held(session);
}

static Plan path_step(const Path *path, StepKind kind, Step *step)
{
	session_step(path->session, kind, step);
	step->pair = path->pair;
	step->force = path->force || path->restart || !path->connected ||
		      (is_dead(path) && may_lose_all_paths(path->session));
	TEXT_COPY(step->path_name, path->kernel_name);
	PATH_FOREACH(other, path->session)
		if (other != path && other->connected && other->goal == PATH_UP && !other->pulse.silent)
			pair_list_add(&step->pairs, &other->pair);
	return PLAN_STEP;
}

static bool may_attach(const Session *session, Usec now)
{
	bool closing = session->detaching > 0 && session->disks <= session->detaching;
	bool has_path = TAILQ_EMPTY(&session->paths) || session->disks > 0;

	if (closing || now < session->backoff.until)
		return false;

	/* Attempts to open a session queue up in the driver, and each may take 30 s to fail. */
	if (!session_is_open(session))
		return is_fresh(session->probed_at, PROBE_LIFETIME, now) &&
		       (session->attaching == 0 || is_fresh(session->answered_at, ANSWER_LIFETIME, now));

	/* Without one, another process is still opening it: perhaps the worker of a daemon that was killed.
	 */
	PATH_FOREACH(path, session)
		has_path |= path->present;
	return has_path;
}

static Plan plan_attach(const Mapping *mapping, Usec now, Step *step)
{
	const Session *session = mapping->session;

	if (!may_attach(session, now) || mapping_step(mapping, STEP_ATTACH, step) != PLAN_STEP)
		return PLAN_WAIT;
	step->pairs.count = 0;

	/* One dead path would fail the whole session. The rest are added once it is open. */
	PATH_FOREACH(path, session)
		if (session_is_open(session) ? path->connected : path->reachable && path->goal == PATH_UP)
			pair_list_add(&step->pairs, &path->pair);
	return PLAN_STEP;
}

static Plan plan_detach(const Mapping *mapping, Usec now, Step *step)
{
	if (!mapping->disk.sequence && (!*mapping->hold.name || now < mapping->backoff.until))
		return PLAN_NOTHING;

	/* A hold whose disk was taken away would keep its I/O for ever. */
	Plan plan = mapping_step(mapping, STEP_DETACH, step);
	if (plan == PLAN_STEP && !mapping->disk.sequence)
		step->force = true;
	return plan;
}

static Plan plan_mapping(const Mapping *mapping, Usec now, Step *step)
{
	StepKind kind;

	if (!mapping->session)
		return PLAN_NOTHING;
	if (mapping->goal == MAPPING_DETACHED)
		return plan_detach(mapping, now, step);
	if (!mapping->disk.sequence)
		return plan_attach(mapping, now, step);

	Need need = trust_urgent_step(mapping, now, &kind);
	if (need != NEED_NOTHING)
		return need == NEED_TURN ? PLAN_WAIT : mapping_step(mapping, kind, step);
	if (mapping->remap)
		return mapping_step(mapping, STEP_REMAP, step);
	if (mapping->new_size)
		return mapping_step(mapping, STEP_RESIZE, step);
	if (mapping->refresh)
		return mapping_step(mapping, STEP_DESCRIBE, step);
	if (mapping->spec.tuned && mapping->tuned_sequence != mapping->disk.sequence)
		return mapping_step(mapping, STEP_TUNE, step);
	return trust_idle_step(mapping, &kind) == NEED_STEP ? mapping_step(mapping, kind, step)
							    : PLAN_NOTHING;
}

static bool is_ready_to_connect(const Path *path, Usec now)
{
	const Pulse *pulse = &path->pulse;

	if (now < path->backoff.until)
		return false;
	return path->hurry || path->added || !path_is_tended(path) || (pulse->answers && !pulse->object.busy);
}

static bool wants_reconnect(const Path *path, Usec now)
{
	/* A limit on the driver's attempts is the administrator's wish to give up. */
	bool ours = path->halted || path->hurry ||
		    (path_is_tended(path) && path->session->settings.max_reconnects < 0);

	return path->goal == PATH_UP && path->present && !path->connected && ours &&
	       is_ready_to_connect(path, now);
}

/*
 * A server that rebooted takes a lone reconnecting path as a new session, while the other paths still
 * read connected. The disks would then keep numbers that it will give to other disks.
 */
static bool is_safe_to_reconnect(const Session *session, Usec now)
{
	if (session_count_paths(session).up == 0)
		return session->open_disks == 0 && session_is_barred(session);
	return !session->forgotten &&
	       (session->open_disks == 0 || is_fresh(session->answered_at, ANSWER_LIFETIME, now));
}

static bool needs_check(const Session *session, Usec now)
{
	PATH_FOREACH(path, session)
		if (wants_reconnect(path, now) && !path->object.busy && !session->restarting &&
		    !session->forgotten && session_count_paths(session).up > 0 &&
		    !is_safe_to_reconnect(session, now))
			return true;
	return session->check;
}

static Plan plan_check(const Session *session, Step *step)
{
	INDEX_FOREACH(Mapping, mapping, &session->mappings)
		if (mapping->disk.open) {
			session_step(session, STEP_CHECK, step);
			step->disk = mapping->disk;
			return PLAN_STEP;
		}
	return PLAN_NOTHING;
}

static Plan plan_probe(const Session *session, Usec now, Step *step)
{
	if (session->present || session->running > 0 || TAILQ_EMPTY(&session->waiting) ||
	    now < session->backoff.until || is_fresh(session->probed_at, PROBE_LIFETIME, now))
		return PLAN_NOTHING;

	session_step(session, STEP_PROBE, step);
	step->pairs = session_pairs(session);
	return PLAN_STEP;
}

static Plan plan_session(const Session *session, Usec now, Step *step)
{
	if (session->retired)
		return PLAN_NOTHING;
	if (!session_is_open(session))
		return plan_probe(session, now, step);
	if (!session_is_configured(session))
		return session_step(session, STEP_CONFIGURE, step);
	if (session->reset_stats)
		return session_step(session, STEP_RESET_STATS, step);
	return needs_check(session, now) ? plan_check(session, step) : PLAN_NOTHING;
}

static Plan plan_watch(const Session *session, Usec now, Step *step)
{
	if (!session->server || session->retired || session->disks == 0)
		return PLAN_NOTHING;

	if (session->exploring.until && now >= session->exploring.until)
		session_step(session, STEP_LOOK_UP, step);
	else if (session->has_channel && now >= session->news_due)
		session_step(session, STEP_HEAR_NEWS, step);
	else
		return PLAN_NOTHING;

	if (step->kind == STEP_HEAR_NEWS || !session->automatic)
		step->pairs = session_pairs(session);
	return PLAN_STEP;
}

/* An added path opens a session anew only if it is the first, so the others must be quick to remove. */
static bool is_due_for_replacement(const Path *path)
{
	PATH_FOREACH(other, path->session)
		if (other->present && !other->connected && !other->halted)
			return false;
	return path->spent && path->present && !path->connected && path_is_tended(path) &&
	       !path->session->poll_queues;
}

static Plan plan_path(const Path *path, Usec now, Step *step)
{
	const Session *session = path->session;

	if (session->retired || !session_is_open(session))
		return PLAN_NOTHING;
	if (path->goal == PATH_REMOVED || path->shedding || is_due_for_replacement(path))
		return path->present ? path_step(path, STEP_REMOVE_PATH, step) : PLAN_NOTHING;
	if (path->present && !path->halted && (path->goal == PATH_DOWN || path->restart))
		return path_step(path, STEP_DISCONNECT_PATH, step);
	if (is_dead(path) && !path->halted) {
		path_step(path, STEP_DISCONNECT_PATH, step);
		return step->force || step->pairs.count > 0 ? PLAN_STEP : PLAN_NOTHING;
	}
	if (path->goal == PATH_DOWN || session->restarting)
		return PLAN_NOTHING;
	if (wants_reconnect(path, now) && is_safe_to_reconnect(session, now))
		return path_step(path, STEP_RECONNECT_PATH, step);
	if (!path->present && is_ready_to_connect(path, now) &&
	    (session_count_paths(session).up > 0 || is_safe_to_reconnect(session, now)) &&
	    session_check_add_path(session, &(Error){}) == 0)
		return path_step(path, STEP_ADD_PATH, step);
	return PLAN_NOTHING;
}

static Plan plan_pulse(const Path *path, Usec now, Step *step)
{
	PulseOrder order;

	if (!pulse_is_due(path, now, &order))
		return PLAN_NOTHING;
	path_step(path, STEP_PULSE, step);
	step->pulse = order;
	return PLAN_STEP;
}

Plan plan_next(const Object *object, Usec now, Step *step)
{
	if (object->busy)
		return PLAN_NOTHING;

	switch (object->kind) {
	case OBJECT_MAPPING:
		return plan_mapping((const Mapping *)object, now, step);
	case OBJECT_SESSION:
		return plan_session((const Session *)object, now, step);
	case OBJECT_PATH:
		return plan_path((const Path *)object, now, step);
	case OBJECT_WATCH:
		return plan_watch(session_of_watch(object), now, step);
	case OBJECT_PULSE:
		return plan_pulse(path_of_pulse(object), now, step);
	case OBJECT_EXPORT:
		return plan_export((const Export *)object, step);
	case OBJECT_NAMESPACE:
		return plan_namespace((const Namespace *)object, step);
	default:
		return PLAN_NOTHING;
	}
}

void plan_look_up(TransportId transport, const char *server, const char *paths, Step *step)
{
	*step = (Step){ .kind = STEP_LOOK_UP, .transport = transport };
	TEXT_COPY(step->server, server);
	TEXT_COPY(step->paths_text, paths);
}
