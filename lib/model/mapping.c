#include "model/mapping.h"

#include <inttypes.h>

#include "base/parse.h"
#include "model/session.h"

const char *const state_names[] = { "connecting", "ready", "degraded", "failed", "unmapped", NULL };

Mapping *mapping_new(Host *host, MappingSpec *spec)
{
	Mapping *mapping = NEW(Mapping);

	object_init(&mapping->object, OBJECT_MAPPING, host);
	mapping->spec = TAKE(*spec, (MappingSpec){ 0 });
	mapping->managed = true;
	mapping->named = true;
	index_put(&host->mappings, mapping->spec.name, mapping);
	return mapping;
}

Mapping *mapping_new_unmanaged(Session *session, const char *disk_name, const char *remote, Access access)
{
	MappingSpec spec = {
		.name = text_duplicate(disk_name),
		.remote = text_duplicate(remote),
		.transport = session->transport,
		.access = access,
		.settings = SESSION_SETTINGS_UNSET,
		.poll_queues = session->poll_queues,
	};
	Mapping *mapping = mapping_new(session->object.host, &spec);

	mapping->managed = false;
	mapping_join(mapping, session);
	return mapping;
}

void mapping_leave(Mapping *mapping)
{
	Session *session = mapping->session;

	mapping_enqueue(mapping, NULL);
	if (!session)
		return;
	mapping_set_disk(mapping, NULL);
	index_remove(&session->mappings, mapping->spec.remote, mapping);
	session->members--;
	object_touch(&session->object);

	mapping->session = NULL;
	mapping->sequence = mapping->export_size = 0;
	mapping->adopted = mapping->force = mapping->withdrawn_by_server = mapping->inherited = false;
	mapping->link = (Link){ 0 };
	object_amend(&mapping->object);
}

void mapping_free(Mapping *mapping)
{
	mapping_leave(mapping);
	index_remove(&mapping->object.host->mappings, mapping->spec.name, mapping);
	object_clear(&mapping->object);
	text_list_clear(&mapping->mountpoints);
	spec_clear(&mapping->spec);
	free(mapping);
}

void mapping_join(Mapping *mapping, Session *session)
{
	mapping->session = session;
	index_put(&session->mappings, mapping->spec.remote, mapping);
	session->members++;
	object_amend(&mapping->object);
}

void mapping_enqueue(Mapping *mapping, MappingQueue *queue)
{
	if (mapping->queue == queue)
		return;
	if (mapping->queue)
		TAILQ_REMOVE(mapping->queue, mapping, queue_link);
	if (queue)
		TAILQ_INSERT_TAIL(queue, mapping, queue_link);
	mapping->queue = queue;
}

void mapping_set_disk(Mapping *mapping, const Disk *disk)
{
	Index *disks = &mapping->object.host->disks;
	Session *session = mapping->session;

	if (disk && disk->sequence == mapping->disk.sequence && disk->size == mapping->disk.size &&
	    disk->open == mapping->disk.open)
		return;

	if (mapping->disk.sequence) {
		index_remove(disks, mapping->disk.name, mapping);
		session->disks--;
		session->open_disks -= mapping->disk.open;
	}
	mapping->disk = disk ? *disk : (Disk){ 0 };
	if (disk) {
		index_put(disks, mapping->disk.name, mapping);
		session->disks++;
		session->open_disks += disk->open;
		mapping->object.unsaved |= mapping->sequence != disk->sequence;
		if (!mapping->sequence) {
			error_clear(&mapping->failure);
			mapping->backoff = (Backoff){ 0 };
		}
		mapping->sequence = disk->sequence;
	}
	object_touch(&mapping->object);
	object_touch(&session->object);
}

void mapping_set_goal(Mapping *mapping, MappingGoal goal)
{
	mapping->goal = goal;
	object_amend(&mapping->object);
}

void mapping_release_name(Mapping *mapping)
{
	if (mapping->object.keeping.origin)
		return;
	index_remove(&mapping->object.host->mappings, mapping->spec.name, mapping);
	mapping->named = false;
	object_amend(&mapping->object);
}

void mapping_retry(Mapping *mapping, MappingSpec *spec)
{
	if (spec) {
		/* The index has the name by its address. */
		free(spec->name);
		spec->name = TAKE(mapping->spec.name, NULL);
		spec_clear(&mapping->spec);
		mapping->spec = TAKE(*spec, (MappingSpec){ 0 });
	}
	mapping_enqueue(mapping, NULL);
	mapping->backoff.until = 0;
	error_clear(&mapping->failure);
	mapping_set_goal(mapping, MAPPING_ATTACHED);
}

void mapping_disown(Mapping *mapping)
{
	Disk disk = mapping->disk;

	mapping_lose_disk(mapping);
	mapping_set_disk(
		mapping_new_unmanaged(mapping->session, disk.name, mapping->spec.remote, disk.access), &disk);
}

void mapping_withdraw(Mapping *mapping)
{
	if (mapping->adopted && mapping->disk.sequence)
		mapping_disown(mapping);
	mapping_set_goal(mapping, MAPPING_DETACHED);
	mapping_release_name(mapping);
}

void mapping_fail(Mapping *mapping, const Error *error)
{
	mapping->failure = *error;
	if (!mapping->object.keeping.origin || mapping->goal == MAPPING_DETACHED || mapping->sequence) {
		mapping_withdraw(mapping);
		return;
	}
	mapping_leave(mapping);
	backoff_extend(&mapping->backoff, 250 * MSEC, error->code == ERROR_UNREACHABLE ? SEC : 4 * SEC,
		       clock_now());
	object_touch(&mapping->object);
}

bool link_is_settled(const Link *link)
{
	return link->made ? link->awaited_events == 0 : !link->known_to_udev;
}

bool mapping_is_gone(const Mapping *mapping)
{
	return mapping->goal == MAPPING_DETACHED && !mapping->disk.sequence && !mapping->object.busy &&
	       !mapping->inherited && link_is_settled(&mapping->link);
}

bool mapping_is_parked(const Mapping *mapping)
{
	return mapping->goal == MAPPING_DETACHED && !mapping->session && mapping->object.keeping.origin;
}

Access mapping_access(const Mapping *mapping)
{
	if (mapping->disk.sequence)
		return mapping->disk.access;
	return mapping->spec.access == ACCESS_DEFAULT ? ACCESS_RW : mapping->spec.access;
}

MappingState mapping_state(const Mapping *mapping)
{
	if (!mapping->disk.sequence)
		return mapping->goal == MAPPING_ATTACHED ? STATE_CONNECTING : STATE_UNMAPPED;

	PathCount paths = session_count_paths(mapping->session);
	if (!mapping->disk.open || paths.up == 0 || mapping->withdrawn_by_server)
		return STATE_FAILED;
	return paths.up < paths.total ? STATE_DEGRADED : STATE_READY;
}

static char *degraded_reason(const Session *session)
{
	PATH_FOREACH(path, session)
		if (path_is_listed(path) && !path->connected) {
			AUTO_FREE char *reason = path_reason(path);

			return text_format("path %s is down: %s", PAIR_TEXT(&path->pair), reason);
		}
	return NULL;
}

char *mapping_reason(const Mapping *mapping)
{
	const Session *session = mapping->session;

	switch (mapping_state(mapping)) {
	case STATE_CONNECTING:
		if (mapping->failure.code)
			return text_format("%.*s", error_cause_length(&mapping->failure),
					   mapping->failure.text);
		if (!session)
			return text_format("looking up %s", mapping->spec.server);
		if (session->refusal.code)
			return text_format("%.*s", error_cause_length(&session->refusal),
					   session->refusal.text);
		return text_format("waiting for %s", mapping->spec.server);
	case STATE_UNMAPPED:
		return text_duplicate(mapping_is_parked(mapping)
					      ? "it returns at boot, or with 'rnbd-tool apply'"
					      : "waiting for the server to close it");
	case STATE_FAILED:
		if (mapping->withdrawn_by_server)
			return text_duplicate("the server has withdrawn the export from this host; unmap it");
		if (session_count_paths(session).up == 0)
			return text_duplicate("no path to the server is connected");
		return text_duplicate("the server has not reopened it; try 'rnbd-tool remap'");
	case STATE_DEGRADED:
		return degraded_reason(session);
	case STATE_READY:
		break;
	}
	return NULL;
}

char *mapping_device(const Mapping *mapping)
{
	if (!mapping->disk.sequence)
		return NULL;
	return text_format("%s/%s", mapping->managed ? LINK_DIRECTORY : "/dev", mapping->spec.name);
}

int mapping_check_resize(const Mapping *mapping, uint64_t size, bool force, Error *error)
{
	const Disk *disk = &mapping->disk;

	if (!disk->open)
		return error_set(error, ERROR_UNREACHABLE,
				 "the server does not have it open\nSee 'rnbd-tool show %s' for the reason.",
				 mapping->spec.name);
	if (size == 0)
		return error_set(error, ERROR_INVALID,
				 "this server does not tell a disk's new size\n"
				 "Give the size: 'blockdev --getsize64 %s' prints it on the server.",
				 SHOWN(mapping->spec.remote));
	if (size % disk->block_size != 0)
		return error_set(error, ERROR_INVALID,
				 "%" PRIu64
				 " bytes is not a whole number of blocks\nUse a multiple of %" PRIu64 ".",
				 size, disk->block_size);

	if (mapping->export_size && size > mapping->export_size)
		return error_set(error, ERROR_UNSAFE,
				 "the export is smaller than %s: it has %s\nGrow it on the server first.",
				 SIZE_TEXT(size), SIZE_TEXT(mapping->export_size));

	/* The driver takes any size, even one that cuts off a mounted file system. */
	if (size < disk->size && !force)
		return error_set(error, ERROR_UNSAFE,
				 "this would shrink it from %s to %s and cut off what lies beyond\n"
				 "Shrink its contents first, then use --force.",
				 SIZE_TEXT(disk->size), SIZE_TEXT(size));
	return 0;
}
