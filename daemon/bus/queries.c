/* Listings in one call: as D-Bus values, or as the JSON that rnbd-tool prints. */
#include <stdio.h>
#include <string.h>

#include "bus/internal.h"
#include "config/dump.h"
#include "export/export.h"

typedef struct Selection {
	const FieldTable *table;
	Object **objects;
	size_t count;
} Selection;

static void selection_clear(Selection *selection)
{
	free(selection->objects);
}

static void select_object(Selection *selection, Object *object)
{
	selection->objects = must(reallocarray(selection->objects, selection->count + 1, sizeof(Object *)));
	selection->objects[selection->count++] = object;
}

static int select_mappings(Selection *selection, const Host *host, const char *device, Error *error)
{
	Mapping *named;

	if (!device) {
		INDEX_FOREACH(Mapping, mapping, &host->mappings)
			select_object(selection, &mapping->object);
		return 0;
	}
	if (device_text_check(device, error) < 0 || !(named = host_find_mapping(host, device, error)))
		return -1;
	select_object(selection, &named->object);
	return 0;
}

static void select_from_session(Selection *selection, Session *session)
{
	if (selection->table == &session_fields) {
		select_object(selection, &session->object);
		return;
	}
	PATH_FOREACH(path, session)
		if (path_is_listed(path))
			select_object(selection, &path->object);
}

static int select_published(Selection *selection, const Index *index, const char *name, Error *error)
{
	if (name && !index_get(index, name))
		return error_set(error, ERROR_NOT_FOUND, "there is no '%s'", SHOWN(name));
	INDEX_FOREACH(Object, object, index)
		if (object->publication && (!name || object == index_get(index, name)))
			select_object(selection, object);
	return 0;
}

/* NAME is nullptr for all. */
static int select_named(Selection *selection, const Host *host, const char *name, Error *error)
{
	if (selection->table == &mapping_fields)
		return select_mappings(selection, host, name, error);
	if (selection->table == &export_fields || selection->table == &namespace_fields)
		return select_published(
			selection, selection->table == &export_fields ? &host->exports : &host->namespaces,
			name, error);
	if (name && !host_find_session(host, ROLE_UNSET, name, error))
		return -1;

	for (Role role = ROLE_CLIENT; role < ROLE_COUNT; role++)
		INDEX_FOREACH(Session, session, &host->sessions[role])
			if (!name || text_equal(name, session->name))
				select_from_session(selection, session);
	return 0;
}

static int select_for_call(Selection *selection, Manager *manager, sd_bus_message *call, Error *error)
{
	static const FieldTable *const tables[] = { &mapping_fields, &session_fields, &path_fields,
						    &export_fields, &namespace_fields };
	AUTO_JSON json_object *names = nullptr;

	selection->table = tables[0];
	for (size_t i = 0; i < ELEMENTS(tables); i++)
		if (strstr(sd_bus_message_get_member(call), tables[i]->noun))
			selection->table = tables[i];
	if (!sd_bus_message_is_empty(call) && value_read(call, &names, error) < 0)
		return -1;

	manager_refresh(manager, selection->table != &mapping_fields);
	if (!names || json_object_array_length(names) == 0)
		return select_named(selection, &manager->host, nullptr, error);

	CLEANUP(index_clear) Index seen = {};
	for (size_t i = 0; i < json_object_array_length(names); i++) {
		const char *name = json_object_get_string(json_object_array_get_idx(names, i));

		if (!index_get(&seen, name) && select_named(selection, &manager->host, name, error) < 0)
			return -1;
		index_put(&seen, name, names);
	}
	return 0;
}

static void write_json(FILE *stream, const FieldTable *table, Object *object)
{
	/* Mappings are many, and have no counters: what was last announced serves. */
	if (table == &mapping_fields) {
		fputs(object_snapshot(object), stream);
		return;
	}

	AUTO_JSON json_object *json = fields_to_json(table, object, true);
	fputs(json_object_to_json_string_ext(json, JSON_COMPACT), stream);
}

int manager_on_describe(sd_bus_message *call, void *context, sd_bus_error *unused)
{
	const Connection *connection = context;
	CLEANUP(selection_clear) Selection selection = {};
	AUTO_FREE char *text = nullptr;
	Error error;
	size_t size;

	if (select_for_call(&selection, connection->bus->manager, call, &error) < 0)
		return reply_error(call, &error);

	FILE *stream = must(open_memstream(&text, &size));
	fputc('[', stream);
	for (size_t i = 0; i < selection.count; i++) {
		fputs(i > 0 ? ",\n" : "", stream);
		write_json(stream, selection.table, selection.objects[i]);
	}
	fputc(']', stream);
	fclose(stream);
	return sd_bus_reply_method_return(call, "s", must(text));
}

static int append_entry(sd_bus_message *reply, const Field *field, json_object *value)
{
	int r;

	if ((r = sd_bus_message_open_container(reply, SD_BUS_TYPE_DICT_ENTRY, "sv")) < 0 ||
	    (r = sd_bus_message_append_basic(reply, SD_BUS_TYPE_STRING, field->name)) < 0 ||
	    (r = sd_bus_message_open_container(reply, SD_BUS_TYPE_VARIANT, value_signature(field->type))) <
		    0 ||
	    (r = value_append(reply, field->type, value)) < 0 ||
	    (r = sd_bus_message_close_container(reply)) < 0)
		return r;
	return sd_bus_message_close_container(reply);
}

static int append_object(sd_bus_message *reply, const FieldTable *table, const Object *object)
{
	int r = sd_bus_message_open_container(reply, SD_BUS_TYPE_ARRAY, "{sv}");

	FIELD_FOREACH(field, table) {
		AUTO_JSON json_object *value = field->get ? field->get(object) : nullptr;

		if (r >= 0 && value)
			r = append_entry(reply, field, value);
	}
	return r < 0 ? r : sd_bus_message_close_container(reply);
}

int manager_on_list(sd_bus_message *call, void *context, sd_bus_error *unused)
{
	const Connection *connection = context;
	CLEANUP(selection_clear) Selection selection = {};
	AUTO_MESSAGE sd_bus_message *reply = nullptr;
	Error error;
	int r;

	if (select_for_call(&selection, connection->bus->manager, call, &error) < 0)
		return reply_error(call, &error);
	if ((r = sd_bus_message_new_method_return(call, &reply)) < 0 ||
	    (r = sd_bus_message_open_container(reply, SD_BUS_TYPE_ARRAY, "a{sv}")) < 0)
		return r;

	for (size_t i = 0; i < selection.count && r >= 0; i++)
		r = append_object(reply, selection.table, selection.objects[i]);
	return r < 0 || (r = sd_bus_message_close_container(reply)) < 0 ? r : sd_bus_message_send(reply);
}

int manager_on_dump(sd_bus_message *call, void *context, sd_bus_error *unused)
{
	Manager *manager = ((const Connection *)context)->bus->manager;

	manager_refresh(manager, false);

	AUTO_JSON json_object *document = dump_host(&manager->host);
	return sd_bus_reply_method_return(call, "s", json_object_to_json_string_ext(document, JSON_PRETTY));
}

int manager_get_waiting(sd_bus *link, const char *path, const char *interface, const char *property,
			sd_bus_message *reply, void *context, sd_bus_error *unused)
{
	const Connection *connection = context;
	uint32_t count = 0;

	INDEX_FOREACH(Mapping, mapping, &connection->bus->manager->host.mappings)
		count += mapping->object.keeping.origin && mapping->goal == MAPPING_ATTACHED &&
			 !(mapping->link.made && link_is_settled(&mapping->link));
	return sd_bus_message_append(reply, "u", count);
}
