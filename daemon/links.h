/*
 * /dev/rnbd/NAME. We make the link ourselves, so that it is there without udev, and tell udev the name,
 * so that partitions get theirs and systemd has a device unit.
 */
#pragma once

#include "manager.h"

/* Marks the events that we ask for, to us and to our udev rules. */
#define OUR_EVENT "7c5a0f0e-3b1d-4e52-9a46-6e62642d746f"

typedef struct Links Links;

int links_new(Manager *manager, Links **links, Error *error);
void links_free(Links *links);

void links_update(Links *links, Mapping *mapping);
void links_forget(Links *links, const Mapping *mapping);
void links_tick(Links *links, Usec now);

/* Removes what an earlier daemon left of disks that have gone since. */
void links_sweep(Links *links);

/* Fails if something other than a link is in the way of NAME. */
int link_check_free(const char *name, Error *error);
