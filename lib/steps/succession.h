/* A worker can outlive its daemon, and must not undo what the next daemon has done. */
#pragma once

#include "plan/step.h"

/*
 * Waits until no other worker is at the thing that NUMBER stands for, and fails if the step's daemon is
 * gone by then. Returns a descriptor, whose closing lets the next one in.
 */
int succession_enter(const Step *step, uint64_t number, Error *error);
