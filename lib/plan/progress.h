/* How the start and the end of a step change the model. */
#pragma once

#include "model/session.h"
#include "plan/step.h"

void step_begin(Object *object, const Step *step, Usec now);

/* Observe the kernel first: an outcome says why something failed, never what now exists. */
void step_end(Object *object, const Step *step, const Outcome *outcome, Usec now);

/* Ends those waits of a session and its paths that are over. */
void session_advance(Session *session, Usec now);
