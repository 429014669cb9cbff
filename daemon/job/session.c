/* Jobs on a session as a whole: its settings and its counters. */
#include "job/session.h"

enum {
	PHASE_START,
	PHASE_WRITING,
};

static int begin(Item *item, bool client_only)
{
	Session *session = host_find_session(&item->job->manager->host, item->terms->options.role,
					     item->subject, &item->error);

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

void save_members(Item *item, const TextList *paths)
{
	INDEX_FOREACH(Mapping, mapping, &item->object->host->mappings) {
		if (!mapping_belongs_in(mapping, (Session *)item->object))
			continue;

		bool changed = settings_update(&mapping->spec.settings, &item->terms->options.settings);

		if (paths && !text_list_equal(&mapping->spec.paths, paths)) {
			text_list_copy(&mapping->spec.paths, paths);
			changed = true;
		}
		if (changed)
			object_amend(&mapping->object);

		/* Files that are read at boot decide it for the whole session. */
		object_resave(&mapping->object, changed && !item->terms->origin ? KEPT_DEFINITION : 0);
		item_note_origin(item, &mapping->object);
	}
}

static void save_settings(Item *item)
{
	save_members(item, nullptr);
}

static int prepare_set(Job *job, Error *error)
{
	const SessionSettings *settings = &job->terms.options.settings;

	if (settings->policy == POLICY_UNSET && settings->max_reconnects == MAX_RECONNECTS_UNSET)
		return error_set(error, ERROR_INVALID,
				 "there is nothing to set\nGive --policy or --max-reconnects.");
	return 0;
}

static int review_set(Item *item)
{
	Session *session = (Session *)item->object;
	const SessionSettings *settings = &item->terms->options.settings;

	if (item->phase == PHASE_START) {
		settings_update(&session->wanted, settings);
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
	.save = save_settings,
};

const JobType job_reset_stats = {
	"reset the counters of",
	OPTIONS(OPTION(role, KEY_TEXT)),
	.begin = begin_on_session,
	.review = review_reset_stats,
};
