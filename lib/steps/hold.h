/* The steps that hold a mapping's I/O, and let it go on. */
#pragma once

#include "plan/step.h"

int hold_step_build(const Step *step, Outcome *outcome);
int hold_step_set(const Step *step, Outcome *outcome);
int hold_step_remove(const Step *step, Outcome *outcome);

/* Fails if the error that closed the hold came of an outage. Else the error goes to its cause. */
int hold_step_sift(const Step *step, Outcome *outcome);

/* Has the disk reopened, unless it is another or may have lost writes. */
int hold_step_resume(const Step *step, Outcome *outcome);
