/*
 * Device-mapper devices with one target, known by their UUIDs. All return a negative errno on failure, and
 * -ENXIO if there is no such device.
 * These are plain ioctls: libdevmapper has global state, so one stuck disk would hold up every thread.
 */
#pragma once

#include <stdint.h>
#include <sys/types.h>

constexpr int DM_TEXT_SIZE = 256;

typedef struct DmTable {
	uint64_t sectors; /* 0 if no table is loaded. */
	char type[16];
	char parameters[DM_TEXT_SIZE];
	bool read_only;

	uint64_t error_sectors; /* Only loaded: a second target, behind the first, that fails all I/O. */

	/* Only read. */
	dev_t device;
	unsigned openers;
	bool doomed; /* It goes when it is closed. */
} DmTable;

int dm_create(const char *uuid, const char *name, unsigned minor); /* With 0, the kernel chooses. */
int dm_rename(const char *uuid, const char *name);
int dm_read(const char *uuid, DmTable *table);
int dm_read_status(const char *uuid, DmTable *table); /* In place of the parameters. */

/* Returns when all I/O under the old table has ended. What its target had queued goes to the new one. */
int dm_load(const char *uuid, const DmTable *table);
/* Unless the device has that table already. */
int dm_ensure(const char *uuid, const DmTable *table);

/* REPLY may be nullptr. */
int dm_message(const char *uuid, const char *message, char reply[DM_TEXT_SIZE]);

/* WHEN_CLOSED has the kernel remove a device that is open later, rather than fail with -EBUSY. */
int dm_remove(const char *uuid, bool when_closed);
