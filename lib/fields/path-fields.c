#include "fields/fields.h"
#include "model/session.h"

#define GET(name, value) DEFINE_GETTER(Path, path, name, value)

GET(session, json_text(path->session->name))
GET(role, json_text(role_names[path->session->role]))
GET(source, json_text(ADDRESS_TEXT(&path->pair.source)))
GET(destination, json_text(ADDRESS_TEXT(&path->pair.destination)))
GET(state, json_text(path->connected ? "connected" : "disconnected"))
GET(reason, field_take_text(path_reason(path)))
GET(hca, json_text(*path->details.hca ? path->details.hca : nullptr))
GET(hca_port, field_number_or_null(path->details.hca_port))
GET(reads, field_number_or_null(path->details.reads))
GET(writes, field_number_or_null(path->details.writes))
GET(read_bytes, field_number_or_null(path->details.read_bytes))
GET(write_bytes, field_number_or_null(path->details.write_bytes))
GET(inflight, field_number_or_null(path->details.inflight))
GET(failovers, field_number_or_null(path->details.failovers))
GET(reconnects, field_number_or_null(path->details.reconnects))
GET(latency_ns, field_number_or_null(path->details.latency_ns))

static const Field fields[] = {
	{ "session", FIELD_TEXT, get_session, "the session that it belongs to" },
	{ "role", FIELD_TEXT, get_role, "this host's part: client or server" },
	{ "source", FIELD_TEXT, get_source, "the client's address" },
	{ "destination", FIELD_TEXT, get_destination, "the server's address" },
	{ "state", FIELD_STATE, get_state, "connected or disconnected" },
	{ "reason", FIELD_TEXT, get_reason, "why it is not connected" },
	{ "hca", FIELD_TEXT, get_hca, "this host's RDMA device" },
	{ "hca_port", FIELD_NUMBER, get_hca_port, "the port of that device" },
	{ "reads", FIELD_NUMBER, get_reads, "requests to read", .counter = true },
	{ "writes", FIELD_NUMBER, get_writes, "requests to write", .counter = true },
	{ "read_bytes", FIELD_BYTES, get_read_bytes, "data that the client has read", .counter = true,
	  .heading = "read" },
	{ "write_bytes", FIELD_BYTES, get_write_bytes, "data that the client has written", .counter = true,
	  .heading = "written" },
	{ "inflight", FIELD_NUMBER, get_inflight, "requests under way; counted by min-inflight only",
	  .counter = true },
	{ "failovers", FIELD_NUMBER, get_failovers, "requests that it took over from a failed path",
	  .counter = true },
	{ "reconnects", FIELD_NUMBER, get_reconnects, "times that it came back", .counter = true },
	{ "latency_ns", FIELD_NUMBER, get_latency_ns, "the round trip of its last heartbeat",
	  .counter = true },
	{},
};

const FieldTable path_fields = { "Path", "session,role,source,destination,state,hca,read_bytes,write_bytes",
				 fields };
