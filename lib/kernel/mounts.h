#pragma once

#include <sys/types.h>

/* The host's mounts. A sandboxed daemon has a table of its own. */
#define HOST_MOUNTS "/proc/1/mountinfo"

typedef void (*MountVisitor)(const char *disk_name, dev_t device, const char *target, void *context);

/* Visits each mount of a disk or of one of its partitions in MOUNTINFO. */
void mounts_visit(const char *mountinfo, MountVisitor visit, void *context);
