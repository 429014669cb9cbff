#include "model/record.h"

#include "base/parse.h"
#include "export/record.h"

constexpr int RECORD_VERSION = 1;

static json_object *new_record(void)
{
	json_object *record = must(json_object_new_object());

	json_add(record, "version", json_object_new_int(RECORD_VERSION));
	return record;
}

#define WITNESS_MEMBERS(DO) DO(written) DO(life) DO(size) DO(signature) DO(content)

static json_object *recovery_to_json(const Recovery *recovery)
{
	json_object *json = must(json_object_new_object());

#define WRITE(member) json_add(json, #member, json_object_new_uint64(recovery->witness.member));
	WITNESS_MEMBERS(WRITE)
	if (recovery->trust != TRUST_FULL)
		json_add(json, "doubted_since", json_object_new_uint64(recovery->since));
	if (recovery->trust == TRUST_LOST)
		json_add(json, "loss", json_object_new_string(recovery->cause.text));
	return json;
}

static void restore_recovery(Mapping *mapping, json_object *json)
{
	Recovery *recovery = &mapping->recovery;
	Error loss;

#define READ(member) recovery->witness.member = json_get_number(json, #member);
	WITNESS_MEMBERS(READ)
	recovery->since = json_get_number(json, "doubted_since");
	if (json_get_text(json, "loss"))
		mapping_set_trust(mapping, TRUST_LOST,
				  error_format(&loss, ERROR_UNSAFE, "%s", json_get_text(json, "loss")));
	else if (recovery->since)
		mapping_set_trust(mapping, TRUST_DOUBTED, nullptr);
}

static json_object *record_from_mapping(const Mapping *mapping)
{
	/* One that waits is found in its file again. One that was unmapped must stay so. */
	if (!mapping->managed || !(mapping->session || mapping_is_parked(mapping)))
		return nullptr;

	json_object *record = new_record();
	json_add(record, "spec", spec_to_json(&mapping->spec));
	if (mapping->session)
		json_add(record, "session", json_object_new_string(mapping->session->name));
	json_add(record, "sequence", json_object_new_uint64(mapping->sequence));
	json_add(record, "adopted", json_object_new_boolean(mapping->adopted));
	json_add(record, "recovery", recovery_to_json(&mapping->recovery));
	/* An unmap that is cut short has either happened or not. Only a withdrawn map needs finishing. */
	json_add(record, "withdrawn", json_object_new_boolean(!mapping->named));
	return record;
}

static json_object *record_from_session(const Session *session)
{
	if (!session->server || session->retired)
		return nullptr;

	json_object *record = new_record();
	json_object *paths = must(json_object_new_array());

	PATH_FOREACH(path, session) {
		if (path->goal == PATH_REMOVED)
			continue;

		json_object *entry = must(json_object_new_object());
		json_add(entry, "path", json_text(PAIR_TEXT(&path->pair)));
		json_add(entry, "down", json_object_new_boolean(path->goal == PATH_DOWN));
		json_add(entry, "halted", json_object_new_boolean(path->halted));
		json_add(entry, "reconnects", json_object_new_int64(path->details.reconnects));
		json_object_array_add(paths, entry);
	}
	json_add(record, "name", json_object_new_string(session->name));
	json_add(record, "transport", json_text(transport_names[session->transport]));
	json_add(record, "server", json_text(session->server));
	json_add(record, "port", json_object_new_int(session->port));
	json_add(record, "has_channel", json_object_new_boolean(session->has_channel));
	json_add(record, "pass", json_text(session->pass.text));
	json_add(record, "poll_queues", json_object_new_int(session->poll_queues));
	json_add(record, "automatic", json_object_new_boolean(session->automatic));
	settings_to_json(&session->wanted, record);
	json_add(record, "paths", paths);
	return record;
}

static json_object *record_by_kind(const Object *object)
{
	if (object->kind == OBJECT_MAPPING)
		return record_from_mapping((const Mapping *)object);
	if (object->kind == OBJECT_SESSION)
		return record_from_session((const Session *)object);

	json_object *record = new_record();
	if (object->kind == OBJECT_EXPORT)
		export_write_record((const Export *)object, record);
	else
		namespace_write_record((const Namespace *)object, record);
	return record;
}

json_object *record_from_object(const Object *object)
{
	const Keeping *keeping = &object->keeping;
	json_object *record = record_by_kind(object);

	if (record && keeping->origin) {
		json_add(record, "origin", json_object_new_string(keeping->origin));
		json_add(record, "unwritten",
			 json_object_new_int64(keeping->due | keeping->running | keeping->failed));
		json_add(record, "forgetting", json_object_new_boolean(keeping->forgetting));
	}
	return record;
}

static Object *restore_mapping(Host *host, json_object *record, Error *error)
{
	CLEANUP(spec_clear) MappingSpec spec = {};
	const char *session_name = json_get_text(record, "session");
	Session *session = session_name ? host_find_session(host, ROLE_CLIENT, session_name, error) : nullptr;

	if ((session_name && !session) ||
	    spec_from_json(json_object_object_get(record, "spec"), &spec, error) < 0)
		return nullptr;

	Mapping *namesake = index_get(&host->mappings, spec.name);
	Mapping *mapping = mapping_new(host, &spec);

	if (session)
		mapping_join(mapping, session);
	else
		mapping->goal = MAPPING_DETACHED;
	mapping->sequence = json_get_number(record, "sequence");
	mapping->adopted = json_get_flag(record, "adopted");
	mapping->link.announced = mapping->sequence != 0;
	mapping->tuned_sequence = mapping->spec.tuned ? mapping->sequence : 0;
	mapping_expect_hold(mapping);
	if (session)
		restore_recovery(mapping, json_object_object_get(record, "recovery"));
	if (json_get_flag(record, "withdrawn")) {
		mapping->goal = MAPPING_DETACHED;
		mapping->inherited = !mapping->sequence;
		mapping_release_name(mapping);
		/* Its name was free, and may have been taken. */
		if (namesake)
			index_put(&host->mappings, namesake->spec.name, namesake);
	}
	return &mapping->object;
}

static void restore_paths(Session *session, json_object *paths)
{
	for (size_t i = 0; i < json_object_array_length(paths); i++) {
		json_object *entry = json_object_array_get_idx(paths, i);
		AddressPair pair;

		if (!pair_parse(json_get_text(entry, "path") ?: "", &pair))
			continue;

		Path *path = path_new(session, &pair);
		path->goal = json_get_flag(entry, "down") ? PATH_DOWN : PATH_UP;
		path->spent = path->halted = json_get_flag(entry, "halted");
		path->recorded_reconnects = json_get_number(entry, "reconnects");
	}
}

static Object *restore_session(Host *host, json_object *record, Error *error)
{
	const char *name = json_get_text(record, "name"), *server = json_get_text(record, "server");
	json_object *paths = json_object_object_get(record, "paths");
	int transport =
		parse_choice("transport", json_get_text(record, "transport") ?: "", transport_names, error);

	if (transport < 0)
		return nullptr;
	if (!name || !server || !json_object_is_type(paths, json_type_array) ||
	    index_get(&host->sessions[ROLE_CLIENT], name)) {
		error_set(error, ERROR_INVALID, "it is incomplete, or a second record of one session");
		return nullptr;
	}

	Session *session = session_new(host, transport, ROLE_CLIENT, name);
	session->server = text_duplicate(server);
	session->port = (int)json_get_number(record, "port");
	session->has_channel = json_get_flag(record, "has_channel");
	session->automatic = json_get_flag(record, "automatic");
	secret_parse(json_get_text(record, "pass"), &session->pass);
	session->poll_queues = (int)json_get_number(record, "poll_queues");
	session->wanted.policy =
		parse_choice("policy", json_get_text(record, "policy") ?: "", policy_names, error);
	if (json_object_object_get(record, "max_reconnects"))
		session->wanted.max_reconnects = (int)json_get_number(record, "max_reconnects");
	restore_paths(session, paths);
	return &session->object;
}

Object *record_restore(Host *host, ObjectKind kind, json_object *record, Error *error)
{
	if (json_get_number(record, "version") != RECORD_VERSION) {
		error_set(error, ERROR_INVALID, "it is not a record of version %d", RECORD_VERSION);
		return nullptr;
	}
	static Object *(*const restore[OBJECT_KIND_COUNT])(Host *, json_object *, Error *) = {
		[OBJECT_MAPPING] = restore_mapping,
		[OBJECT_SESSION] = restore_session,
		[OBJECT_EXPORT] = export_restore,
		[OBJECT_NAMESPACE] = namespace_restore,
	};
	Object *object = restore[kind](host, record, error);

	if (object) {
		object_set_origin(object, json_get_text(record, "origin"));
		object->keeping.forgetting = json_get_flag(record, "forgetting");
		object_resave(object, json_get_number(record, "unwritten"));
	}
	return object;
}
