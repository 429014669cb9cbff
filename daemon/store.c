#include "store.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "base/file.h"
#include "log.h"
#include "model/record.h"

static const char *const prefixes[OBJECT_KIND_COUNT] = {
	[OBJECT_MAPPING] = "mapping-",
	[OBJECT_SESSION] = "session-",
	[OBJECT_EXPORT] = "export-",
	[OBJECT_NAMESPACE] = "namespace-",
};

struct Store {
	Host *host;
	int directory;
};

int store_new(Host *host, Store **result, Error *error)
{
	Store *store = *result = NEW(Store);

	store->host = host;
	mkdir(STATE_DIRECTORY, 0700);
	store->directory = directory_open(AT_FDCWD, STATE_DIRECTORY);
	if (store->directory < 0)
		return error_set(error, ERROR_FAILED, "cannot open " STATE_DIRECTORY ": %s",
				 strerror(-store->directory));
	return 0;
}

void store_free(Store *store)
{
	if (store)
		close_pointer(&store->directory);
	free(store);
}

static char *file_name(const Object *object)
{
	return text_format("%s%" PRIu64 ".json", prefixes[object->kind], object->id);
}

void store_remove(Store *store, Object *object)
{
	if (!TAKE(object->recorded, false))
		return;

	AUTO_FREE char *name = file_name(object);
	unlinkat(store->directory, name, 0);
}

int store_save(Store *store, Object *object, Error *error)
{
	if (!object->unsaved)
		return 0;

	AUTO_JSON json_object *record = record_from_object(object);
	const char *text = json_object_to_json_string_ext(record, JSON_COMPACT);
	uint64_t hash = bytes_hash(text, strlen(text));

	if (!record) {
		store_remove(store, object);
	} else if (!object->recorded || hash != object->record_hash) {
		AUTO_FREE char *name = file_name(object);
		int r = file_replace(store->directory, name, text);

		if (r < 0) {
			error_set(error, ERROR_FAILED,
				  "cannot write to " STATE_DIRECTORY ": %s\nMake room in /run.",
				  strerror(-r));
			log_message(LOG_ERR, "%s", error->text);
			return -1;
		}
		object->recorded = true;
		object->record_hash = hash;
	}
	object->unsaved = false;
	return 0;
}

static uint64_t id_of(const char *name)
{
	return strtoull(name + strcspn(name, "0123456789"), nullptr, 10);
}

static void load_file(Store *store, ObjectKind kind, const char *name)
{
	AUTO_CLOSE int fd = openat(store->directory, name, O_RDONLY | O_CLOEXEC);
	AUTO_JSON json_object *record = json_object_from_fd(fd);
	Error error;
	Object *object = record_restore(store->host, kind, record, &error);

	if (!object) {
		log_message(LOG_WARNING, "Dropping " STATE_DIRECTORY "/%s: %.*s.", name,
			    error_cause_length(&error), error.text);
		unlinkat(store->directory, name, 0);
		return;
	}
	object->id = id_of(name);
	object->recorded = true;
	object->unsaved = false;
}

void store_load(Store *store)
{
	static const ObjectKind order[] = { OBJECT_SESSION, OBJECT_MAPPING, OBJECT_NAMESPACE, OBJECT_EXPORT };
	AUTO_CLOSEDIR DIR *listing = directory_list(store->directory, ".");
	CLEANUP(text_list_clear) TextList names = {};

	for (const char *name; (name = directory_next(listing));) {
		/* Its job ended with the daemon that had it. */
		if (text_after(name, "errand-") && unlinkat(store->directory, name, 0) == 0)
			continue;
		text_list_add(&names, name);
		store->host->last_id = MAX(store->host->last_id, id_of(name));
	}
	for (size_t pass = 0; pass < ELEMENTS(order); pass++)
		for (size_t i = 0; i < names.count; i++)
			if (text_after(names.items[i], prefixes[order[pass]]))
				load_file(store, order[pass], names.items[i]);
}
