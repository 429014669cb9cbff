/* Jobs on a session as a whole: its settings and its counters. */
#include "job/session.h"

enum {
	PHASE_START,
	PHASE_WRITING,
};

static int begin(Item *item, bool client_only)
{
	const Job *job = item->job;
	Session *session =
		host_find_session(&job->manager->host, job->options.role, item->subject, &item->error);

	if (!session)
		return -1;
	if (client_only && session->role == ROLE_SERVER)
		return error_set(&item->error, ERROR_INVALID,
				 "this host is the session's server, and only the client can do that\nRun it "
				 "on the client.");
	if (item_claim(item, &session->object) && !session_is_open(session))
		return error_set(&item->error, ERROR_CONFLICT,
				 "the session is being opened or closed\nTry again later.");
	return ITEM_PENDING;
}

int begin_on_session(Item *item)
{
	return begin(item, false);
}

int begin_on_client_session(Item *item)
{
	return begin(item, true);
}

int check_session_present(Item *item)
{
	if (!((Session *)item->object)->present)
		return error_set(&item->error, ERROR_NOT_FOUND, "the session ended meanwhile");
	return 0;
}

static int prepare_set(Job *job, Error *error)
{
	const SessionSettings *settings = &job->options.settings;

	if (settings->policy == POLICY_UNSET && settings->max_reconnects == MAX_RECONNECTS_UNSET)
		return error_set(error, ERROR_INVALID,
				 "there is nothing to set\nGive --policy or --max-reconnects.");
	return 0;
}

static int review_set(Item *item)
{
	Session *session = (Session *)item->object;
	const SessionSettings *settings = &item->job->options.settings;

	if (item->phase == PHASE_START) {
		if (settings->policy != POLICY_UNSET)
			session->wanted.policy = settings->policy;
		if (settings->max_reconnects != MAX_RECONNECTS_UNSET)
			session->wanted.max_reconnects = settings->max_reconnects;
		item->changed = !session_is_configured(session);
		error_clear(&session->failure);
		object_amend(&session->object);
		item_enter_phase(item, PHASE_WRITING);
	}
	if (session->failure.code)
		return item_fail(item, &session->failure);
	return session_is_configured(session) ? ITEM_DONE : check_session_present(item);
}

static int review_reset_stats(Item *item)
{
	Session *session = (Session *)item->object;

	if (item->phase == PHASE_START) {
		item->changed = true;
		session->reset_stats = true;
		error_clear(&session->failure);
		item_enter_phase(item, PHASE_WRITING);
	}
	if (session->failure.code)
		return item_fail(item, &session->failure);
	return session->reset_stats ? check_session_present(item) : ITEM_DONE;
}

const JobType job_set_session = {
	"change",
	OPTIONS(OPTION(policy, KEY_TEXT), OPTION(max_reconnects, KEY_NUMBER)),
	.prepare = prepare_set,
	.begin = begin_on_client_session,
	.review = review_set,
};

const JobType job_reset_stats = {
	"reset the counters of",
	OPTIONS(OPTION(role, KEY_TEXT)),
	.begin = begin_on_session,
	.review = review_reset_stats,
};
