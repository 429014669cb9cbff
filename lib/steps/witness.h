/* What tells, after an outage, whether a disk is still the one that it was. */
#pragma once

#include "plan/step.h"

/* Flushes the disk, and notes how much had been written. From a bare server, also what it looks like. */
int witness_settle(const Step *step, Outcome *outcome);
/* Notes only what it looks like, in the outcome's witness. */
int witness_look(const Step *step, const Disk *disk, Outcome *outcome);

/* Whether writes have ended since the step's witness was taken. */
bool witness_is_outdated(const Step *step);
int witness_count(const Step *step, Witness *witness);

/* Fails unless NOW can be the disk of the step's witness. */
int witness_compare(const Step *step, const Witness *now, Error *error);
