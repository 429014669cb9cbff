/* What a disk or a file is recognized by, whatever it is called today. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

typedef struct Found {
	int fd;       /* O_PATH. */
	dev_t device; /* 0 for a file. */
	char *identity;
} Found;

#define FOUND_NOTHING ((Found){ .fd = -1 })

/* Finds the disk or file at PATH. If IDENTITY is not empty, finds the one that has it, wherever that is. */
int identity_find(const char *path, const char *identity, Found *found, Error *error);
void found_clear(Found *found);
int found_open(const Found *found, int flags); /* Returns a negative errno on failure. */

/* DIRECTORY is the device's in sysfs. */
char *identity_of_device(int directory);

/* Whether the device that had IDENTITY now says that it is another. Reads nothing but sysfs. */
bool identity_was_replaced(int directory, const char *identity);

bool identity_matches(const char *found, const char *wanted); /* Also across a reboot. */
