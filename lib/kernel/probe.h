/* Asks whether a server listens, in far less than the 30 s that a driver takes to give up. */
#pragma once

#include "plan/step.h"

/*
 * Tries all PAIRS at once, and fills in their sources. Blocks for 2 s at most, and for 1 s if any
 * answers. Fails, with the most telling reason, if none leads to a listener. With PORT 0, a host that answers
 * at all counts as one.
 */
int probe_pairs(PairList *pairs, int port, Reach reach[static PATHS_MAX], Error *error);

/* The same, but once any answers, waits only until PATIENCE after the start. BEST is the most telling. */
int probe_first(PairList *pairs, int port, Usec patience, Reach reach[static PATHS_MAX], size_t *best,
		Error *error);

constexpr int PULSE_ATTEMPTS_MAX = 16;

/* Asks until the far host answers. Only ERROR_UNREACHABLE means that it did not. */
int probe_pulse(const AddressPair *pair, unsigned attempts, Usec pause, Error *error);
