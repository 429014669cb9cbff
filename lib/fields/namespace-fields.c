#include "export/export.h"
#include "fields/fields.h"

#define GET(name, value) DEFINE_GETTER(Namespace, namespace, name, value)

static json_object *addresses(const Namespace *namespace)
{
	json_object *list = must(json_object_new_array());

	if (!namespace->named)
		json_object_array_add(list, json_text(namespace->client));
	for (size_t i = 0; i < namespace->addresses.count; i++)
		json_object_array_add(list, json_text(ADDRESS_TEXT(&namespace->addresses.items[i])));
	return list;
}

static json_object *exports(const Namespace *namespace)
{
	json_object *list = must(json_object_new_array());

	INDEX_FOREACH(Grant, grant, &namespace->grants)
		json_object_array_add(list, json_text(grant->export->spec.name));
	return list;
}

static json_object *sessions(const Namespace *namespace)
{
	CLEANUP(text_list_clear) TextList names = {};

	INDEX_FOREACH(Grant, grant, &namespace->grants)
		for (size_t i = 0; i < grant->user_count; i++)
			if (!text_list_contains(&names, grant->users[i].session))
				text_list_add(&names, grant->users[i].session);
	return json_text_list(&names);
}

GET(name, json_text(namespace->client))
GET(addresses, addresses(namespace))
GET(reason, json_text(namespace->resolved_at && namespace->addresses.count == 0
			      ? "this host finds no address for the name, so nobody is let in"
			      : nullptr))
GET(exports, exports(namespace))
GET(sessions, sessions(namespace))

static const Field fields[] = {
	{ "name", FIELD_TEXT, get_name, "the client: a host name, an address or a subnet" },
	{ "addresses", FIELD_LIST, get_addresses, "from where it may call" },
	{ "reason", FIELD_TEXT, get_reason, "why it cannot call" },
	{ "exports", FIELD_LIST, get_exports, "what it can see", .counter = true },
	{ "sessions", FIELD_LIST, get_sessions, "its sessions that have any of them open", .counter = true },
	{},
};

const FieldTable namespace_fields = { "Namespace", "name,addresses,sessions,exports", fields };
