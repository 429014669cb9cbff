/* Work on the fabric that may block. A worker runs it, from a request in JSON to a list of rows. */
#pragma once

#include "base/bus-names.h"
#include "base/json.h"
#include "plan/step.h"

/* This file says that the link of that name was set up in this boot. */
#define LINK_MARK RUNTIME_DIRECTORY "/link-%s"

/* Runs the errand whose request is in the step's file, and leaves the rows there instead. */
int errand_run(const Step *step, Outcome *outcome);

int errand_list(json_object *request, json_object *rows, Error *error);
int errand_check(json_object *request, json_object *rows, Error *error);
int errand_ping(json_object *request, json_object *rows, Error *error);
int errand_set_up(json_object *request, json_object *rows, Error *error);
int errand_tune(json_object *request, json_object *rows, Error *error);

/* For a mapping that was tuned, when it is attached again. */
int tune_step(const Step *step, Outcome *outcome);

json_object *row_add(json_object *rows);
/* A setting before and after. NOTICE, which may be nullptr, says why it was left alone. */
void row_add_setting(json_object *rows, const char *name, const char *setting, const char *before,
		     const char *after, const char *notice);
