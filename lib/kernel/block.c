#include "kernel/block.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/sysmacros.h>

#include "base/file.h"

#define SECTOR_SIZE 512

int block_read(int directory, const char *name, Disk *disk)
{
	int r;

	TEXT_COPY(disk->name, name);
	if ((r = file_read_numbers(directory, "diskseq", &disk->sequence, 1)) < 0 ||
	    (r = file_read_numbers(directory, "size", &disk->size, 1)) < 0 ||
	    (r = file_read_numbers(directory, "queue/logical_block_size", &disk->block_size, 1)) < 0)
		return r;

	disk->size *= SECTOR_SIZE;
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

void block_list_devices(const char *disk_name, TextList *names)
{
	AUTO_FREE char *path = text_format("/sys/class/block/%s", disk_name);
	AUTO_CLOSEDIR DIR *listing = directory_list(AT_FDCWD, path);

	text_list_add(names, disk_name);
	for (const char *name; (name = directory_next(listing));)
		if (text_after(name, disk_name))
			text_list_add(names, name);
}

int block_read_uncached(const Disk *disk, uint64_t offset)
{
	AUTO_FREE char *path = text_format("/dev/%s", disk->name);
	AUTO_FREE void *block = must(aligned_alloc(disk->block_size, disk->block_size));
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_DIRECT | O_CLOEXEC);
	uint64_t sequence;

	if (fd < 0 || ioctl(fd, BLKGETDISKSEQ, &sequence) < 0)
		return -errno;
	if (sequence != disk->sequence)
		return -ENODEV;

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
