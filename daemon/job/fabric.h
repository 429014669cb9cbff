#pragma once

#include "config/link.h"
#include "job/job.h"

/* The work of an item that applies a file's entry. It is called again until it is done. */
int link_apply(Item *item, const LinkSpec *spec, bool unless_done);
