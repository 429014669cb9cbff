#include "plan/pulse.h"

#include <sys/param.h>

constexpr Usec WATCH_INTERVAL = 200 * MSEC;
/* Requests that have not moved for this long are reason to ask. */
constexpr Usec STALL = 150 * MSEC;
constexpr Usec ACTIVE_TIME = 2 * SEC;
constexpr Usec KEEP_ALIVE = 3 * SEC;

/* A path is silent if none of so many probes is answered. Where no I/O waits, there is time for more. */
static const PulseOrder urgent = { 7, 150 * MSEC }, leisurely = { 15, 200 * MSEC },
			searching = { 5, 200 * MSEC }, resigned = { 2, SEC };
constexpr Usec SEARCH_TIME = 15 * MINUTE;

static size_t count_sessions(const Host *host)
{
	return MAX(host->sessions[ROLE_CLIENT].count, 1);
}

static bool is_active(const Session *session, Usec now)
{
	return session->traffic_at && now - session->traffic_at < ACTIVE_TIME;
}

Usec host_watch_interval(const Host *host, Usec now)
{
	INDEX_FOREACH(Session, session, &host->sessions[ROLE_CLIENT])
		if (is_active(session, now) || session->troubled)
			return WATCH_INTERVAL;
	return host->disks.count == 0 ? SEC : MIN(count_sessions(host) * WATCH_INTERVAL, 2 * SEC);
}

bool path_is_tended(const Path *path)
{
	const Session *session = path->session;

	return session->server && !session->retired && session->disks > 0 && path->goal == PATH_UP &&
	       path->pair.destination.kind != ADDRESS_GID;
}

static bool seems_stuck(const Path *path, Usec now)
{
	const Session *session = path->session;

	/* Other policies do not count what is under way, so any path in use may be. */
	if (session->settings.policy != POLICY_MIN_INFLIGHT)
		return is_active(session, now) && now - path->pulse.heard_at >= 2 * STALL;
	return path->pulse.traffic.inflight > 0 && now - path->pulse.heard_at >= STALL;
}

bool pulse_is_due(const Path *path, Usec now, PulseOrder *order)
{
	const Session *session = path->session;
	const Pulse *pulse = &path->pulse;

	if (!path_is_tended(path) || pulse->object.busy)
		return false;

	if (!path->connected) {
		*order = now - (pulse->changed_at ?: pulse->began_at) < SEARCH_TIME ? searching : resigned;
		order->down = true;
		return !pulse->answers && !path->added && now >= path->backoff.until &&
		       now - pulse->began_at >= STALL && (path->present || !session->poll_queues) &&
		       !(pulse->damped_until && session_count_paths(session).up > 0);
	}

	bool pressing = pulse->nudged || seems_stuck(path, now);
	*order = pressing ? urgent : leisurely;
	order->check_carrier = pulse->nudged;
	if (pulse->nudged)
		return true;
	return now - pulse->began_at >= STALL &&
	       (pressing || pulse->silent ||
		now - pulse->heard_at >= MIN(count_sessions(session->object.host) * KEEP_ALIVE, MINUTE));
}

void pulse_begin_step(Path *path, Usec now)
{
	path->pulse.began_at = now;
	path->pulse.nudged = false;
}

void pulse_end_step(Path *path, const Step *step, const Outcome *outcome, Usec now)
{
	Pulse *pulse = &path->pulse;
	bool silent = outcome->error.code == ERROR_UNREACHABLE;

	/* It came up or went down meanwhile; or we could not ask, which says nothing about the path. */
	if (step->pulse.down == path->connected || pulse->changed_at > pulse->began_at ||
	    (outcome->error.code && !silent))
		return;

	if (!path->connected) {
		pulse->answers = !silent;
		if (silent && !text_equal(path->failure.text, outcome->error.text)) {
			path->failure = outcome->error;
			session_touch_all(path->session);
		}
		return;
	}
	/* A fabric that is busy may drop every probe, but then it completes requests. */
	pulse->silent = silent && (outcome->final || pulse->heard_at <= pulse->began_at);
	if (pulse->silent)
		path->failure = outcome->error;
	else
		pulse->heard_at = now;
	pulse->sent_when_heard = pulse->traffic.sent;
}
