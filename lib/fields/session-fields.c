#include "fields/fields.h"
#include "model/session.h"

#define GET(name, value) DEFINE_GETTER(Session, session, name, value)

static json_object *device_names(const Session *session)
{
	json_object *names = json_text_list(&session->served);

	INDEX_FOREACH(Mapping, mapping, &session->mappings)
		if (mapping->disk.sequence)
			json_object_array_add(
				names, json_text(mapping->named ? mapping->spec.name : mapping->disk.name));
	return names;
}

GET(name, json_text(session->name))
GET(role, json_text(role_names[session->role]))
GET(transport, json_text(transport_names[session->transport]))
GET(server, json_text(SESSION_SERVER(session)))
GET(port, field_number_or_null(session->port ?: -1))
GET(policy,
    session->settings.policy == POLICY_UNSET ? nullptr : json_text(policy_names[session->settings.policy]))
GET(max_reconnects, session->settings.max_reconnects == MAX_RECONNECTS_UNSET
			    ? nullptr
			    : json_object_new_int(session->settings.max_reconnects))
GET(paths_up, json_object_new_int64(session_count_paths(session).up))
GET(paths_total, json_object_new_int64(session_count_paths(session).total))
GET(devices, json_object_new_uint64(session->disks + session->served.count))
GET(device_names, device_names(session))

static const Field fields[] = {
	{ "name", FIELD_TEXT, get_name, "its name, the same on both hosts" },
	{ "role", FIELD_TEXT, get_role, "this host's part: client or server" },
	{ "transport", FIELD_TEXT, get_transport, "the protocol" },
	{ "server", FIELD_TEXT, get_server, "the server's name or first address" },
	{ "port", FIELD_NUMBER, get_port, "the server's RDMA port" },
	{ "policy", FIELD_TEXT, get_policy, "how I/O is spread over the paths" },
	{ "max_reconnects", FIELD_NUMBER, get_max_reconnects, "attempts for a lost path; -1 for no limit" },
	{ "paths", FIELD_FRACTION, nullptr, "connected paths, of all" },
	{ "paths_up", FIELD_NUMBER, get_paths_up, "connected paths" },
	{ "paths_total", FIELD_NUMBER, get_paths_total, "all paths" },
	{ "devices", FIELD_NUMBER, get_devices, "how many disks it carries", .counter = true },
	{ "device_names", FIELD_LIST, get_device_names, "its mappings; on a server, the open disks",
	  .counter = true },
	{},
};

const FieldTable session_fields = { "Session", "name,role,server,policy,paths,devices", fields };
