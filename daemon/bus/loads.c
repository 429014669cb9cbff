/* The kernel's I/O counters, for each mapping, and for each client of each export. */
#include "bus/internal.h"
#include "export/export.h"
#include "kernel/block.h"

static void add_load(json_object *rows, json_object *wanted, const char *name, const char *client,
		     const char *state, const char *disk)
{
	bool selected = json_list_length(wanted) == 0;

	JSON_FOREACH(one, wanted)
		selected |= text_equal(json_object_get_string(one), name);
	if (!selected)
		return;

	Load load = disk ? block_read_load(disk) : (Load){};
	json_object *row = must(json_object_new_object());
	json_add(row, "name", json_text(name));
	json_add(row, "role", json_text(role_names[client ? ROLE_SERVER : ROLE_CLIENT]));
	json_add(row, "client", json_text(client));
	json_add(row, "state", json_text(state));
#define WRITE(member) json_add(row, #member, json_object_new_uint64(load.member));
	LOAD_MEMBERS(WRITE)
	json_object_array_add(rows, row);
}

int manager_on_describe_loads(sd_bus_message *call, void *context, sd_bus_error *unused)
{
	Manager *manager = ((const Connection *)context)->bus->manager;
	AUTO_JSON json_object *rows = must(json_object_new_array()), *names = nullptr;
	Error error;

	if (value_read(call, &names, &error) < 0)
		return reply_error(call, &error);
	manager_refresh(manager, false);

	INDEX_FOREACH(Mapping, mapping, &manager->host.mappings)
		add_load(rows, names, mapping->spec.name, nullptr, state_names[mapping_state(mapping)],
			 mapping_top(mapping));
	INDEX_FOREACH(Export, export, &manager->host.exports) {
		AUTO_JSON json_object *state = fields_find(&export_fields, "state", &error)->get(export);

		GRANT_FOREACH(grant, export)
			if (export->object.publication)
				add_load(rows, names, export->spec.name, grant->namespace->client,
					 json_object_get_string(state), grant->gate_name);
	}
	return sd_bus_reply_method_return(call, "s", json_object_to_json_string_ext(rows, JSON_COMPACT));
}
