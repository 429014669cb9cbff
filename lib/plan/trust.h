/* The planner's and the progress's parts for holding I/O, and for letting it go on. */
#pragma once

#include "model/session.h"
#include "plan/step.h"

typedef enum Need {
	NEED_NOTHING,
	NEED_STEP,
	NEED_TURN, /* Only one mapping at a time asks a server that does not answer. */
} Need;

/* The step that comes before any request, and the one that comes after all. */
Need trust_urgent_step(const Mapping *mapping, Usec now, StepKind *kind);
Need trust_idle_step(const Mapping *mapping, StepKind *kind);
void trust_fill_step(const Mapping *mapping, Step *step);

void trust_begin_step(Mapping *mapping, const Step *step, Usec now);
/* Returns false for a step that is none of these. */
bool trust_end_step(Mapping *mapping, const Step *step, const Outcome *outcome, Usec now);
void trust_advance(Session *session, Usec now);

/* No I/O can reach a disk that the driver reopens now. */
bool session_is_barred(const Session *session);
/* Losing all paths would fail no I/O. */
bool session_is_held(const Session *session);

bool mapping_needs_settling(const Mapping *mapping);
void mapping_note_writes(Mapping *mapping, uint64_t sectors, uint64_t flushes, Usec now);

bool mapping_must_release(const Mapping *mapping); /* I/O waits in its hold, and should fail. */
