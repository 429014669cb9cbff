#pragma once

#include "base/clock.h"
#include "base/text.h"

/*
 * Unmounts all that lies on these disks, however many layers are between, and flushes them. What stays busy
 * for longer than PATIENCE is made read-only if it can be. Blocks for as long as the disks do.
 */
void unmount_all_on(const TextList *disk_names, Usec patience);
