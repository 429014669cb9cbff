/*
 * rnbd-boot.service. systemd holds up logins while a network mount waits, and gives the mount up after
 * 90 s. This permits logins without a mapping that is late, and starts what needed it when it comes.
 */
#pragma once

#include "base/error.h"

/* Returns once no saved mapping waits. */
int follow_boot(Error *error);
