/* What the jobs on a session and those on its paths share. */
#pragma once

#include "job/options.h"

/* Each is a JobType's begin(): it finds the session and claims it. The work starts in review(). */
int begin_on_session(Item *item);
int begin_on_client_session(Item *item);

/* Fails if the session has gone from the kernel. */
int check_session_present(Item *item);

/* Gives the session's mappings the item's settings and, unless nullptr, PATHS, and saves them. */
void save_members(Item *item, const TextList *paths);
