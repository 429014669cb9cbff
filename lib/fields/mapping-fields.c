#include "base/parse.h"
#include "fields/fields.h"
#include "model/session.h"

#define GET(name, value) DEFINE_GETTER(Mapping, mapping, name, value)

static PathCount count_paths(const Mapping *mapping)
{
	return mapping->session ? session_count_paths(mapping->session) : (PathCount){};
}

GET(name, json_text(mapping->spec.name))
GET(device, field_take_text(mapping_device(mapping)))
GET(kernel_device,
    mapping->disk.sequence ? field_take_text(text_format("/dev/%s", mapping->disk.name)) : nullptr)
GET(transport, json_text(transport_names[mapping->spec.transport]))
GET(server, json_text(mapping->spec.server ?: SESSION_SERVER(mapping->session)))
GET(remote, json_text(mapping->spec.remote))
GET(session, json_text(mapping->session ? mapping->session->name : nullptr))
GET(access, json_text(access_names[mapping_access(mapping)]))
GET(size, field_number_or_null(mapping->disk.sequence ? (int64_t)mapping->disk.size : -1))
GET(poll_queues, json_object_new_int(mapping->spec.poll_queues))
GET(hold, json_text(DURATION_TEXT(mapping_hold_time(mapping))))
GET(hold_device, *mapping->hold.name ? field_take_text(text_format("/dev/%s", mapping->hold.name)) : nullptr)
GET(state, json_text(state_names[mapping_state(mapping)]))
GET(reason, field_take_text(mapping_reason(mapping)))
GET(paths_up, json_object_new_int64(count_paths(mapping).up))
GET(paths_total, json_object_new_int64(count_paths(mapping).total))
GET(persistent, json_object_new_boolean(mapping->object.keeping.origin != nullptr))
GET(file, json_text(mapping->object.keeping.origin))
GET(managed, json_object_new_boolean(mapping->managed))
GET(mountpoints, json_text_list(&mapping->mountpoints))

static const Field fields[] = {
	{ "name", FIELD_TEXT, get_name, "its name; the kernel's, if it is unmanaged" },
	{ "device", FIELD_TEXT, get_device, "the path to open" },
	{ "kernel_device", FIELD_TEXT, get_kernel_device, "the kernel's device, whose number changes" },
	{ "transport", FIELD_TEXT, get_transport, "the protocol" },
	{ "server", FIELD_TEXT, get_server, "the host that serves it" },
	{ "remote", FIELD_TEXT, get_remote, "the disk's path on the server" },
	{ "session", FIELD_TEXT, get_session, "the session that carries it" },
	{ "access", FIELD_TEXT, get_access, "rw, ro or migration" },
	{ "size", FIELD_BYTES, get_size, "its size" },
	{ "poll_queues", FIELD_NUMBER, get_poll_queues, "queues for polled I/O" },
	{ "hold", FIELD_TEXT, get_hold, "how long I/O waits through an outage" },
	{ "hold_device", FIELD_TEXT, get_hold_device, "the kernel's device in which it waits" },
	{ "state", FIELD_STATE, get_state, "connecting, ready, degraded, holding, failed or unmapped" },
	{ "reason", FIELD_TEXT, get_reason, "why it is not ready" },
	{ "paths", FIELD_FRACTION, nullptr, "connected paths, of all" },
	{ "paths_up", FIELD_NUMBER, get_paths_up, "connected paths" },
	{ "paths_total", FIELD_NUMBER, get_paths_total, "all paths" },
	{ "persistent", FIELD_FLAG, get_persistent, "whether it returns at boot" },
	{ "file", FIELD_TEXT, get_file, "the file that defines it" },
	{ "managed", FIELD_FLAG, get_managed, "false if it was mapped by other means" },
	{ "mountpoints", FIELD_LIST, get_mountpoints, "where it or its partitions are mounted",
	  .heading = "mountpoint" },
	{},
};

const FieldTable mapping_fields = { "Mapping", "name,server,remote,size,access,paths,state,mountpoints",
				    fields };
