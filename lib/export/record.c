#include "export/record.h"

#include <sys/param.h>

void export_write_record(const Export *export, json_object *record)
{
	json_object *grants = must(json_object_new_array());

	GRANT_FOREACH(grant, export) {
		json_object *entry = must(json_object_new_object());

		json_add(entry, "client", json_text(grant->namespace->client));
		json_add(entry, "token", json_text(grant->token.text));
		json_add(entry, "gate", json_object_new_int64(grant->gate_number));
		json_add(entry, "sessions", json_text_list(&grant->sessions));
		json_add(entry, "may_write", json_object_new_boolean(grant->may_write));
		json_add(entry, "leaving", json_object_new_boolean(grant->leaving));
		json_object_array_add(grants, entry);
	}
	json_add(record, "spec", export_spec_to_json(&export->spec));
	json_add(record, "identity", json_text(export->spec.identity));
	json_add(record, "unbound", json_object_new_boolean(export->unbound));
	json_add(record, "losses", json_object_new_int64(export->losses));
	json_add(record, "writer", json_text(export->writer));
	json_add(record, "grants", grants);
}

static void restore_grant(Export *export, json_object *entry)
{
	Host *host = export->object.host;
	const char *client = json_get_text(entry, "client");
	json_object *sessions = json_object_object_get(entry, "sessions");

	if (!client)
		return;

	Grant *grant = grant_new(export, client, json_get_number(entry, "gate"));
	host->gates_made = MAX(host->gates_made, grant->gate_number - GATE_NUMBER_FIRST + 1);
	grant->may_write = json_get_flag(entry, "may_write");
	for (size_t i = 0; i < json_list_length(sessions); i++)
		grant_add_session(grant, json_object_get_string(json_object_array_get_idx(sessions, i)));
	if (!secret_parse(json_get_text(entry, "token"), &grant->token) || json_get_flag(entry, "leaving"))
		grant_leave(grant);
}

Object *export_restore(Host *host, json_object *record, Error *error)
{
	CLEANUP(export_spec_clear) ExportSpec spec = {};
	json_object *grants = json_object_object_get(record, "grants");

	if (export_spec_from_json(json_object_object_get(record, "spec"), &spec, error) < 0)
		return nullptr;

	Export *export = export_new(host, &spec, json_get_text(record, "identity"));
	export->unbound = json_get_flag(record, "unbound");
	export->losses = json_get_number(record, "losses");
	export->writer = text_duplicate(json_get_text(record, "writer"));
	for (size_t i = 0; i < json_list_length(grants); i++)
		restore_grant(export, json_object_array_get_idx(grants, i));
	return &export->object;
}

void namespace_write_record(const Namespace *namespace, json_object *record)
{
	json_add(record, "client", json_text(namespace->client));
	json_add(record, "pass", json_text(namespace->pass.text));
}

Object *namespace_restore(Host *host, json_object *record, Error *error)
{
	const char *client = json_get_text(record, "client");
	Secret pass;

	if (!client || !secret_parse(json_get_text(record, "pass"), &pass)) {
		error_set(error, ERROR_INVALID, "it is incomplete");
		return nullptr;
	}

	Namespace *namespace = namespace_get(host, client);
	namespace->pass = pass;
	return &namespace->object;
}
