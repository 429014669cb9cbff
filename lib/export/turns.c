#include "export/turns.h"

static bool has_writer(const Grant *grant)
{
	for (size_t i = 0; i < grant->user_count; i++)
		if (grant->users[i].access != ACCESS_RO)
			return true;
	return false;
}

static void set_turn(Grant *grant, bool may_write)
{
	if (grant->may_write != may_write && !grant->export->spec.bare) {
		grant->may_write = may_write;
		object_amend(&grant->export->object);
	}
}

static int check_room(const Grant *asking, const char *session, Access access, Error *error)
{
	unsigned writers = 0;

	GRANT_FOREACH(grant, asking->export)
		for (const User *user = grant->users; user < grant->users + grant->user_count; user++)
			if (user->access != ACCESS_RO &&
			    !(grant == asking && text_equal(user->session, session)) &&
			    ++writers == access_writers(access))
				return error_set(error, ERROR_IN_USE,
						 "%s is held for writing by %s\nUnmap it there first, or use "
						 "--access ro.",
						 asking->export->spec.name, grant_user_name(grant, user));
	return 0;
}

int grant_take_turn(Grant *asking, const char *session, Access access, Error *error)
{
	unsigned others_allowed = access_writers(access) - 1;
	bool clear = !asking->export->object.busy;

	/* One that opened its gate just before it lost its turn gets the turn back. */
	GRANT_FOREACH(grant, asking->export)
		if (has_writer(grant))
			set_turn(grant, true);
	if (check_room(asking, session, access, error) < 0)
		return -1;

	GRANT_FOREACH(grant, asking->export)
		if (grant != asking && has_writer(grant))
			others_allowed--;
	GRANT_FOREACH(grant, asking->export) {
		if (grant == asking || has_writer(grant))
			continue;
		if (grant->may_write && !grant->leaving && others_allowed > 0) {
			others_allowed--;
			continue;
		}
		set_turn(grant, false);
		clear &= grant->export->spec.bare || !(grant->gate_writable || grant->stale);
	}

	if (clear)
		set_turn(asking, true);
	return clear && asking->gate_writable;
}
