#include "print/result.h"

#include <stdio.h>

#include "verb/verbs.h"

void json_print(json_object *json)
{
	puts(json_object_to_json_string_ext(json, JSON_PRETTY));
}

static void print_error(const Error *error)
{
	fflush(stdout);
	fprintf(stderr, "rnbd-tool: %s\n", error->text);
}

static json_object *error_to_json(const Error *error)
{
	if (!error->code)
		return nullptr;

	json_object *json = must(json_object_new_object());
	json_add(json, "code", json_text(error_code_name(error->code)));
	json_add(json, "message",
		 field_take_text(text_format("%.*s", error_cause_length(error), error->text)));
	json_add(json, "remedy", json_text(error_remedy(error)));
	return json;
}

static void add_json(Report *report, const Result *result)
{
	json_object *json = must(json_object_new_object());

	json_add(json, "name", json_text(result->name));
	json_add(json, "changed", json_object_new_boolean(result->changed));
	json_add(json, "error", error_to_json(&result->error));
	if (report->command->verb->result_key)
		json_add(json, report->command->verb->result_key, json_text(result->text));

	report->json = report->json ?: must(json_object_new_array());
	json_object_array_add(report->json, json);
}

void report_add(Report *report, const Result *result)
{
	if (result->error.code)
		print_error(&result->error);
	report->status = report->status ?: error_exit_status(result->error.code);

	if (result->text && !report->command->verb->result_key)
		fprintf(stderr, "rnbd-tool: %s\n", result->text);

	if (command_option(report->command, OPTION_JSON))
		add_json(report, result);
	else if (result->text && report->command->verb == &verb_apply)
		printf("%s: %s\n", result->name, result->text);
	else if (result->text && report->command->verb->result_key)
		puts(result->text);
}

int report_finish(Report *report)
{
	if (report->json)
		json_print(report->json);
	else if (command_option(report->command, OPTION_JSON))
		puts("[]");
	json_object_put(TAKE(report->json, nullptr));
	return report->status;
}

/* A change gives its usual array, so that a script has one shape to read. */
static void print_failed_change(const Command *command, const Error *error)
{
	CLEANUP(text_list_clear) TextList names = {};
	Report report = { command };

	verb_name_subjects(command, &names);
	for (size_t i = 0; i == 0 || i < names.count; i++)
		add_json(&report, &(Result){ names.count > 0 ? names.items[i] : nullptr, .error = *error });
	report_finish(&report);
}

int result_print_failure(const Command *command, const Error *error)
{
	print_error(error);
	if (!command_option(command, OPTION_JSON))
		return error_exit_status(error->code);

	if (command->verb && (!command->verb->table || command->verb->table == &setting_fields) &&
	    !command->verb->reads_only) {
		print_failed_change(command, error);
	} else {
		AUTO_JSON json_object *json = must(json_object_new_object());

		json_add(json, "error", error_to_json(error));
		json_print(json);
	}
	return error_exit_status(error->code);
}
