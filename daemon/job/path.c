/* Jobs that connect and cut paths: the one that is named, or else all of a session's. */
#include "job/session.h"
#include "plan/plan.h"

/* How long a server may take over one read, and to reopen the disks. */
constexpr Usec SERVER_PATIENCE = 3 * SEC;

enum {
	PHASE_START,
	PHASE_NAMED, /* The job's pairs say which paths are meant. */
	PHASE_CHECKING,
	PHASE_CHANGING,
	PHASE_REOPENING,
};

typedef struct Census {
	unsigned targets, targets_up, others, others_up;
} Census;

static bool is_target(const Terms *terms, const Path *path)
{
	bool named = !terms->options.path;

	for (size_t i = 0; i < terms->contact.pairs.count; i++)
		named |= pair_matches(&terms->contact.pairs.items[i], &path->pair);
	return named && path_is_listed(path);
}

static Census take_census(const Item *item)
{
	Census census = {};

	PATH_FOREACH(path, (Session *)item->object)
		if (is_target(item->terms, path)) {
			census.targets++;
			census.targets_up += path->connected;
		} else {
			census.others += path_is_listed(path);
			census.others_up += path->connected;
		}
	return census;
}

/* Returns 1 once the job's pairs are known. Only a new path needs its route; others are matched as typed. */
static int name_paths(Item *item, bool new_path)
{
	const Session *session = (Session *)item->object;
	Terms *terms = item->terms;
	Step step;

	if (item->phase >= PHASE_NAMED)
		return 1;
	if (item->task)
		return ITEM_PENDING;
	if (item->outcome) {
		terms->contact = item->outcome->contact;
		item_enter_phase(item, PHASE_NAMED);
		return item->outcome->error.code ? item_fail(item, &item->outcome->error) : 1;
	}

	if (!terms->options.path ||
	    (!new_path && pair_parse(terms->options.path, &terms->contact.pairs.items[0]))) {
		terms->contact.pairs.count = terms->options.path != nullptr;
		item_enter_phase(item, PHASE_NAMED);
		return 1;
	}
	if (session->role == ROLE_SERVER)
		return error_set(&item->error, ERROR_INVALID,
				 "on a server, a path is named by its addresses\nSee 'rnbd-tool path list'.");

	plan_look_up(session->transport, "", terms->options.path, &step);
	return item_run_step(item, &step);
}

static int check_named(Item *item, const Census *census, bool must_exist)
{
	const char *path = item->terms->options.path;

	if (path && census->targets > item->terms->contact.pairs.count)
		return error_set(&item->error, ERROR_INVALID, "%u paths lead to %s\nName one as SOURCE@%s.",
				 census->targets, path, path);
	if (census->targets == 0 && must_exist)
		return error_set(&item->error, ERROR_NOT_FOUND,
				 "the session has no path%s%s\nSee 'rnbd-tool path list'.", path ? " " : "",
				 path ?: "");
	return 0;
}

static int start_cut(Item *item, PathGoal goal)
{
	Session *session = (Session *)item->object;
	Terms *terms = item->terms;
	Census census = take_census(item);
	bool last_working = census.targets_up > 0 && census.others_up == 0;
	bool last_of_all = census.targets > 0 && census.others == 0 && goal == PATH_REMOVED;

	if (check_named(item, &census,
			goal == PATH_DOWN && session->role == ROLE_CLIENT && terms->options.path) < 0)
		return -1;
	if ((last_working || last_of_all) && !terms->options.force)
		return error_set(
			&item->error, ERROR_UNSAFE,
			"this cuts the session's last path, so all I/O to its devices would wait or fail\n"
			"%s first, or use --force.",
			terms->options.path ? "Connect another path" : "Unmap them");

	PATH_FOREACH(path, session)
		if (is_target(terms, path) && path->goal != goal) {
			item->changed = true;
			path->force = terms->options.force;
			path_forget_failure(path);
			path_set_goal(path, goal);
		}
	item_enter_phase(item, PHASE_CHANGING);
	return 0;
}

static int review_cut(Item *item, PathGoal goal)
{
	int r = name_paths(item, false);

	if (r <= 0)
		return r;
	if (item->phase == PHASE_NAMED && start_cut(item, goal) < 0)
		return -1;

	/* The write may block for 30 s more, but I/O has left the path as soon as it reads disconnected. */
	r = ITEM_DONE;
	PATH_FOREACH(path, (Session *)item->object) {
		if (!is_target(item->terms, path))
			continue;
		if (path->goal == PATH_UP && path->failure.code)
			return item_fail(item, &path->failure);
		if (path->goal == goal && path->present &&
		    (goal == PATH_REMOVED || path->connected || !path->halted))
			r = ITEM_PENDING;
	}
	return r;
}

static int review_disconnect(Item *item)
{
	return review_cut(item, PATH_DOWN);
}

static int review_remove(Item *item)
{
	return review_cut(item, PATH_REMOVED);
}

static int abandon_cut(Item *item)
{
	PATH_FOREACH(path, (Session *)item->object)
		if (item->phase == PHASE_CHANGING && is_target(item->terms, path) && path->connected &&
		    !path->object.busy)
			path_set_goal(path, PATH_UP);
	return -1;
}

/* ONLY_ADDED leaves out the paths that the session had before. */
static int await_connected(Item *item, bool only_added)
{
	bool patient = clock_now() - item->phase_began < REFUSAL_PATIENCE;
	const Path *failed = nullptr;

	if (check_session_present(item) < 0)
		return -1;

	PATH_FOREACH(path, (Session *)item->object) {
		if (!is_target(item->terms, path) || (only_added && !path->added && path->present))
			continue;
		if (!path->present && session_check_add_path(path->session, &(Error){}) < 0)
			continue;
		if (path->connected && !path->restart && !path->halted)
			continue;
		if (path->failure.code && !(path->transient && patient)) {
			failed = path;
			continue;
		}
		/* Somebody is waiting, so do not let the pauses grow. */
		path->backoff.delay = 0;
		return ITEM_PENDING;
	}
	return failed ? item_fail(item, &failed->failure) : ITEM_DONE;
}

static int start_add(Item *item)
{
	Session *session = (Session *)item->object;
	Terms *terms = item->terms;

	for (size_t i = 0; i < terms->contact.pairs.count; i++) {
		PairList together = session_pairs(session);

		pair_list_add(&together, &terms->contact.pairs.items[i]);
		if (pair_list_is_mixed(&together) && !pair_list_is_mixed(&terms->contact.pairs))
			return error_set(&item->error, ERROR_INVALID,
					 "the driver cannot have several kinds of address in one "
					 "session\nGive one like %s.",
					 ADDRESS_TEXT(&together.items[0].destination));
		Path *known = session_find_path(session, &terms->contact.pairs.items[i]);
		if (pair_list_is_mixed(&together) || (known && known->present))
			continue;
		if (session_check_add_path(session, &item->error) < 0)
			return -1;
		if (!known && session_pairs(session).count == PATHS_MAX)
			return error_set(&item->error, ERROR_INVALID, "a session can have %d paths at most",
					 PATHS_MAX);

		if (known) {
			path_forget_failure(known);
			path_set_goal(known, PATH_UP);
		} else {
			path_new(session, &terms->contact.pairs.items[i])->added = true;
		}
		session_touch_all(session);
		item->changed = true;
	}
	item_enter_phase(item, PHASE_CHANGING);
	return 0;
}

static int abandon_add(Item *item)
{
	PATH_FOREACH(path, (Session *)item->object)
		if (TAKE(path->added, false) && !path->connected)
			path_set_goal(path, PATH_REMOVED);
	return -1;
}

static int review_add(Item *item)
{
	int r = name_paths(item, true);

	if (r <= 0)
		return r;

	r = item->phase == PHASE_NAMED && start_add(item) < 0 ? -1 : await_connected(item, true);
	if (r != ITEM_PENDING)
		abandon_add(item);
	return r;
}

static int start_reconnect(Item *item)
{
	Session *session = (Session *)item->object;
	Terms *terms = item->terms;

	PATH_FOREACH(path, session)
		if (terms->options.path && is_target(terms, path) && !path->present &&
		    session_check_add_path(session, &item->error) < 0)
			return -1;

	session->restarting = terms->options.force && take_census(item).others_up == 0;
	PATH_FOREACH(path, session)
		if (is_target(terms, path) && (!path->connected || terms->options.force)) {
			item->changed = true;
			path->restart =
				path->connected || (session->restarting && path->present && !path->halted);
			path->hurry = true;
			path_forget_failure(path);
			path_set_goal(path, PATH_UP);
		}
	item_enter_phase(item, PHASE_CHANGING);
	return 0;
}

/* After a server's reboot, paths read connected for a while. Only a request through them tells. */
static int await_check(Item *item)
{
	Session *session = (Session *)item->object;
	const Terms *terms = item->terms;

	session->check =
		!terms->options.force && session->open_disks > 0 && session->answered_at < item->phase_began;
	if (!session->check)
		return 1;
	if (clock_now() - item->phase_began < SERVER_PATIENCE)
		return ITEM_PENDING;

	session->check = false;
	return error_set(
		&item->error, ERROR_UNSAFE,
		"its paths read connected, but a read gets no answer: the server restarted, or a path died\n"
		"Wait up to 35 s for the driver to notice, or restart all paths and fail outstanding I/O "
		"with "
		"'rnbd-tool session reconnect --force'.");
}

static int review_reconnect(Item *item)
{
	const Session *session = (Session *)item->object;
	int r = name_paths(item, false);

	if (r <= 0)
		return r;
	if (item->phase == PHASE_NAMED) {
		Census census = take_census(item);

		if (check_named(item, &census, true) < 0)
			return -1;
		item_enter_phase(item, PHASE_CHECKING);
	}
	if (item->phase == PHASE_CHECKING &&
	    ((r = await_check(item)) <= 0 || (r = start_reconnect(item)) < 0))
		return r;
	if (item->phase == PHASE_CHANGING) {
		if ((r = await_connected(item, false)) != ITEM_DONE || !item->changed)
			return r;
		item_enter_phase(item, PHASE_REOPENING);
	}

	/* A disk that the server no longer has stays closed, which its mapping's state says. */
	bool reopened = true;
	INDEX_FOREACH(Mapping, mapping, &session->mappings)
		reopened &= !mapping->disk.sequence ||
			    (mapping->disk.open && mapping_state(mapping) != STATE_HOLDING);
	return reopened || clock_now() - item->phase_began > SERVER_PATIENCE ? ITEM_DONE : ITEM_PENDING;
}

static int abandon_reconnect(Item *item)
{
	((Session *)item->object)->check = false;
	((Session *)item->object)->restarting = false;
	return item->phase == PHASE_REOPENING ? ITEM_DONE : -1;
}

static void save_paths(Item *item)
{
	Session *session = (Session *)item->object;
	CLEANUP(text_list_clear) TextList paths = {};

	session_list_paths(session, &paths);
	session->automatic &= !item->changed;
	object_amend(&session->object);
	save_members(item, item->changed && paths.count > 0 ? &paths : nullptr);
}

static int prepare_set(Item *item)
{
	Session *session = (Session *)item->object;
	const PairList *pairs = &item->terms->contact.pairs;
	PairList together = session_pairs(session);

	for (size_t i = 0; i < pairs->count; i++)
		pair_list_add(&together, &pairs->items[i]);
	if (pair_list_is_mixed(&together))
		return error_set(&item->error, ERROR_INVALID,
				 "the driver cannot have several kinds of address in one session\nUnmap its "
				 "devices first.");

	for (size_t i = 0; i < pairs->count; i++) {
		if (session_find_path(session, &pairs->items[i]))
			continue;
		if (session_check_add_path(session, &item->error) < 0)
			return -1;
		path_new(session, &pairs->items[i])->added = true;
	}
	session_touch_all(session);
	item_enter_phase(item, PHASE_CHANGING);
	return 0;
}

/* The new paths come first. One that does not answer stays, as down, provided that another does. */
static int review_set(Item *item)
{
	int r = name_paths(item, true);

	if (r <= 0)
		return r;
	if (item->phase == PHASE_NAMED && prepare_set(item) < 0)
		return abandon_add(item);
	if (item->phase == PHASE_CHANGING) {
		if ((r = await_connected(item, true)) == ITEM_PENDING)
			return r;
		if (take_census(item).targets_up == 0) {
			if (r > 0)
				error_set(&item->error, ERROR_UNSAFE,
					  "none of those paths is connected\nSee 'rnbd-tool path list'.");
			return abandon_add(item);
		}
		PATH_FOREACH(path, (Session *)item->object) {
			path->added = false;
			if (!is_target(item->terms, path)) {
				path_forget_failure(path);
				path_set_goal(path, PATH_REMOVED);
			}
		}
		item_enter_phase(item, PHASE_REOPENING);
	}

	PATH_FOREACH(path, (Session *)item->object)
		if (!is_target(item->terms, path) && path->connected)
			return path->goal == PATH_UP && path->failure.code ? item_fail(item, &path->failure)
									   : ITEM_PENDING;
	return ITEM_DONE;
}

static void save_set(Item *item)
{
	CLEANUP(text_list_clear) TextList paths = {};
	AUTO_FREE char *text = text_duplicate(item->terms->options.path);

	LIST_FOREACH_WORD(path, text)
		text_list_add(&paths, path);
	((Session *)item->object)->automatic = false;
	object_amend(item->object);
	save_members(item, &paths);
}

/* Its path option has all paths, joined by spaces. */
const JobType job_set_paths = {
	"change the paths of", .begin = begin_on_client_session, .review = review_set, .abandon = abandon_add,
	.save = save_set,
};

#define FORCE OPTION(force, KEY_FLAG)
#define PATH OPTION(path, KEY_TEXT)
#define ROLE OPTION(role, KEY_TEXT)

const JobType job_add_path = {
	"add a path to",      OPTIONS(PATH),          .begin = begin_on_client_session,
	.review = review_add, .abandon = abandon_add, .save = save_paths,
};

const JobType job_remove_path = {
	"remove a path of",      OPTIONS(PATH, FORCE),   .begin = begin_on_client_session,
	.review = review_remove, .abandon = abandon_cut, .save = save_paths,
};

const JobType job_reconnect_path = {
	"reconnect a path of",      OPTIONS(PATH, FORCE),         .begin = begin_on_client_session,
	.review = review_reconnect, .abandon = abandon_reconnect,
};

const JobType job_disconnect_path = {
	"disconnect a path of",      OPTIONS(PATH, FORCE, ROLE), .begin = begin_on_session,
	.review = review_disconnect, .abandon = abandon_cut,
};

const JobType job_reconnect_session = {
	"reconnect",
	OPTIONS(FORCE),
	.begin = begin_on_client_session,
	.review = review_reconnect,
	.abandon = abandon_reconnect,
};

const JobType job_disconnect_session = {
	"disconnect",           OPTIONS(FORCE, ROLE), .begin = begin_on_session, .review = review_disconnect,
	.abandon = abandon_cut,
};
