/* The driver's folder for each session, whose links to gates are all that the session can open. */
#pragma once

#include "export/export.h"

/* Makes or removes the grant's links, if that is due. A failure is logged, and leaves it due. */
void folders_update(Grant *grant);

/* Removes the links that no grant accounts for. */
void folders_sweep(const Host *host);
