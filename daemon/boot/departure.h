/* rnbd-shutdown.service. It takes over from the daemon, which has stopped, while the network is still up. */
#pragma once

#include "manager.h"

/* Unmounts and unmaps, and then stops serving. Forgets nothing. */
int depart(Manager *manager, Error *error);
