/* What came of a change, and failures of any command. Those that print return the exit status. */
#pragma once

#include "command.h"

typedef struct Result {
	const char *name;
	bool changed;
	const char *text;
	Error error;
} Result;

/* Results are added one by one. Errors go to standard error at once, and JSON is printed at the end. */
typedef struct Report {
	const Command *command;
	json_object *json;
	int status; /* Of the first failure. */
} Report;

void report_add(Report *report, const Result *result);
int report_finish(Report *report);

/* For a command that failed as a whole. */
int result_print_failure(const Command *command, const Error *error);

void json_print(json_object *json);
