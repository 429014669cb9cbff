/* What a worker does. Each of these steps may block for ever. */
#pragma once

#include "plan/step.h"

/* Runs the part of a step that all transports share, and then the transport's own. */
void step_run(const Step *step, Outcome *outcome);
