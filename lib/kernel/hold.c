#include "kernel/hold.h"

#include <blkid.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/sysmacros.h>

#include "base/bus-names.h"
#include "base/file.h"
#include "kernel/block.h"
#include "kernel/dm.h"

constexpr int PARTITIONS_MAX = 256;
#define QUEUEING "queue_if_no_path"
/* Far more than any disk, so that one which grows is still counted. */
#define ALL_SECTORS "0+1125899906842624"

DEFINE_CLEANUP(blkid_probe, blkid_free_probe)

int hold_read(const char *uuid, Hold *hold)
{
	DmTable table, status;
	int r;

	if ((r = dm_read(uuid, &table)) < 0 || (r = dm_read_status(uuid, &status)) < 0)
		return r;
	if (table.doomed)
		return -ENXIO;

	*hold = (Hold){ .sound = text_equal(table.type, "multipath"), .size = table.sectors * SECTOR_SIZE };
	snprintf(hold->name, sizeof(hold->name), "dm-%u", minor(table.device));
	hold->open = table.sectors && !(hold->sound && strstr(status.parameters, " F "));
	hold->queueing = strstr(table.parameters, QUEUEING);
	return 0;
}

/* As MAJOR:MINOR. */
static int read_number(const Disk *disk, char number[static DISK_NAME_SIZE])
{
	AUTO_CLOSE int directory = block_open_directory(disk);

	return directory < 0 ? directory : file_read(directory, "dev", number, DISK_NAME_SIZE);
}

static int load(const char *uuid, const Disk *disk, bool holding)
{
	DmTable table = { disk->size / SECTOR_SIZE, .read_only = disk->access == ACCESS_RO };
	char number[DISK_NAME_SIZE];
	int r = read_number(disk, number);

	if (r < 0)
		return r;

	/* The kernel lets multipath give way only to a table that has an error target somewhere. */
	table.error_sectors = holding ? 0 : disk->block_size / SECTOR_SIZE;
	TEXT_COPY(table.type, holding ? "multipath" : "linear");
	snprintf(table.parameters, sizeof(table.parameters),
		 holding ? "3 " QUEUEING " queue_mode bio 0 1 1 round-robin 0 1 1 %s 1" : "%s 0", number);
	return dm_ensure(uuid, &table);
}

static char *name_file(const char *uuid)
{
	return text_format(NAMES_DIRECTORY "/%s", uuid);
}

static bool is_ascii(const char *text)
{
	while (*text && !(*text & 0x80))
		text++;
	return !*text;
}

static int create(const char *uuid, const char *name)
{
	AUTO_FREE char *path = name_file(uuid), *content = text_format(NAME_PROPERTY "=%s\n", name),
		       *dm_name = text_format("rnbd-%s", name);
	DmTable table;
	int r = dm_read(uuid, &table);

	if (r != -ENXIO || (r = file_replace(AT_FDCWD, path, content)) < 0)
		return r;

	/* LVM's tools take only ASCII, and one of its volumes may have the name. */
	r = is_ascii(name) ? dm_create(uuid, dm_name, 0) : -EBUSY;
	if (r == -EBUSY)
		r = dm_create(uuid, uuid, 0);
	if (r < 0)
		unlink(path);
	return r;
}

int hold_build(const char *uuid, const char *name, const Disk *disk)
{
	Hold hold = {};
	int r = create(uuid, name);

	if (r < 0 || (r = hold_read(uuid, &hold)) < 0)
		return r;
	return hold.sound && hold.size == disk->size ? 0 : load(uuid, disk, true);
}

int hold_set(const char *uuid, const Disk *disk, bool open, bool queueing)
{
	char number[DISK_NAME_SIZE];
	int r = read_number(disk, number);
	AUTO_FREE char *message = text_format("%s %s", open ? "reinstate_path" : "fail_path", number);

	if (r < 0 || (queueing && (r = dm_message(uuid, QUEUEING, nullptr)) < 0) ||
	    (r = dm_message(uuid, message, nullptr)) < 0)
		return r;
	return queueing ? 0 : hold_release(uuid);
}

int hold_pass_errors(const char *uuid, const Disk *disk)
{
	int r = load(uuid, disk, false);

	return r < 0 ? r : load(uuid, disk, true);
}

int hold_start_counting(const char *uuid)
{
	return hold_count_written(uuid, &(uint64_t){}) == 0
		       ? 0
		       : dm_message(uuid, "@stats_create " ALL_SECTORS " /1", nullptr);
}

int hold_count_written(const char *uuid, uint64_t *sectors)
{
	char reply[DM_TEXT_SIZE];
	int r = dm_message(uuid, "@stats_print 0", reply), field = 0;

	/* The range, and then the fields of a disk's stat file. */
	LIST_FOREACH_WORD(word, reply)
		if (field++ == 7)
			*sectors = strtoull(word, nullptr, 10);
	return r < 0 ? r : field > 7 ? 0 : -EBADMSG;
}

static int remove_device(const char *uuid, bool force)
{
	AUTO_FREE char *path = name_file(uuid);
	int r = dm_remove(uuid, false);
	DmTable table;

	if (r == -EBUSY && !force)
		return r;
	unlink(path);

	/* It stays, leading nowhere, until it is closed. Its name and its links are free at once. */
	if (r == -EBUSY && (r = dm_read(uuid, &table)) == 0 &&
	    (r = dm_load(uuid, &(DmTable){ table.sectors ?: 1, "error", .read_only = table.read_only })) ==
		    0) {
		dm_rename(uuid, uuid);
		r = dm_remove(uuid, true);
	}
	return r == -ENXIO ? 0 : r;
}

static void list_partitions(const DmTable *top, TextList *uuids)
{
	AUTO_FREE char *name = text_format("dm-%u", minor(top->device));
	CLEANUP(text_list_clear) TextList devices = {};
	char uuid[DM_TEXT_SIZE];

	block_list_devices(name, &devices);
	for (size_t i = 1; i < devices.count; i++)
		if (block_read_dm_uuid(devices.items[i], uuid, sizeof(uuid)) == 0)
			text_list_add(uuids, uuid);
}

int hold_remove(const char *uuid, bool force)
{
	CLEANUP(text_list_clear) TextList partitions = {};
	DmTable top, partition;
	int r = dm_read(uuid, &top);

	if (r < 0)
		return r == -ENXIO ? remove_device(uuid, false) : r;

	list_partitions(&top, &partitions);
	bool used = top.openers > partitions.count;
	for (size_t i = 0; i < partitions.count; i++)
		used |= dm_read(partitions.items[i], &partition) == 0 && partition.openers > 0;
	if (used && !force)
		return -EBUSY;

	if (used)
		hold_release(uuid);
	for (size_t i = 0; r == 0 && i < partitions.count; i++)
		r = remove_device(partitions.items[i], force);
	return r < 0 ? r : remove_device(uuid, force);
}

static int update_partition(const char *uuid, const char *name, const DmTable *top, blkid_partition entry)
{
	DmTable table = { blkid_partition_get_size(entry), "linear", .read_only = top->read_only }, now;
	int r = create(uuid, name);

	snprintf(table.parameters, sizeof(table.parameters), "%u:%u %" PRId64, major(top->device),
		 minor(top->device), blkid_partition_get_start(entry));
	if (r < 0 || (r = dm_read(uuid, &now)) < 0)
		return r;

	/* One that is in use can only grow. */
	if (now.sectors && now.openers > 0 &&
	    (table.sectors < now.sectors || !text_equal(table.parameters, now.parameters)))
		return 0;
	return dm_ensure(uuid, &table);
}

static int update_partitions(const char *uuid, const char *name, const DmTable *top, blkid_partlist list,
			     TextList *stale)
{
	int r = 0;

	for (int i = 0; list && r == 0 && i < blkid_partlist_numof_partitions(list) && i < PARTITIONS_MAX;
	     i++) {
		blkid_partition entry = blkid_partlist_get_partition(list, i);
		uint64_t start = blkid_partition_get_start(entry), size = blkid_partition_get_size(entry);
		int number = blkid_partition_get_partno(entry);
		AUTO_FREE char *part_uuid = text_format("part%d-%s", number, uuid),
			       *part_name = text_format("%s-part%d", name, number);

		if (blkid_partition_is_extended(entry) || size == 0 || start > top->sectors ||
		    size > top->sectors - start)
			continue;
		text_list_remove(stale, part_uuid);
		r = update_partition(part_uuid, part_name, top, entry);
	}
	return r;
}

int hold_update_partitions(const char *uuid, const char *name, const Disk *disk)
{
	CLEANUP(blkid_free_probe_pointer) blkid_probe probe = must(blkid_new_probe());
	CLEANUP(text_list_clear) TextList stale = {};
	AUTO_CLOSE int fd = block_open_fresh(disk);
	blkid_partlist list = nullptr;
	uint8_t mark[2];
	DmTable top;
	int r = fd < 0 ? fd : dm_read(uuid, &top);

	if (r < 0)
		return r;

	/* Both DOS and GPT have this mark. Looking for it first spares most disks a dozen reads. */
	if (pread(fd, mark, sizeof(mark), SECTOR_SIZE - sizeof(mark)) < 0)
		return -errno;
	if (mark[0] == 0x55 && mark[1] == 0xaa && blkid_probe_set_device(probe, fd, 0, 0) == 0)
		list = blkid_probe_get_partitions(probe);

	list_partitions(&top, &stale);
	r = update_partitions(uuid, name, &top, list, &stale);

	/* A table that could not be read is not an empty one. */
	for (size_t i = 0; r == 0 && i < stale.count && (r = block_read_uncached(disk, 0)) == 0; i++)
		remove_device(stale.items[i], false);
	return r;
}

int hold_release(const char *uuid)
{
	return dm_message(uuid, "fail_if_no_path", nullptr);
}
