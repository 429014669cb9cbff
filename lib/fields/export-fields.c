#include "export/export.h"
#include "fields/fields.h"

#define GET(name, value) DEFINE_GETTER(Export, export, name, value)

static json_object *users(const Export *export)
{
	json_object *list = must(json_object_new_array());

	GRANT_FOREACH(grant, export)
		for (const User *user = grant->users; user < grant->users + grant->user_count; user++) {
			json_object *entry = must(json_object_new_object());

			json_add(entry, "client", json_text(grant_user_name(grant, user)));
			json_add(entry, "session", json_text(user->session));
			json_add(entry, "access", json_text(access_names[user->access]));
			json_object_array_add(list, entry);
		}
	return list;
}

static char *reason(const Export *export)
{
	const Error *failure = export_failure(export);

	if (export_is_ready(export))
		return nullptr;
	if (failure)
		return text_format("%.*s", error_cause_length(failure), failure->text);
	return text_duplicate(export->spec.clients.count > 0 ? "it is being set up" : "it is being removed");
}

static char *kernel_device(const Export *export)
{
	return export_is_ready(export) && *export->source.kernel_name
		       ? text_format("/dev/%s", export->source.kernel_name)
		       : nullptr;
}

GET(name, json_text(export->spec.name))
GET(source, json_text(export->spec.source))
GET(kernel_device, field_take_text(kernel_device(export)))
GET(identity, json_text(export->spec.identity))
GET(transport, json_text(transport_names[export->spec.transport]))
GET(access, json_text(access_names[export->spec.access]))
GET(size, field_number_or_null(export_is_ready(export) ? (int64_t)export->source.size : -1))
GET(state, json_text(export_is_ready(export) ? "ready" : "waiting"))
GET(reason, field_take_text(reason(export)))
GET(bare, json_object_new_boolean(export->spec.bare))
GET(persistent, json_object_new_boolean(export->object.keeping.origin != nullptr))
GET(file, json_text(export->object.keeping.origin))
GET(clients, json_text_list(&export->spec.clients))
GET(users, users(export))

static const Field fields[] = {
	{ "name", FIELD_TEXT, get_name, "the name that clients map" },
	{ "source", FIELD_TEXT, get_source, "the disk or file, as it was named" },
	{ "kernel_device", FIELD_TEXT, get_kernel_device, "the kernel's name for that disk now" },
	{ "identity", FIELD_TEXT, get_identity, "what the source is recognized by" },
	{ "transport", FIELD_TEXT, get_transport, "the protocol" },
	{ "access", FIELD_TEXT, get_access, "the most that clients get: rw, ro or migration" },
	{ "size", FIELD_BYTES, get_size, "its size" },
	{ "state", FIELD_STATE, get_state, "ready or waiting" },
	{ "reason", FIELD_TEXT, get_reason, "why it is not ready" },
	{ "bare", FIELD_FLAG, get_bare, "whether it is for clients without rnbdd" },
	{ "persistent", FIELD_FLAG, get_persistent, "whether it returns at boot" },
	{ "file", FIELD_TEXT, get_file, "the file that defines it" },
	{ "clients", FIELD_LIST, get_clients, "who may map it" },
	{ "users", FIELD_RECORDS, get_users, "who has it open, and how", .counter = true },
	{},
};

const FieldTable export_fields = { "Export", "name,source,size,access,state,clients,users", fields };
