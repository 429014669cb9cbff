/* Who keeps a disk open. */
#pragma once

#include "base/clock.h"
#include "base/error.h"
#include "kernel/identity.h"

/*
 * Sets ERROR to name what uses the disk or its partitions. Returns how long that user is worth
 * waiting for: udev and what it starts let go by themselves, a mount does not.
 */
Usec usage_explain(const char *disk_name, Error *error);

/* Fails, with the cause, if another host cannot safely write to the disk or file. */
int usage_check_writable(const Found *found, Error *error);
