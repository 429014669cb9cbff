#include "kernel/block.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/sysmacros.h>

#include "base/file.h"
#include "model/hold.h"

int block_read(int directory, const char *name, Disk *disk)
{
	char cache[32];
	int r;

	TEXT_COPY(disk->name, name);
	if ((r = file_read_numbers(directory, "diskseq", &disk->sequence, 1)) < 0 ||
	    (r = file_read_numbers(directory, "size", &disk->size, 1)) < 0 ||
	    (r = file_read_numbers(directory, "queue/logical_block_size", &disk->block_size, 1)) < 0)
		return r;

	disk->size *= SECTOR_SIZE;
	FILE_READ(directory, "queue/write_cache", cache);
	disk->volatile_cache = !text_equal(cache, "write through");
	return 0;
}

int block_open_directory(const Disk *disk)
{
	AUTO_CLOSE int directory = directory_open(AT_FDCWD, "/sys/block/%s", disk->name);
	uint64_t sequence;

	if (directory < 0 || file_read_numbers(directory, "diskseq", &sequence, 1) < 0 ||
	    sequence != disk->sequence)
		return -ENODEV;
	return TAKE(directory, -1);
}

int block_read_dm_uuid(const char *name, char *uuid, size_t size)
{
	AUTO_FREE char *path = text_format("/sys/block/%s/dm/uuid", name);

	return file_read(AT_FDCWD, path, uuid, size);
}

static bool is_partition_of_hold(const char *name)
{
	char uuid[HOLD_UUID_SIZE];

	return block_read_dm_uuid(name, uuid, sizeof(uuid)) == 0 && text_after(uuid, "part") &&
	       strstr(uuid, "-" HOLD_UUID_PREFIX);
}

void block_list_devices(const char *disk_name, TextList *names)
{
	bool mapped = text_after(disk_name, "dm-");
	AUTO_FREE char *path = text_format("/sys/class/block/%s%s", disk_name, mapped ? "/holders" : "");
	AUTO_CLOSEDIR DIR *listing = directory_list(AT_FDCWD, path);

	text_list_add(names, disk_name);
	for (const char *name; (name = directory_next(listing));)
		if (mapped ? is_partition_of_hold(name) : text_after(name, disk_name) != nullptr)
			text_list_add(names, name);
}

/* The columns of a disk's stat file. */
enum {
	READS,
	READ_SECTORS = 2,
	READ_MS,
	WRITES,
	WRITTEN_SECTORS = 6,
	WRITE_MS,
	INFLIGHT,
	DISCARDED_SECTORS = 13,
	FLUSHES = 15,
	COLUMN_COUNT
};

static int read_counters(const char *disk_name, uint64_t counters[static COLUMN_COUNT])
{
	AUTO_FREE char *path = text_format("/sys/block/%s/stat", disk_name);

	return file_read_numbers(AT_FDCWD, path, counters, COLUMN_COUNT);
}

int block_count_written(const char *disk_name, uint64_t *sectors, uint64_t *flushes)
{
	uint64_t counters[COLUMN_COUNT] = {};
	int r = read_counters(disk_name, counters);

	*sectors = counters[WRITTEN_SECTORS] + counters[DISCARDED_SECTORS];
	*flushes = counters[FLUSHES];
	return r < 0 ? r : 0;
}

Load block_read_load(const char *disk_name)
{
	uint64_t counters[COLUMN_COUNT] = {};

	read_counters(disk_name, counters);
	return (Load){
		.reads = counters[READS],
		.read_bytes = counters[READ_SECTORS] * SECTOR_SIZE,
		.read_ms = counters[READ_MS],
		.writes = counters[WRITES],
		.write_bytes = counters[WRITTEN_SECTORS] * SECTOR_SIZE,
		.write_ms = counters[WRITE_MS],
		.inflight = counters[INFLIGHT],
	};
}

static int open_disk(const Disk *disk, int flags)
{
	AUTO_FREE char *path = text_format("/dev/%s", disk->name);
	AUTO_CLOSE int fd = open(path, flags | O_CLOEXEC);
	uint64_t sequence;

	if (fd < 0 || ioctl(fd, BLKGETDISKSEQ, &sequence) < 0)
		return -errno;
	return sequence == disk->sequence ? TAKE(fd, -1) : -ENODEV;
}

int block_open_fresh(const Disk *disk)
{
	int fd = open_disk(disk, O_RDONLY);

	posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
	posix_fadvise(fd, 0, 0, POSIX_FADV_RANDOM);
	return fd;
}

int block_read_uncached(const Disk *disk, uint64_t offset)
{
	AUTO_FREE void *block = must(aligned_alloc(disk->block_size, disk->block_size));
	AUTO_CLOSE int fd = open_disk(disk, O_RDONLY | O_DIRECT);

	if (fd < 0)
		return fd;

	ssize_t length = pread(fd, block, disk->block_size, (off_t)offset);
	if (length < 0)
		return -errno;
	return (uint64_t)length == disk->block_size ? 0 : -ENOSPC;
}

int block_open_number(dev_t device)
{
	return directory_open(AT_FDCWD, "/sys/dev/block/%u:%u", major(device), minor(device));
}

int block_device_name(int directory, char name[static DISK_NAME_SIZE])
{
	AUTO_FREE char *link = text_format("/proc/self/fd/%d", directory);
	char path[PATH_MAX] = "";

	if (readlink(link, path, sizeof(path) - 1) < 0)
		return -errno;
	text_copy(name, DISK_NAME_SIZE, basename(path));
	return 0;
}

char *block_node(const char *name)
{
	char *node = text_format("/dev/%s", name);

	for (char *mark = node; (mark = strchr(mark, '!'));)
		*mark = '/';
	return node;
}

int block_flush_number(dev_t device)
{
	AUTO_CLOSE int directory = block_open_number(device);
	char name[DISK_NAME_SIZE];
	int r = directory < 0 ? directory : block_device_name(directory, name);

	if (r < 0)
		return r;

	AUTO_FREE char *node = block_node(name);
	AUTO_CLOSE int fd = open(node, O_RDONLY | O_CLOEXEC);
	return fd < 0 || fsync(fd) < 0 ? -errno : 0;
}
