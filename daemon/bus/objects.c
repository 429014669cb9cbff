/* Mappings, sessions, paths and jobs as D-Bus objects, with properties made from their field tables. */
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "bus/internal.h"
#include "export/export.h"

typedef struct Publication {
	Object *object;
	char *path;
	char *snapshot;  /* nullptr if the object has changed since. */
	char *announced; /* The snapshot that listeners know; nullptr if they know of no such object. */
	bool queued;
	bool listed; /* Somebody may know of it without a signal. */
	TAILQ_ENTRY(Publication) entry;
} Publication;

static const struct {
	const FieldTable *table;
	const char *interface;
	const char *prefix;
} kinds[OBJECT_KIND_COUNT] = {
	[OBJECT_MAPPING] = { &mapping_fields, BUS_INTERFACE ".Mapping", BUS_PATH "/mapping" },
	[OBJECT_SESSION] = { &session_fields, BUS_INTERFACE ".Session", BUS_PATH "/session" },
	[OBJECT_PATH] = { &path_fields, BUS_INTERFACE ".Path", BUS_PATH "/path" },
	[OBJECT_EXPORT] = { &export_fields, BUS_INTERFACE ".Export", BUS_PATH "/export" },
	[OBJECT_NAMESPACE] = { &namespace_fields, BUS_INTERFACE ".Namespace", BUS_PATH "/namespace" },
	[OBJECT_JOB] = { &job_fields, BUS_JOB_INTERFACE, BUS_PATH "/job" },
};

#define LISTENER_FOREACH(connection, bus)                                                                    \
	for (Connection * (connection) = TAILQ_FIRST(&(bus)->connections); connection;                       \
	     (connection) = TAILQ_NEXT(connection, entry))                                                   \
		if ((connection)->subscribed && sd_bus_is_ready((connection)->link) > 0)

/* paths_up becomes PathsUp. */
static char *property_name(const Field *field)
{
	char *name = text_duplicate(field->name), *end = name;

	for (const char *c = field->name; *c; c++)
		if (*c != '_')
			*end++ = (char)(c == field->name || c[-1] == '_' ? toupper(*c) : *c);
	*end = '\0';
	return name;
}

static int get_property(sd_bus *link, const char *path, const char *interface, const char *name,
			sd_bus_message *reply, void *context, sd_bus_error *unused)
{
	const Connection *connection = sd_bus_slot_get_userdata(sd_bus_get_current_slot(link));
	const Object *object = context;
	const sd_bus_vtable *row = connection->bus->vtables[object->kind] + 1;

	FIELD_FOREACH(field, kinds[object->kind].table)
		if (field->get && text_equal((row++)->x.property.member, name)) {
			AUTO_JSON json_object *value = field->get(object);

			return value_append(reply, field->type, value);
		}
	return -ENOENT;
}

static sd_bus_vtable *vtable_new(ObjectKind kind)
{
	static const sd_bus_vtable job_rows[] = {
		SD_BUS_METHOD("Cancel", nullptr, nullptr, job_on_cancel, SD_BUS_VTABLE_UNPRIVILEGED),
		SD_BUS_SIGNAL_WITH_NAMES("Progress", "tts",
					 SD_BUS_PARAM(done) SD_BUS_PARAM(total) SD_BUS_PARAM(activity), 0),
	};
	size_t count = 2 + ELEMENTS(job_rows);

	FIELD_FOREACH(field, kinds[kind].table)
		count++;

	sd_bus_vtable *vtable = must(calloc(count, sizeof(sd_bus_vtable))), *row = vtable;
	*row++ = (sd_bus_vtable)SD_BUS_VTABLE_START(0);
	FIELD_FOREACH(field, kinds[kind].table)
		if (field->get)
			*row++ = (sd_bus_vtable)SD_BUS_PROPERTY(
				property_name(field), value_signature(field->type), get_property, 0,
				field->counter ? 0 : SD_BUS_VTABLE_PROPERTY_EMITS_CHANGE);
	if (kind == OBJECT_JOB)
		row = mempcpy(row, job_rows, sizeof(job_rows));
	*row = (sd_bus_vtable)SD_BUS_VTABLE_END;
	return vtable;
}

static void vtable_free(sd_bus_vtable *vtable)
{
	for (sd_bus_vtable *row = vtable + 1; row->type == _SD_BUS_VTABLE_PROPERTY; row++)
		free((char *)row->x.property.member);
	free(vtable);
}

char *object_path(const Object *object)
{
	const char *prefix = kinds[object->kind].prefix;
	const Session *session = (const Session *)object;
	char *path = nullptr;

	if (object->kind == OBJECT_MAPPING) {
		sd_bus_path_encode(prefix, ((const Mapping *)object)->spec.name, &path);
	} else if (object->kind == OBJECT_EXPORT) {
		sd_bus_path_encode(prefix, ((const Export *)object)->spec.name, &path);
	} else if (object->kind == OBJECT_NAMESPACE) {
		sd_bus_path_encode(prefix, ((const Namespace *)object)->client, &path);
	} else if (object->kind == OBJECT_SESSION) {
		AUTO_FREE char *role_prefix = text_format("%s/%s", prefix, role_names[session->role]);

		sd_bus_path_encode(role_prefix, session->name, &path);
	} else {
		path = text_format("%s/%" PRIu64, prefix, object->id);
	}
	return must(path);
}

Object *object_at(const Bus *bus, const char *path)
{
	const Publication *publication = index_get(&bus->publications, path);

	return publication ? publication->object : nullptr;
}

static int find_object(sd_bus *link, const char *path, const char *interface, void *context, void **found,
		       sd_bus_error *unused)
{
	const Connection *connection = context;

	*found = object_at(connection->bus, path);
	return *found != nullptr;
}

static int list_objects(sd_bus *link, const char *prefix, void *context, char ***paths, sd_bus_error *unused)
{
	const Index *publications = &((const Connection *)context)->bus->publications;

	*paths = must(calloc(publications->count + 1, sizeof(char *)));
	INDEX_FOREACH(Publication, publication, publications) {
		(*paths)[publication_at] = text_duplicate(publication->path);
		publication->listed = true;
	}
	return 0;
}

int objects_serve(Connection *connection)
{
	int r = sd_bus_add_object_manager(connection->link, nullptr, BUS_PATH);

	for (ObjectKind kind = 0; r >= 0 && kind < OBJECT_KIND_COUNT; kind++)
		r = sd_bus_add_fallback_vtable(connection->link, nullptr, kinds[kind].prefix,
					       kinds[kind].interface, connection->bus->vtables[kind],
					       find_object, connection);
	return r < 0 ? r
		     : sd_bus_add_node_enumerator(connection->link, nullptr, BUS_PATH, list_objects,
						  connection);
}

const char *object_snapshot(Object *object)
{
	Publication *publication = object->publication;

	if (!publication->snapshot) {
		AUTO_JSON json_object *json = fields_to_json(kinds[object->kind].table, object, false);

		publication->snapshot = text_duplicate(json_object_to_json_string_ext(json, JSON_COMPACT));
	}
	return publication->snapshot;
}

void bus_publish(Bus *bus, Object *object)
{
	Publication *publication = object->publication;

	if (!publication) {
		publication = object->publication = NEW(Publication);
		publication->object = object;
		publication->path = object_path(object);
		index_put(&bus->publications, publication->path, publication);
	}
	free(TAKE(publication->snapshot, nullptr));
	/* What a batch is changing is told when that is done. */
	if (!(object->item && object->item->job->count > 1) && !TAKE(publication->queued, true))
		TAILQ_INSERT_TAIL(&bus->news, publication, entry);
}

void bus_retract(Bus *bus, Object *object)
{
	Publication *publication = TAKE(object->publication, nullptr);

	if (!publication)
		return;
	LISTENER_FOREACH(connection, bus)
		if (publication->announced || publication->listed)
			sd_bus_emit_interfaces_removed(connection->link, publication->path,
						       kinds[object->kind].interface, nullptr);

	if (publication->queued)
		TAILQ_REMOVE(&bus->news, publication, entry);
	index_remove(&bus->publications, publication->path, publication);
	free(publication->path);
	free(publication->snapshot);
	free(publication->announced);
	free(publication);
}

bool bus_has_news(const Bus *bus)
{
	return !TAILQ_EMPTY(&bus->news);
}

static void announce_changes(Bus *bus, const Publication *publication)
{
	AUTO_JSON json_object *before = json_tokener_parse(publication->announced);
	AUTO_JSON json_object *after = json_tokener_parse(publication->snapshot);
	CLEANUP(text_list_clear) TextList names = {};
	ObjectKind kind = publication->object->kind;

	FIELD_FOREACH(field, kinds[kind].table)
		if (!json_object_equal(json_object_object_get(before, field->name),
				       json_object_object_get(after, field->name)))
			text_list_take(&names, property_name(field));
	text_list_add(&names, nullptr);
	LISTENER_FOREACH(connection, bus)
		sd_bus_emit_properties_changed_strv(connection->link, publication->path,
						    kinds[kind].interface, names.items);
}

void bus_announce(Bus *bus)
{
	for (Publication *publication; (publication = TAILQ_FIRST(&bus->news));) {
		const char *snapshot = object_snapshot(publication->object);

		TAILQ_REMOVE(&bus->news, publication, entry);
		publication->queued = false;
		if (text_equal(snapshot, publication->announced))
			continue;

		if (publication->announced)
			announce_changes(bus, publication);
		else
			LISTENER_FOREACH(connection, bus)
				sd_bus_emit_interfaces_added(connection->link, publication->path,
							     kinds[publication->object->kind].interface,
							     nullptr);
		free(publication->announced);
		publication->announced = text_duplicate(snapshot);
	}
	LISTENER_FOREACH(connection, bus)
		socket_drop_if_deaf(connection);
}

void objects_init(Bus *bus)
{
	TAILQ_INIT(&bus->news);
	for (ObjectKind kind = 0; kind < OBJECT_KIND_COUNT; kind++)
		bus->vtables[kind] = vtable_new(kind);
}

void objects_clear(Bus *bus)
{
	INDEX_FOREACH_REVERSE(Publication, publication, &bus->publications)
		bus_retract(bus, publication->object);
	index_clear(&bus->publications);
	for (ObjectKind kind = 0; kind < OBJECT_KIND_COUNT; kind++)
		vtable_free(bus->vtables[kind]);
}
