#pragma once

#include "plan/step.h"

/* Writes or removes one of an object's files, durably. */
int save_file(const Step *step, Outcome *outcome);

/* Somebody may have edited the saved file, or a later release written it. CONTENT is nullptr to remove it. */
int save_check_replaceable(const char *path, const char *content, Error *error);
