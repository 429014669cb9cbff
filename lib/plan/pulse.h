/* When to ask whether a path answers, and what follows if it does not. */
#pragma once

#include "model/session.h"
#include "plan/step.h"

/* Whether its health is rnbdd's business, rather than the driver's alone. */
bool path_is_tended(const Path *path);

bool pulse_is_due(const Path *path, Usec now, PulseOrder *order);
void pulse_begin_step(Path *path, Usec now);
void pulse_end_step(Path *path, const Step *step, const Outcome *outcome, Usec now);

/* How often to look at the client's sessions. Idle ones share a budget, so that many cost no more than few.
 */
Usec host_watch_interval(const Host *host, Usec now);
