#include "config/changes.h"

#include "base/parse.h"
#include "plan/bind.h"

void changes_clear(Changes *changes)
{
	text_list_clear(&changes->words);
	text_list_clear(&changes->surplus);
}

/* Takes over WORDS. */
static void add(Changes *changes, unsigned set, char *words)
{
	changes->set |= set;
	text_list_take(&changes->words, words);
}

static void add_list(Changes *changes, Change change, const char *lead, const TextList *list)
{
	AUTO_FREE char *joined = text_list_join(list, ", ");

	if (list->count > 0)
		add(changes, change, text_format("%s %s", lead, joined));
}

static void session_changes(const Mapping *mapping, const MappingSpec *spec, Changes *changes)
{
	SessionSettings has = mapping->session->settings;
	MappingSpec paths_only = *spec;

	settings_update(&has, &mapping->session->wanted);
	if (spec->settings.policy != POLICY_UNSET && spec->settings.policy != has.policy)
		add(changes, CHANGE_SETTINGS,
		    text_format("set the policy to %s", policy_names[spec->settings.policy]));
	if (spec->settings.max_reconnects != MAX_RECONNECTS_UNSET &&
	    spec->settings.max_reconnects != has.max_reconnects)
		add(changes, CHANGE_SETTINGS,
		    text_format("set max_reconnects to %d", spec->settings.max_reconnects));

	if (spec->tuned && !mapping->spec.tuned)
		add(changes, CHANGE_TUNING, text_duplicate("tune it"));

	paths_only.settings = SESSION_SETTINGS_UNSET;
	if (TAKE(paths_only.has_hold, false) && spec->hold && *mapping->hold.uuid &&
	    spec->hold != mapping_hold_time(mapping))
		add(changes, CHANGE_HOLD, text_format("set the hold to %s", DURATION_TEXT(spec->hold)));

	AUTO_FREE char *difference = mapping_difference(mapping, &paths_only);
	if (difference)
		add_list(changes, CHANGE_PATHS, "set the paths to", &spec->paths);
}

void mapping_changes(const Mapping *mapping, const MappingSpec *spec, Changes *changes)
{
	if (!spec) {
		if (mapping)
			add(changes, CHANGE_REMOVE, text_duplicate("unmap"));
		return;
	}
	if (!mapping || !mapping->disk.sequence) {
		AUTO_FREE char *difference =
			mapping && mapping->session ? mapping_difference(mapping, spec) : nullptr;

		add(changes, difference ? CHANGE_REMOVE | CHANGE_CREATE : CHANGE_CREATE,
		    text_format("map %s from %s", spec->remote, spec->server));
		return;
	}

	/* A session's paths and settings can change under I/O, as can a hold's length. The rest cannot. */
	MappingSpec fixed = *spec;
	fixed.paths = (TextList){};
	fixed.settings = SESSION_SETTINGS_UNSET;
	fixed.has_hold &= !(spec->hold && *mapping->hold.uuid);

	AUTO_FREE char *difference = mapping_difference(mapping, &fixed);
	if (difference)
		add(changes, CHANGE_REMOVE | CHANGE_CREATE,
		    text_format("map it anew, as it has %s", difference));
	else
		session_changes(mapping, spec, changes);
}

bool export_needs_identity(const Export *export, const ExportSpec *spec)
{
	bool pinned = spec->identity && !text_after(spec->identity, IDENTITY_OF_BOOT);

	return export && export->spec.clients.count > 0 &&
	       (pinned ? !text_equal(export->spec.identity, spec->identity)
		       : !text_equal(export->spec.source, spec->source));
}

void export_changes(const Export *export, const ExportSpec *spec, const char *identity, Changes *changes)
{
	CLEANUP(text_list_clear) TextList missing = {};
	bool exists = export && export->spec.clients.count > 0;

	if (!spec) {
		if (exists)
			add(changes, CHANGE_REMOVE, text_duplicate("remove the export"));
		return;
	}

	AUTO_FREE char *lead = text_format("export %s to", spec->source);
	AUTO_FREE char *difference = exists ? export_difference(export, spec, identity) : nullptr;
	if (difference)
		add(changes, CHANGE_REMOVE, text_format("remove the export of %s", difference));
	if (difference || !exists) {
		add_list(changes, CHANGE_CREATE, lead, &spec->clients);
		return;
	}

	for (size_t i = 0; i < spec->clients.count; i++)
		if (!export_find_grant(export, spec->clients.items[i]))
			text_list_add(&missing, spec->clients.items[i]);
	for (size_t i = 0; i < export->spec.clients.count; i++)
		if (!text_list_contains(&spec->clients, export->spec.clients.items[i]))
			text_list_add(&changes->surplus, export->spec.clients.items[i]);
	add_list(changes, CHANGE_DROP_CLIENTS, "withdraw it from", &changes->surplus);
	add_list(changes, CHANGE_CREATE, "export it to", &missing);
}
