#include "plan/bind.h"

#include <stdio.h>
#include <string.h>

#include "base/parse.h"

typedef struct Difference {
	char text[800];
} Difference;

#define DIFFER(difference, ...) (snprintf((difference)->text, sizeof((difference)->text), __VA_ARGS__), true)

static bool uses_port(const Session *session, const MappingSpec *spec)
{
	return session->port == 0 || session->port == spec_port(spec) ||
	       (session->has_channel && !spec->port);
}

static bool has_exactly(const Session *session, const PairList *pairs)
{
	for (size_t i = 0; i < pairs->count; i++)
		if (!session_find_path(session, &pairs->items[i]))
			return false;
	return session_count_paths(session).total == pairs->count;
}

/* PATHS is nullptr if the request leaves them open. */
static bool session_differs(const Session *session, const MappingSpec *spec, const PairList *paths,
			    Difference *difference)
{
	Policy policy =
		session->wanted.policy != POLICY_UNSET ? session->wanted.policy : session->settings.policy;

	if (!uses_port(session, spec))
		return DIFFER(difference, "port %d, not %d", session->port, spec_port(spec));
	if (session->poll_queues != spec->poll_queues)
		return DIFFER(difference, "%d poll queues, not %d", session->poll_queues, spec->poll_queues);
	if (spec->settings.policy != POLICY_UNSET && policy != POLICY_UNSET &&
	    policy != spec->settings.policy)
		return DIFFER(difference, "policy %s, not %s", policy_names[policy],
			      policy_names[spec->settings.policy]);
	if (paths && !has_exactly(session, paths)) {
		CLEANUP(text_list_clear) TextList texts = {};

		session_list_paths(session, &texts);
		AUTO_FREE char *list = text_list_join(&texts, ", ");
		return DIFFER(difference, "other paths (%s)", list);
	}
	return false;
}

/* For a mapping that has no session to tell. */
static bool spec_differs(const MappingSpec *has, const MappingSpec *spec, Difference *difference)
{
	SessionSettings settings = has->settings;

	if (spec_port(has) != spec_port(spec))
		return DIFFER(difference, "port %d, not %d", spec_port(has), spec_port(spec));
	if (has->poll_queues != spec->poll_queues)
		return DIFFER(difference, "%d poll queues, not %d", has->poll_queues, spec->poll_queues);
	if (spec->session && !text_equal(has->session, spec->session))
		return DIFFER(difference, "another session");
	if (spec->paths.count > 0 && !text_list_equal(&has->paths, &spec->paths))
		return DIFFER(difference, "other paths");
	return settings_update(&settings, &spec->settings) &&
	       DIFFER(difference, "other settings for its session");
}

static bool mapping_differs(const Mapping *mapping, const MappingSpec *spec, const PairList *paths,
			    Difference *difference)
{
	const Session *session = mapping->session;
	Access access = spec->access == ACCESS_DEFAULT ? ACCESS_RW : spec->access;

	if (!text_equal(mapping->spec.remote, spec->remote))
		return DIFFER(difference, "remote %s, not %s", mapping->spec.remote, spec->remote);
	if (mapping->spec.access != spec->access && mapping_access(mapping) != access)
		return DIFFER(difference, "access %s, not %s", access_names[mapping_access(mapping)],
			      access_names[access]);
	if (spec->has_hold && mapping->managed && !mapping->adopted &&
	    mapping_hold_time(mapping) != spec->hold)
		return DIFFER(difference, "a hold of %s, not %s", DURATION_TEXT(mapping_hold_time(mapping)),
			      DURATION_TEXT(spec->hold));
	if (session && spec->session && !text_equal(session->name, spec->session))
		return DIFFER(difference, "session %s, not %s", SHOWN(session->name), spec->session);
	return session ? session_differs(session, spec, paths, difference)
		       : spec_differs(&mapping->spec, spec, difference);
}

static bool is_same_server(const Mapping *mapping, const char *server)
{
	AddressPair pair;

	return text_equal(mapping->spec.server, server) ||
	       (mapping->session && pair_parse(server, &pair) && session_find_path(mapping->session, &pair));
}

char *mapping_difference(const Mapping *mapping, const MappingSpec *spec)
{
	bool other_paths = spec->paths.count > 0 && !text_list_equal(&spec->paths, &mapping->spec.paths);
	Difference difference;
	PairList paths = {};
	AddressPair pair;

	for (size_t i = 0; i < spec->paths.count; i++)
		if (pair_parse(spec->paths.items[i], &pair))
			pair_list_add(&paths, &pair);

	if (!is_same_server(mapping, spec->server))
		return text_format("server %s, not %s", mapping->spec.server, spec->server);
	return mapping_differs(mapping, spec, other_paths ? &paths : nullptr, &difference)
		       ? text_duplicate(difference.text)
		       : nullptr;
}

int mapping_check_same(const Mapping *mapping, const MappingSpec *spec, Error *error)
{
	AUTO_FREE char *difference = mapping_difference(mapping, spec);

	if (difference)
		return error_set(error, ERROR_CONFLICT,
				 "the name is taken by a mapping with %s\nChoose another with --name, or run "
				 "'rnbd-tool unmap%s %s' first.",
				 difference, mapping->object.keeping.origin ? " --forget" : "", spec->name);
	return 0;
}

int host_check_partition_names(const Host *host, const char *name, Error *error)
{
	AUTO_FREE char *prefix = text_format("%s-part", name);
	AUTO_FREE char *stem = text_duplicate(name);
	const Index *names = &host->mappings;
	const char *other = nullptr;

	INDEX_FOREACH_WITH_PREFIX(Mapping, mapping, names, prefix)
		if (name_is_partition_of(mapping->spec.name, name))
			other = mapping->spec.name;

	*(strrchr(stem, '-') ?: stem) = '\0';
	if (name_is_partition_of(name, stem) && index_get(names, stem))
		other = stem;

	if (other)
		return error_set(error, ERROR_CONFLICT,
				 "its link could be mistaken for that of a partition, beside the mapping %s\n"
				 "Choose another name with --name.",
				 other);
	return 0;
}

/* A mapping of the same disk: in any session to that server, unless the request names one. */
static Mapping *find_twin(const Mapping *mapping, const PairList *found)
{
	const MappingSpec *spec = &mapping->spec;

	INDEX_FOREACH(Session, session, &mapping->object.host->sessions[ROLE_CLIENT]) {
		Mapping *twin = index_get(&session->mappings, spec->remote);

		if (twin && (!spec->session || text_equal(spec->session, session->name)) &&
		    uses_port(session, spec) &&
		    (text_equal(session->server, spec->server) || session_leads_to(session, found)))
			return twin;
	}
	return nullptr;
}

static void join(Mapping *mapping, Session *session, const Contact *contact)
{
	const MappingSpec *spec = &mapping->spec;

	session->server = session->server ?: text_duplicate(spec->server);
	/* sysfs does not tell the port of a session that was set up by other means. */
	session->port = session->present ? session->port ?: spec->port ?: contact->port : spec->port ?: contact->port ?: spec_port(spec);
	session->has_channel |= contact->has_channel;
	session->pass = *contact->pass.text ? contact->pass : session->pass;
	session->generation = session->members > 0 ? session->generation : contact->generation;
	session->poll_queues = spec->poll_queues;
	settings_update(&session->wanted, &spec->settings);
	object_amend(&session->object);
	mapping_join(mapping, session);
}

static int adopt(Mapping *mapping, Mapping *twin, const Contact *contact, Error *error)
{
	const PairList *paths = mapping->spec.paths.count > 0 ? &contact->pairs : nullptr;
	Difference difference;
	Disk disk = twin->disk;

	if (twin->goal == MAPPING_DETACHED || twin->object.item)
		return BINDING_LATER;
	if (twin->managed)
		return error_set(
			error, ERROR_CONFLICT,
			"%s is already mapped as %s\nUse that, or give a second mapping its own --session.",
			mapping->spec.remote, twin->spec.name);
	if (mapping_differs(twin, &mapping->spec, paths, &difference))
		return error_set(error, ERROR_CONFLICT,
				 "it is already mapped as %s, with %s\nAsk for the same to adopt it, or "
				 "unmap %s first.",
				 disk.name, difference.text, disk.name);

	mapping->adopted = true;
	mapping->mountpoints = TAKE(twin->mountpoints, (TextList){});
	mapping_lose_disk(twin);
	join(mapping, twin->session, contact);
	mapping_set_disk(mapping, &disk);
	return BINDING_DONE;
}

static int check_session(const Session *session, const MappingSpec *spec, const PairList *found, Error *error)
{
	Difference difference;

	/* The driver would ignore our paths, and map a disk of whatever server the session leads to. */
	if (!text_equal(session->server, spec->server) && !session_leads_to(session, found))
		return error_set(error, ERROR_CONFLICT,
				 "the session %s leads to %s, not to %s\nChoose another name with --session.",
				 session->name, SESSION_SERVER(session) ?: "an unknown server", spec->server);
	if (spec->poll_queues || session->poll_queues)
		return error_set(error, ERROR_CONFLICT,
				 "a device with poll queues needs a session of its own, and %s is in use\n"
				 "Choose another name with --session.",
				 session->name);
	if (session_differs(session, spec, spec->paths.count > 0 ? found : nullptr, &difference))
		return error_set(error, ERROR_CONFLICT,
				 "it would share the session %s, which has %s\n"
				 "Change that session, or ask for a separate one with --session.",
				 session->name, difference.text);
	return 0;
}

int mapping_bind(Mapping *mapping, const char *host_name, const Contact *contact, Error *error)
{
	const MappingSpec *spec = &mapping->spec;
	Host *host = mapping->object.host;
	AUTO_FREE char *usual = session_name_join(host_name, spec->server);
	AUTO_FREE char *name =
		spec_session_name(spec, contact && *contact->session ? contact->session : usual);
	Session *session = index_get(&host->sessions[ROLE_CLIENT], name);
	Contact known;

	if (text_check_word("session name", name, SESSION_NAME_MAX, error) < 0)
		return error_set(error, ERROR_INVALID, "%.*s\nChoose one with --session.",
				 error_cause_length(error), error->text);
	if (!contact) {
		if (!session || !text_equal(session->server, spec->server) || spec->paths.count > 0 ||
		    mapping->backoff.delay)
			return BINDING_NEEDS_LOOKUP;
		known = (Contact){ session_pairs(session), .port = session->port,
				   .generation = session->generation };
		contact = &known;
	}

	Mapping *twin = find_twin(mapping, &contact->pairs);
	if (twin)
		return adopt(mapping, twin, contact, error);
	/* A request that is changing the session may be making it fit. */
	if (session && check_session(session, spec, &contact->pairs, error) < 0)
		return session->object.item ? BINDING_LATER : -1;

	if (!session) {
		session = session_new(host, spec->transport, ROLE_CLIENT, name);
		session->automatic = spec->paths.count == 0;
		session_explore(session, clock_now() + 2 * SEC);
		for (size_t i = 0; i < contact->pairs.count; i++)
			path_new(session, &contact->pairs.items[i]);
	}
	join(mapping, session, contact);
	return BINDING_DONE;
}
