#pragma once

#include "plan/step.h"

/* Writes or removes one of an object's files, durably. */
int save_file(const Step *step, Outcome *outcome);
