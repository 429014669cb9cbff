/* Loop devices and processes that have a disk or file open. The kernel tells that only from their side. */
#pragma once

#include <sys/types.h>

#include "base/text.h"

/* DEVICES are the kernel's names, or else the one path of a file. */
bool devices_have_node(const TextList *devices, const char *path);

/* The name of a loop device on one of DEVICES, or nullptr. */
char *census_find_loop(const TextList *devices);

/* PROCESS is its folder in /proc. */
bool census_has_open(int process, const TextList *devices);

/* What could write to one of DEVICES, other than this process and the gates. */
bool census_find_writer(const TextList *devices, Error *error);
