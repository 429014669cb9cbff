#include "config/config.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/parse.h"
#include "config/syntax.h"

static const ObjectKind listed_kinds[] = { OBJECT_MAPPING, OBJECT_EXPORT, OBJECT_LINK };

static const char *list_key(ObjectKind kind)
{
	return kind == OBJECT_MAPPING ? "mappings" : kind == OBJECT_EXPORT ? "exports" : "links";
}

Index *config_entries(const Config *config, ObjectKind kind)
{
	return (Index *)(kind == OBJECT_MAPPING  ? &config->mappings
			 : kind == OBJECT_EXPORT ? &config->exports
						 : &config->links);
}

static const char *add_file_name(Config *config, const char *file)
{
	text_list_add(&config->files, file);
	return config->files.items[config->files.count - 1];
}

static void add_fault(Config *config, const char *file, const Error *error)
{
	config->faults = must(reallocarray(config->faults, config->fault_count + 1, sizeof(Fault)));
	config->faults[config->fault_count] = (Fault){ file, NEW(Error) };
	*config->faults[config->fault_count++].error = *error;
}

void config_add_fault(Config *config, const Entry *entry, Error *error)
{
	error_prefix(error, "line %u: %.*s%s%s", entry->line, (int)strlen(list_key(entry->kind)) - 1,
		     list_key(entry->kind), entry->name ? " " : "", entry->name ? SHOWN(entry->name) : "");
	add_fault(config, entry->file, error);
}

static void entry_free(Entry *entry)
{
	spec_clear(&entry->mapping);
	export_spec_clear(&entry->export);
	free(entry);
}

DEFINE_CLEANUP(Entry *, entry_free)

static json_object *entry_to_json(const Entry *entry)
{
	if (entry->kind == OBJECT_LINK)
		return link_spec_to_json(&entry->link);
	return entry->kind == OBJECT_MAPPING ? spec_to_json(&entry->mapping)
					     : export_spec_to_json(&entry->export);
}

static int read_entry(Entry *entry, json_object *json, Error *error)
{
	if (entry->kind == OBJECT_LINK) {
		entry->name = json_get_text(json, "netdev");
		if (link_spec_from_json(json, &entry->link, error) < 0)
			return -1;
		entry->name = entry->link.name;
		return 0;
	}

	entry->name = json_get_text(json, "name");
	if (entry->kind == OBJECT_MAPPING ? spec_from_json(json, &entry->mapping, error) < 0
					  : export_spec_from_json(json, &entry->export, error) < 0)
		return -1;

	entry->name = entry->mapping.name ?: entry->export.name;
	if (entry->kind == OBJECT_EXPORT && entry->export.clients.count == 0)
		return error_set(error, ERROR_INVALID, "'clients' is missing or empty\nSay who may map it.");
	return 0;
}

static int check_new(Entry *first, Entry *entry, Error *error)
{
	if (!first)
		return 0;

	/* If both say the same, there is no doubt what is meant. */
	AUTO_JSON json_object *one = entry_to_json(first), *other = entry_to_json(entry);
	first->disputed |= !json_object_equal(one, other);
	first->export.identity = first->export.identity ?: TAKE(entry->export.identity, nullptr);
	return error_set(error, ERROR_INVALID, "it is also defined in %s, line %u\nRemove one of the two.",
			 first->file, first->line);
}

int config_check_link(const Config *config, const LinkSpec *spec, Error *error)
{
	INDEX_FOREACH(Entry, other, &config->links) {
		const char *setting = link_specs_dispute(spec, &other->link);

		if (setting)
			return error_set(error, ERROR_INVALID,
					 "it shares a port with %s (%s, line %u), which asks for another "
					 "%s\nMake the two agree.",
					 other->name, other->file, other->line, setting);
	}
	return 0;
}

static void add_entry(Config *config, const Entry *place, json_object *json)
{
	CLEANUP(entry_free_pointer) Entry *entry = NEW(Entry);
	Index *index = config_entries(config, place->kind);
	Error error;

	*entry = *place;
	if (read_entry(entry, json, &error) < 0 ||
	    check_new(index_get(index, entry->name), entry, &error) < 0 ||
	    (entry->kind == OBJECT_LINK && config_check_link(config, &entry->link, &error) < 0)) {
		config_add_fault(config, entry, &error);
		return;
	}
	index_put(index, entry->name, entry);
	entry = nullptr;
}

static int check_list(json_object *document, const char *key, Error *error)
{
	json_object *list = json_object_object_get(document, key);
	bool fits = !list || json_object_is_type(list, json_type_array);

	for (size_t i = 0; i < json_list_length(list); i++)
		fits &= json_object_is_type(json_object_array_get_idx(list, i), json_type_object);
	if (!fits)
		return error_set(error, ERROR_INVALID,
				 "'%s' must be a list of objects\nWrite it as [ { ... }, { ... } ].", key);
	if (json_list_length(list) > CONFIG_ITEMS_MAX)
		return error_set(error, ERROR_INVALID, "there are more than %d %s\nList fewer.",
				 CONFIG_ITEMS_MAX, key);
	return 0;
}

static int check_document(json_object *document, Error *error)
{
	static const Key keys[] = { { "version" }, { "mappings" }, { "exports" },
				    { "links" },   { "server" },   {} };
	const char *text = json_get_text(document, "version");
	int version = CONFIG_VERSION;

	/* First, as a later version may have keys that we do not know. */
	if (text && parse_integer("version", text, 1, INT_MAX, &version, error) < 0)
		return -1;
	if (version > CONFIG_VERSION)
		return error_set(
			error, ERROR_INVALID,
			"it has version %d, and this release reads only version %d\nUpgrade rnbd-tool.",
			version, CONFIG_VERSION);
	int r = json_read_keys(document, keys, nullptr, error);
	for (size_t i = 0; r == 0 && i < ELEMENTS(listed_kinds); i++)
		r = check_list(document, list_key(listed_kinds[i]), error);
	return r;
}

static int add_server(Config *config, const char *file, json_object *json, Error *error)
{
	ServerParameters parameters;

	if (config->server_file)
		return error_set(error, ERROR_INVALID, "'server' is also in %s\nRemove one of the two.",
				 config->server_file);
	if (server_parameters_from_json(json, &parameters, error) < 0)
		return error_prefix(error, "%s", "server");
	config->server = parameters;
	config->server_file = file;
	return 0;
}

void config_add_text(Config *config, const char *file, const char *bytes, size_t size)
{
	if (text_list_contains(&config->files, file))
		return;

	CLEANUP(outline_clear) Outline outline = {};
	Entry place = { .file = add_file_name(config, file) };
	size_t position = 0;
	Error error;
	AUTO_JSON json_object *document = syntax_parse(bytes, size, &outline, &error);

	if (!document || check_document(document, &error) < 0) {
		add_fault(config, place.file, &error);
		return;
	}
	json_object_object_foreach(document, key, value) {
		if (value && text_equal(key, "server") && add_server(config, place.file, value, &error) < 0)
			add_fault(config, place.file, &error);
		for (size_t i = 0; i < ELEMENTS(listed_kinds); i++) {
			place.kind = listed_kinds[i];
			for (size_t at = 0;
			     text_equal(key, list_key(place.kind)) && at < json_list_length(value);
			     at++, position++) {
				place.line = position < outline.count ? outline.lines[position] : 0;
				add_entry(config, &place, json_object_array_get_idx(value, at));
			}
		}
	}
}

int config_read_bytes(int fd, char **bytes, size_t *size, Error *error)
{
	int r = fd < 0 ? fd : file_read_whole(fd, CONFIG_SIZE_MAX, bytes, size);

	if (r == -EFBIG)
		return error_set(error, ERROR_INVALID,
				 "it is larger than %d MiB\nCheck that it is a configuration file.",
				 CONFIG_SIZE_MAX >> 20);
	if (r < 0)
		return error_set(error,
				 r == -ENOENT   ? ERROR_NOT_FOUND
				 : r == -EACCES ? ERROR_DENIED
						: ERROR_INVALID,
				 "it cannot be read: %s\nCheck its name and its permissions.", strerror(-r));
	return 0;
}

void config_add_file(Config *config, const char *path)
{
	/* A pipe of that name must not hold up the daemon. */
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	AUTO_FREE char *bytes = nullptr;
	size_t size = 0;
	Error error;

	if (config_read_bytes(fd < 0 ? -errno : fd, &bytes, &size, &error) < 0)
		add_fault(config, add_file_name(config, path), &error);
	else
		config_add_text(config, path, bytes, size);
}

static int is_config_name(const struct dirent *entry)
{
	return fnmatch("*.json", entry->d_name, FNM_PERIOD) == 0;
}

void config_add_folder(Config *config, const char *folder)
{
	AUTO_FREE struct dirent **names = nullptr;
	int count = scandir(folder, &names, is_config_name, alphasort);
	Error error;

	if (count < 0 && errno != ENOENT && config_read_bytes(-errno, nullptr, nullptr, &error) < 0)
		add_fault(config, add_file_name(config, folder), &error);
	for (int i = 0; i < count; i++) {
		AUTO_FREE char *path = text_format("%s/%s", folder, names[i]->d_name);

		config_add_file(config, path);
		free(names[i]);
	}
}

void config_add_host(Config *config)
{
	config_add_folder(config, CONFIG_DIRECTORY);
	config_add_folder(config, SAVED_DIRECTORY);
}

bool config_is_host_file(const char *path)
{
	return fnmatch(CONFIG_DIRECTORY "/*.json", path, FNM_PATHNAME | FNM_PERIOD) == 0 ||
	       fnmatch(SAVED_DIRECTORY "/*.json", path, FNM_PATHNAME | FNM_PERIOD) == 0;
}

void config_clear(Config *config)
{
	for (size_t i = 0; i < ELEMENTS(listed_kinds); i++) {
		INDEX_FOREACH(Entry, entry, config_entries(config, listed_kinds[i]))
			entry_free(entry);
		index_clear(config_entries(config, listed_kinds[i]));
	}
	for (size_t i = 0; i < config->fault_count; i++)
		free(config->faults[i].error);
	text_list_clear(&config->files);
	free(config->faults);
}

const Entry *config_find(const Config *config, const Object *object)
{
	return index_get(config_entries(config, object->kind), object_name(object));
}

bool config_has_fault_in(const Config *config, const char *file)
{
	/* The fault may be its folder's. */
	for (size_t i = 0; i < config->fault_count; i++)
		if (text_after(file, config->faults[i].file))
			return true;
	return false;
}

bool origin_still_defines(const Object *object)
{
	CLEANUP(config_clear) Config config = {};
	const char *origin = object->keeping.origin;

	if (!origin || object_is_saved(object) || (access(origin, F_OK) < 0 && errno == ENOENT))
		return false;
	config_add_file(&config, origin);
	return config.fault_count > 0 || config_find(&config, object);
}

json_object *config_document_new(void)
{
	json_object *document = must(json_object_new_object());

	json_add(document, "version", json_object_new_int(CONFIG_VERSION));
	return document;
}

json_object *config_document_list(json_object *document, ObjectKind kind)
{
	json_object *list = must(json_object_new_array());

	json_add(document, list_key(kind), list);
	return list;
}
