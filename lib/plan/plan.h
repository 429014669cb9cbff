/*
 * The planner: from what is wanted and what is observed to the next step. It changes nothing and
 * reads nothing but its arguments.
 */
#pragma once

#include "model/session.h"
#include "plan/step.h"

/* Steps that the mappings of one session may run at once. A stuck server holds no more than these. */
constexpr int SESSION_STEPS_MAX = 32;

typedef enum Plan {
	PLAN_NOTHING,
	PLAN_STEP,
	PLAN_WAIT, /* A mapping has work to do, once its session allows. */
} Plan;

Plan plan_next(const Object *object, Usec now, Step *step);

/* PATHS are as typed and joined by spaces; if empty, the server itself is looked up. */
void plan_look_up(TransportId transport, const char *server, const char *paths, Step *step);
