#include "kernel/identity.h"

#include <blkid.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>

#include "base/file.h"
#include "export/gate.h"
#include "kernel/block.h"

#define PARTITION "/part:"

DEFINE_CLEANUP(blkid_probe, blkid_free_probe)

/* The first of these that a disk has. */
static const struct {
	const char *kind, *attribute;
} attributes[] = {
	{ "dm", "dm/uuid" },     { "dm-name", "dm/name" },  { "md", "md/uuid" },
	{ "wwid", "wwid" },      { "wwid", "device/wwid" }, { "serial", "serial" },
	{ "cid", "device/cid" }, { "pmem", "device/uuid" }, { "pmem-address", "device/resource" },
};

/* The daemon's own view of the file systems is read-only, so go by the host's. */
static int open_on_host(const char *path)
{
	const struct open_how how = { .flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT };
	AUTO_CLOSE int root = open("/proc/1/root", O_PATH | O_DIRECTORY | O_CLOEXEC);
	long fd;

	do
		fd = syscall(SYS_openat2, root, path, &how, sizeof(how));
	while (fd < 0 && errno == EAGAIN);
	return fd < 0 ? -errno : (int)fd;
}

/* A new file may get a deleted one's inode number, but not its time of birth. */
static char *identity_of_file(int fd)
{
	struct statx status;
	struct statfs system;
	uint64_t volume = 0;

	if (statx(fd, "", AT_EMPTY_PATH, STATX_INO | STATX_BTIME, &status) < 0)
		return nullptr;
	if (!(status.stx_mask & STATX_BTIME))
		status.stx_btime = (struct statx_timestamp){};

	/* A snapshot's files have both. Other file systems' IDs may change at boot. */
	if (fstatfs(fd, &system) == 0 && system.f_type == BTRFS_SUPER_MAGIC)
		memcpy(&volume, &system.f_fsid, sizeof(volume));
	return text_format("file:%" PRIx64 ":%llu:%lld.%09u", volume, status.stx_ino, status.stx_btime.tv_sec,
			   status.stx_btime.tv_nsec);
}

static char *identity_of_loop(int directory)
{
	char path[PATH_MAX], offset[32];

	if (FILE_READ(directory, "loop/backing_file", path) < 0 ||
	    FILE_READ(directory, "loop/offset", offset) < 0)
		return nullptr;

	AUTO_CLOSE int fd = open_on_host(path);
	AUTO_FREE char *file = fd < 0 || text_after(path, "/dev/") ? nullptr : identity_of_file(fd);
	return file ? text_format("loop:%s:%s", file, offset) : nullptr;
}

/* Where a disk with no serial number is found again after a reboot; empty if another could be there. */
static char *place_of_disk(int directory)
{
	AUTO_FREE char *link = text_format("/proc/self/fd/%d", directory);
	char path[PATH_MAX] = "";

	if (readlink(link, path, sizeof(path) - 1) < 0)
		return text_duplicate("");

	const char *name = basename(path), *slot = text_after(path, "/sys/devices/");
	if (text_after(name, "ram") || text_after(name, "zram") || text_after(name, "nullb"))
		return text_format("%s%s", &IDENTITY_OF_MEMORY[1], name);

	const char *end = text_after(name, "vd")    ? strstr(path, "/virtio")
			  : text_after(name, "xvd") ? strstr(path, "/block")
						    : nullptr;
	return text_format("%.*s", slot && end ? (int)(end - slot) : 0, slot ?: "");
}

static char *identity_of_disk(int directory)
{
	char value[128], sequence[32];

	for (size_t i = 0; i < ELEMENTS(attributes); i++)
		if (FILE_READ(directory, attributes[i].attribute, value) == 0 &&
		    value[strspn(value, " 0-")]) {
			AUTO_FREE char *escaped = text_escape(value);

			return text_format("%s:%s", attributes[i].kind, escaped);
		}

	/* The kernel never gives a sequence number twice in one boot. */
	FILE_READ(AT_FDCWD, "/proc/sys/kernel/random/boot_id", value);
	FILE_READ(directory, "diskseq", sequence);

	AUTO_FREE char *place = place_of_disk(directory);
	return identity_of_loop(directory)
		       ?: text_format(IDENTITY_OF_BOOT "%s:%s:%s", value, sequence, place);
}

static char *partition_uuid(int directory)
{
	char name[DISK_NAME_SIZE];
	AUTO_FREE char *node = block_device_name(directory, name) < 0 ? nullptr : block_node(name);
	CLEANUP(blkid_free_probe_pointer)
	blkid_probe probe = node ? blkid_new_probe_from_filename(node) : nullptr;
	const char *uuid;

	if (!probe || blkid_probe_enable_superblocks(probe, false) < 0 ||
	    blkid_probe_enable_partitions(probe, true) < 0 ||
	    blkid_probe_set_partitions_flags(probe, BLKID_PARTS_ENTRY_DETAILS) < 0 ||
	    blkid_do_fullprobe(probe) != 0 ||
	    blkid_probe_lookup_value(probe, "PART_ENTRY_UUID", &uuid, nullptr) < 0)
		return nullptr;
	return text_escape(uuid);
}

char *identity_of_device(int directory)
{
	uint64_t start;

	if (file_read_numbers(directory, "start", &start, 1) < 0)
		return identity_of_disk(directory);

	/* A clone has the same partition UUID, and a partition that was made anew may have the same start. */
	AUTO_CLOSE int parent = directory_open(directory, "..");
	AUTO_FREE char *disk = identity_of_disk(parent), *uuid = partition_uuid(directory);
	return text_format("%s" PARTITION "%" PRIu64 ":%s",
			   uuid && text_after(disk, IDENTITY_OF_BOOT) ? "" : disk, start, uuid ?: "");
}

bool identity_was_replaced(int directory, const char *identity)
{
	AUTO_CLOSE int disk = directory_open(directory, strstr(identity, PARTITION) ? ".." : ".");
	AUTO_FREE char *now = identity_of_disk(disk);
	const char *rest = text_after(identity, now);

	/* A disk that is offline tells less of itself, and a volume may be renamed. Neither is another. */
	return strncmp(now, identity, strcspn(now, ":") + 1) == 0 && !text_after(now, "dm-name:") &&
	       !(rest && (!*rest || text_after(rest, PARTITION)));
}

static bool are_of_two_boots(const char *a, const char *b)
{
	a = text_after(a, IDENTITY_OF_BOOT);
	b = text_after(b, IDENTITY_OF_BOOT);
	return a && b && strncmp(a, b, strcspn(a, ":")) != 0;
}

static const char *place_in(const char *identity)
{
	for (int field = 0; field < 3; field++)
		identity = text_after(strchrnul(identity, ':'), ":") ?: "";
	return identity;
}

bool identity_matches(const char *found, const char *wanted)
{
	if (!found || !are_of_two_boots(found, wanted))
		return text_equal(found, wanted);
	return *place_in(wanted) && *place_in(wanted) != '/' && text_equal(place_in(found), place_in(wanted));
}

void found_clear(Found *found)
{
	close_pointer(&found->fd);
	free(found->identity);
	*found = FOUND_NOTHING;
}

int found_open(const Found *found, int flags)
{
	AUTO_FREE char *path = text_format("/proc/self/fd/%d", found->fd);
	int fd = open(path, flags | O_CLOEXEC);

	return fd < 0 ? -errno : fd;
}

static int find_at(const char *path, Found *found, Error *error)
{
	struct stat status;

	found->fd = open_on_host(path);
	if (found->fd == -ENOENT || found->fd == -ENOTDIR)
		return error_set(error, ERROR_NOT_FOUND,
				 "there is no %s\nName a block device or a file; 'lsblk' lists the disks.",
				 path);
	if (found->fd < 0 || fstat(found->fd, &status) < 0)
		return error_set(error, ERROR_FAILED, "cannot open %s: %s", path,
				 strerror(found->fd < 0 ? -found->fd : errno));

	if (S_ISBLK(status.st_mode)) {
		AUTO_CLOSE int directory = block_open_number(status.st_rdev);

		found->device = status.st_rdev;
		found->identity = directory < 0 ? nullptr : identity_of_device(directory);
	} else if (S_ISREG(status.st_mode)) {
		found->identity = identity_of_file(found->fd);
	} else {
		return error_set(error, ERROR_INVALID,
				 "%s is neither a block device nor a file\nName one of those.", path);
	}
	if (!found->identity)
		return error_set(error, ERROR_NOT_FOUND,
				 "there is no disk behind %s\n'lsblk' lists the disks.", path);
	return 0;
}

/* Reading a partition's identity reads the disk, so rule out what sysfs can. */
static bool may_have(int directory, const char *identity)
{
	char start[32];

	if (FILE_READ(directory, "start", start) < 0)
		return !strstr(identity, PARTITION);

	AUTO_FREE char *mark = text_format(PARTITION "%s:", start);
	return strstr(identity, mark);
}

static void search_devices(const char *identity, TextList *nodes)
{
	AUTO_CLOSEDIR DIR *listing = directory_list(AT_FDCWD, "/sys/class/block");

	for (const char *name; (name = directory_next(listing));) {
		if (is_gate_device(name))
			continue;

		AUTO_CLOSE int directory = directory_open(dirfd(listing), "%s", name);
		AUTO_FREE char *candidate = directory >= 0 && may_have(directory, identity)
						    ? identity_of_device(directory)
						    : nullptr;
		if (identity_matches(candidate, identity))
			text_list_take(nodes, block_node(name));
	}
}

int identity_find(const char *path, const char *identity, Found *found, Error *error)
{
	CLEANUP(text_list_clear) TextList nodes = {};
	int r = find_at(path, found, error);

	if (!*identity || (r == 0 && identity_matches(found->identity, identity)))
		return r;
	/* Unlike the kernel's name, a link such as /dev/zvol/pool/db means the same at each boot. */
	if (r == 0 && are_of_two_boots(found->identity, identity) && readlink(path, (char[1]){}, 1) > 0)
		return 0;

	found_clear(found);
	if (!text_after(identity, "file:"))
		search_devices(identity, &nodes);
	if (nodes.count > 1)
		return error_set(
			error, ERROR_CONFLICT,
			"%s and %s both claim to be its disk\nExport their multipath device, or remove one.",
			nodes.items[0], nodes.items[1]);
	if (nodes.count == 1 && find_at(nodes.items[0], found, error) == 0 &&
	    identity_matches(found->identity, identity))
		return 0;

	return error_set(
		error, ERROR_NOT_FOUND, "%s %s%s\nPut it back, or remove the export and add it again.", path,
		r == 0 ? "is not the one that was exported" : "is missing",
		text_after(identity, IDENTITY_OF_BOOT) ? ", and that had no serial number to know it by"
						       : "");
}
