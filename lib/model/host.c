#include "model/host.h"

#include "export/export.h"
#include "model/mapping.h"
#include "model/session.h"

void host_init(Host *host)
{
	*host = (Host){};
	TAILQ_INIT(&host->changed);
	TAILQ_INIT(&host->all);
	for (Lane *lane = host->lanes; lane < host->lanes + LANE_COUNT; lane++)
		TAILQ_INIT(&lane->waiting);

	/* Above any that an earlier daemon gave out. */
	host->generation = host->sweeping_generation = (uint64_t)time(nullptr) * SEC;
}

static void free_all(Host *host, ObjectKind kind)
{
	for (Object *object = TAILQ_LAST(&host->all, ObjectList), *previous; object; object = previous) {
		previous = TAILQ_PREV(object, ObjectList, all_link);
		if (object->kind != kind)
			continue;
		if (kind == OBJECT_MAPPING)
			mapping_free((Mapping *)object);
		else if (kind == OBJECT_PATH)
			path_free((Path *)object);
		else
			session_free((Session *)object);
	}
}

void host_clear(Host *host)
{
	free_all(host, OBJECT_MAPPING);
	free_all(host, OBJECT_PATH);
	free_all(host, OBJECT_SESSION);
	INDEX_FOREACH_REVERSE(Export, export, &host->exports)
		export_free(export);
	INDEX_FOREACH_REVERSE(Namespace, namespace, &host->namespaces)
		namespace_free(namespace);
	index_clear(&host->exports);
	index_clear(&host->sources);
	index_clear(&host->hold_devices);
	index_clear(&host->namespaces);
	index_clear(&host->gates);
	index_clear(&host->mappings);
	index_clear(&host->disks);
	index_clear(&host->holds);
	for (Role role = ROLE_CLIENT; role < ROLE_COUNT; role++)
		index_clear(&host->sessions[role]);
}

Object *host_next_changed(Host *host)
{
	Object *object = TAILQ_FIRST(&host->changed);

	if (object) {
		TAILQ_REMOVE(&host->changed, object, changed_link);
		object->changed = false;
	}
	return object;
}

Mapping *host_find_mapping(const Host *host, const char *device, Error *error)
{
	const char *link_name = text_after(device, LINK_DIRECTORY "/");
	Suggestion suggestion = { .word = link_name ?: device };
	Mapping *mapping = index_get(&host->mappings, suggestion.word);

	if (!mapping && !link_name)
		mapping = index_get(&host->disks, text_after(device, "/dev/") ?: device);
	if (!mapping && text_after(device, "/dev/dm-"))
		mapping = index_get(&host->hold_devices, text_after(device, "/dev/"));
	if (mapping && mapping->named)
		return mapping;
	if (!error)
		return nullptr;

	INDEX_FOREACH(Mapping, other, &host->mappings)
		suggestion_consider(&suggestion, other->spec.name);
	error_set(error, ERROR_NOT_FOUND, "there is no mapping '%s'\n%sSee 'rnbd-tool list'.", SHOWN(device),
		  DID_YOU_MEAN(&suggestion));
	return nullptr;
}

Session *host_find_session(const Host *host, Role role, const char *name, Error *error)
{
	Suggestion suggestion = { .word = name };

	for (Role candidate = ROLE_CLIENT; candidate < ROLE_COUNT; candidate++) {
		if (role != ROLE_UNSET && role != candidate)
			continue;

		Session *session = index_get(&host->sessions[candidate], name);
		if (session)
			return session;
		INDEX_FOREACH(Session, other, &host->sessions[candidate])
			suggestion_consider(&suggestion, other->name);
	}
	error_set(error, ERROR_NOT_FOUND, "there is no session '%s'\n%sSee 'rnbd-tool session list'.",
		  SHOWN(name), DID_YOU_MEAN(&suggestion));
	return nullptr;
}

void object_init(Object *object, ObjectKind kind, Host *host)
{
	*object = (Object){ .kind = kind, .id = ++host->last_id, .host = host };
	TAILQ_INSERT_TAIL(&host->all, object, all_link);
	object_touch(object);
}

void object_clear(Object *object)
{
	if (object->changed)
		TAILQ_REMOVE(&object->host->changed, object, changed_link);
	if (object->lane)
		TAILQ_REMOVE(&object->lane->waiting, object, queued_link);
	free(object->keeping.origin);
	free(object->keeping.failure);
	TAILQ_REMOVE(&object->host->all, object, all_link);
}

void object_touch(Object *object)
{
	if (object->changed)
		return;
	object->changed = true;
	TAILQ_INSERT_TAIL(&object->host->changed, object, changed_link);
}

void object_amend(Object *object)
{
	object->unsaved = true;
	object_touch(object);
}

const char *object_name(const Object *object)
{
	return object->kind == OBJECT_MAPPING ? ((const Mapping *)object)->spec.name
					      : ((const Export *)object)->spec.name;
}

bool lane_enter(Lane *lane, Object *object)
{
	if (lane->running < LANE_STEPS_MAX) {
		lane->running++;
		return true;
	}
	if (!object->lane) {
		object->lane = lane;
		TAILQ_INSERT_TAIL(&lane->waiting, object, queued_link);
	}
	return false;
}
