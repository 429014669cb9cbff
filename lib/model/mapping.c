#include "model/mapping.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/parse.h"
#include "model/session.h"

Mapping *mapping_new(Host *host, MappingSpec *spec)
{
	Mapping *mapping = NEW(Mapping);

	object_init(&mapping->object, OBJECT_MAPPING, host);
	mapping->spec = TAKE(*spec, (MappingSpec){});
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

	mapping_enqueue(mapping, nullptr);
	if (!session)
		return;
	mapping_set_disk(mapping, nullptr);
	index_remove(&session->mappings, mapping->spec.remote, mapping);
	session->members--;
	object_touch(&session->object);

	mapping->session = nullptr;
	mapping->sequence = mapping->export_size = 0;
	mapping->adopted = mapping->force = mapping->inherited = false;
	mapping_set_hold(mapping, nullptr);
	index_remove(&mapping->object.host->holds, mapping->hold.uuid, mapping);
	mapping->hold = (Hold){};
	mapping->recovery = (Recovery){};
	mapping->writing = (Writing){};
	mapping->link = (Link){};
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

void mapping_expect_hold(Mapping *mapping)
{
	Hold *hold = &mapping->hold;

	if (*hold->uuid || !mapping->sequence || mapping_hold_time(mapping) == 0)
		return;
	snprintf(hold->uuid, sizeof(hold->uuid), HOLD_UUID_PREFIX "%" PRIu64, mapping->sequence);
	index_put(&mapping->object.host->holds, hold->uuid, mapping);
}

void mapping_set_disk(Mapping *mapping, const Disk *disk)
{
	Index *disks = &mapping->object.host->disks;
	Session *session = mapping->session;

	if (disk && disk->sequence == mapping->disk.sequence && disk->size == mapping->disk.size &&
	    disk->open == mapping->disk.open)
		return;

	bool lost = disk && !disk->open && (mapping->disk.open || !mapping->disk.sequence);

	if (mapping->disk.sequence) {
		index_remove(disks, mapping->disk.name, mapping);
		session->disks--;
		session->open_disks -= mapping->disk.open;
	}
	mapping->disk = disk ? *disk : (Disk){};
	if (disk) {
		index_put(disks, mapping->disk.name, mapping);
		session->disks++;
		session->open_disks += disk->open;
		mapping->object.unsaved |= mapping->sequence != disk->sequence;
		if (!mapping->sequence) {
			error_clear(&mapping->failure);
			mapping->backoff = (Backoff){};
		}
		mapping->sequence = disk->sequence;
		mapping_expect_hold(mapping);
	}
	mapping->recovery.cut_off |= lost;
	if (lost)
		mapping_doubt(mapping, clock_now());
	object_touch(&mapping->object);
	object_touch(&session->object);
}

void mapping_set_hold(Mapping *mapping, const Hold *seen)
{
	Index *devices = &mapping->object.host->hold_devices;
	Hold *hold = &mapping->hold, before = *hold;

	index_remove(devices, hold->name, mapping);
	*hold = seen ? *seen : (Hold){};
	TEXT_COPY(hold->uuid, before.uuid);
	if (*hold->name)
		index_put(devices, hold->name, mapping);
	if (!text_equal(hold->name, before.name) || hold->sound != before.sound ||
	    hold->open != before.open || hold->queueing != before.queueing || hold->size != before.size)
		object_touch(&mapping->object);
}

Usec mapping_hold_time(const Mapping *mapping)
{
	/* What is mounted from a disk cannot be moved onto a hold. */
	if (!mapping->managed || mapping->adopted || mapping->spec.poll_queues)
		return 0;
	return mapping->spec.has_hold ? mapping->spec.hold : DEFAULT_HOLD;
}

const char *mapping_top(const Mapping *mapping)
{
	if (!mapping->disk.sequence)
		return nullptr;
	return !*mapping->hold.uuid ? mapping->disk.name : mapping->hold.size ? mapping->hold.name : nullptr;
}

bool mapping_is_idle(const Mapping *mapping)
{
	return !mapping->object.busy && (!*mapping->hold.uuid || mapping->recovery.trust != TRUST_FULL ||
					 mapping->hold.size == mapping->disk.size);
}

Mapping *host_find_hold(const Host *host, const char *uuid)
{
	const char *own = uuid ? strstr(uuid, HOLD_UUID_PREFIX) : nullptr;

	return own && (own == uuid || text_after(uuid, "part")) ? index_get(&host->holds, own) : nullptr;
}

void mapping_set_trust(Mapping *mapping, Trust trust, const Error *cause)
{
	Recovery *recovery = &mapping->recovery;

	recovery->trust = trust;
	recovery->cause = cause ? *cause : (Error){};
	recovery->backoff = (Backoff){};
	recovery->expired &= trust != TRUST_FULL;
	recovery->cut_off &= trust == TRUST_DOUBTED;
	mapping->session->troubled |= trust != TRUST_FULL;
	object_amend(&mapping->object);
	object_touch(&mapping->session->object);
}

void mapping_doubt(Mapping *mapping, Usec now)
{
	Recovery *recovery = &mapping->recovery;

	/* With neither a hold nor a server that can be asked, the driver does as it likes. */
	if (recovery->trust == TRUST_LOST || !mapping->managed ||
	    !(*mapping->hold.uuid || *mapping->disk.token.text))
		return;
	if (recovery->trust == TRUST_FULL)
		recovery->since = now;
	recovery->doubted_again = true;
	mapping_set_trust(mapping, TRUST_DOUBTED, nullptr);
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
		MappingSpec former = TAKE(mapping->spec, *spec);

		*spec = former;
		spec->name = TAKE(mapping->spec.name, former.name);
	}
	mapping_enqueue(mapping, nullptr);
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
	return mapping->goal == MAPPING_DETACHED && !mapping->disk.sequence && !*mapping->hold.name &&
	       !mapping->object.busy && !mapping->inherited && link_is_settled(&mapping->link);
}

bool mapping_is_parked(const Mapping *mapping)
{
	return mapping->goal == MAPPING_DETACHED && !mapping->session && mapping->object.keeping.origin;
}

bool mapping_belongs_in(const Mapping *mapping, const Session *session)
{
	const MappingSpec *spec = &mapping->spec;

	if (mapping->session || !mapping->object.keeping.origin)
		return mapping->session == session;
	if (spec->session || spec->poll_queues || !text_equal(spec->server, session->server))
		return text_equal(spec->session, session->name);

	/* The usual session to that server is the one of those that name none. */
	INDEX_FOREACH(Mapping, member, &session->mappings)
		if (member->managed && !member->spec.session && !member->spec.poll_queues)
			return true;
	return false;
}

Access mapping_access(const Mapping *mapping)
{
	if (mapping->disk.sequence)
		return mapping->disk.access;
	return mapping->spec.access == ACCESS_DEFAULT ? ACCESS_RW : mapping->spec.access;
}

char *mapping_device(const Mapping *mapping)
{
	if (!mapping->disk.sequence)
		return nullptr;
	return text_format("%s/%s", mapping->managed ? LINK_DIRECTORY : "/dev", mapping->spec.name);
}

int mapping_check_resize(const Mapping *mapping, uint64_t size, bool force, Error *error)
{
	const Disk *disk = &mapping->disk;

	if (!disk->open || mapping->recovery.trust != TRUST_FULL)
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
