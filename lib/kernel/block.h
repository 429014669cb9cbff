/* Block devices, whatever their driver. */
#pragma once

#include <sys/types.h>

#include "model/observation.h"

constexpr int SECTOR_SIZE = 512;

/* Fills all of DISK but `open`, from its directory in sysfs. */
int block_read(int directory, const char *name, Disk *disk);

/* The disk's directory in sysfs; -ENODEV if its name now belongs to another disk. */
int block_open_directory(const Disk *disk);

/* Adds the kernel's names for the disk and its partitions. */
void block_list_devices(const char *disk_name, TextList *names);

/* Reads the block at OFFSET from the disk itself, past any cache. Blocks for as long as the disk does. */
int block_read_uncached(const Disk *disk, uint64_t offset);

/* A disk's or partition's directory in sysfs, its name from that, and its node from its name. */
int block_open_number(dev_t device);
int block_device_name(int directory, char name[static DISK_NAME_SIZE]);
char *block_node(const char *name);

int block_flush_number(dev_t device);

int block_read_dm_uuid(const char *name, char *uuid, size_t size);
int block_count_written(const char *disk_name, uint64_t *sectors, uint64_t *flushes);
/* For reading, with nothing cached: writes to a device above the disk go past its cache. */
int block_open_fresh(const Disk *disk);

#define LOAD_MEMBERS(DO)                                                                                     \
	DO(reads) DO(read_bytes) DO(read_ms) DO(writes) DO(write_bytes) DO(write_ms) DO(inflight)

typedef struct Load {
#define DECLARE(member) uint64_t member;
	LOAD_MEMBERS(DECLARE)
#undef DECLARE
} Load;

Load block_read_load(const char *disk_name); /* All 0 if the disk is gone. */
