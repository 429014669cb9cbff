/*
 * Device-mapper devices with one target. All return a negative errno on failure.
 * These are plain ioctls: libdevmapper has global state, so one stuck disk would hold up every thread.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct DmTable {
	uint64_t sectors; /* 0 if no table is loaded. */
	char type[16];
	char parameters[128];
	bool read_only;
} DmTable;

int dm_create(const char *name, const char *uuid, unsigned minor);
int dm_read(const char *name, DmTable *table); /* -ENXIO if there is no such device. */

/* Returns when all I/O under the old table has ended. */
int dm_load(const char *name, const DmTable *table);

/* WHEN_CLOSED has the kernel remove a device that is open later, rather than fail with -EBUSY. */
int dm_remove(const char *name, bool when_closed);
