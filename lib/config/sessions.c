/* Mappings that share a session share its paths and settings. */
#include "config/config.h"

static bool has_path(const TextList *paths, const char *text)
{
	AddressPair pair, other;

	for (size_t i = 0; i < paths->count && pair_parse(text, &pair); i++)
		if (pair_parse(paths->items[i], &other) && pair_matches(&pair, &other))
			return true;
	return text_list_contains(paths, text);
}

static bool agrees(const MappingSpec *shared, const MappingSpec *spec)
{
	SessionSettings merged = spec->settings;

	settings_update(&merged, &shared->settings);
	if (settings_update(&merged, &spec->settings))
		return false;
	for (size_t i = 0; i < spec->paths.count && shared->paths.count > 0; i++)
		if (shared->paths.count != spec->paths.count ||
		    !has_path(&shared->paths, spec->paths.items[i]))
			return false;
	return true;
}

/* Fills in what SHARED leaves open. */
static void share(MappingSpec *shared, const MappingSpec *spec)
{
	SessionSettings stated = TAKE(shared->settings, spec->settings);

	settings_update(&shared->settings, &stated);
	if (shared->paths.count == 0)
		text_list_copy(&shared->paths, &spec->paths);
}

static MappingSpec *find_shared(Index *sessions, const MappingSpec *spec)
{
	AUTO_FREE char *key = spec_session_name(spec, spec->server);
	MappingSpec *shared = index_get(sessions, key);

	if (!shared) {
		shared = NEW(MappingSpec);
		*shared = (MappingSpec){ .session = TAKE(key, nullptr), .settings = SESSION_SETTINGS_UNSET };
		index_put(sessions, shared->session, shared);
	}
	return shared;
}

void config_settle_sessions(Config *config)
{
	CLEANUP(index_clear) Index sessions = {};
	Error error;

	/* The administrator's files come first, and saved ones give way. */
	for (int saved = 0; saved <= 1; saved++)
		INDEX_FOREACH(Entry, entry, &config->mappings) {
			MappingSpec *shared = find_shared(&sessions, &entry->mapping);

			if ((text_after(entry->file, SAVED_DIRECTORY "/") != nullptr) != saved ||
			    entry->disputed)
				continue;
			if (saved || agrees(shared, &entry->mapping)) {
				share(shared, &entry->mapping);
				continue;
			}
			entry->disputed = true;
			error_set(&error, ERROR_INVALID,
				  "it shares a session with a mapping that has other paths or settings\nMake "
				  "them agree, or give it a 'session' of its own.");
			config_add_fault(config, entry, &error);
		}

	INDEX_FOREACH(Entry, entry, &config->mappings) {
		text_list_clear(&entry->mapping.paths);
		entry->mapping.settings = SESSION_SETTINGS_UNSET;
		share(&entry->mapping, find_shared(&sessions, &entry->mapping));
	}
	INDEX_FOREACH(MappingSpec, shared, &sessions) {
		spec_clear(shared);
		free(shared);
	}
}
