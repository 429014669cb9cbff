/*
 * A hold is dm-multipath with one path: while that path is failed, I/O waits in it or fails, as it is told.
 * All return a negative errno on failure.
 */
#pragma once

#include "model/hold.h"

int hold_read(const char *uuid, Hold *hold); /* Never blocks. */

/* Makes it, and gives it the disk's size. A table that is loaded anew is open. */
int hold_build(const char *uuid, const char *name, const Disk *disk);
int hold_set(const char *uuid, const Disk *disk, bool open, bool queueing);
int hold_release(const char *uuid); /* What waits, fails. Never blocks. */
/* Sends what waits straight to the disk, so that an error of the disk's own reaches whoever caused it. */
int hold_pass_errors(const char *uuid, const Disk *disk);
/* With its partitions. -EBUSY if any is open; with FORCE, their I/O fails instead. */
int hold_remove(const char *uuid, bool force);

/* Counts the sectors whose writing has ended, which leaves out what waits. */
int hold_start_counting(const char *uuid);
int hold_count_written(const char *uuid, uint64_t *sectors);

/* The kernel reads no partition table of a device-mapper device, so each partition is one more. */
int hold_update_partitions(const char *uuid, const char *name, const Disk *disk);
