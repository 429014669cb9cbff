/* Running a verb that changes something: one call, and a result for each item. */
#include <stdio.h>

#include "base/bus-names.h"
#include "print/result.h"
#include "verb/verbs.h"

void verb_name_subjects(const Command *command, TextList *names)
{
	const TextList *arguments = &command->arguments;

	if (verb_takes(command->verb, OPTION_NAME)) {
		for (size_t i = command->verb == &verb_map; i < arguments->count; i++)
			text_list_add(names, command_option(command, OPTION_NAME)
						     ?: spec_default_name(arguments->items[i]));
		return;
	}
	for (size_t i = 0; i < arguments->count && (i == 0 || command->verb == &verb_unmap); i++)
		text_list_add(names, arguments->items[i]);
}

static bool read_result(sd_bus_message *reply, Result *result)
{
	const char *signature = sd_bus_message_get_signature(reply, true), *error_name = "", *error_text = "";
	int changed;

	*result = (Result){};
	/* The result for one thing has the first members of a batch's. */
	if (sd_bus_message_read(reply, *signature == SD_BUS_TYPE_ARRAY ? BUS_RESULT : signature,
				&result->name, &changed, &result->text, &error_name, &error_text) <= 0)
		return false;

	result->changed = changed;
	result->text = result->text && *result->text ? result->text : nullptr;
	if (*error_name)
		error_set(&result->error, error_code_from_bus_name(error_name) ?: ERROR_FAILED, "%s",
			  error_text);
	return true;
}

int report_change(Report *report, ArgumentWriter write_arguments, Error *error)
{
	const Command *command = report->command;
	AUTO_MESSAGE sd_bus_message *reply = nullptr;
	Result result;

	if (client_change(command, write_arguments, &reply, error) < 0)
		return -1;

	sd_bus_message_enter_container(reply, SD_BUS_TYPE_ARRAY, BUS_RESULT);
	while (read_result(reply, &result)) {
		report_add(report, &result);
		if (command->verb->idle_notice && !result.changed && !result.error.code &&
		    !command_option(command, OPTION_JSON))
			fprintf(stderr, "rnbd-tool: %s %s\n", result.name, command->verb->idle_notice);
	}
	return 0;
}

int run_change_with(const Command *command, ArgumentWriter write_arguments, Error *error)
{
	Report report = { command };

	return report_change(&report, write_arguments, error) < 0 ? -1 : report_finish(&report);
}

int write_each_argument(sd_bus_message *call, const Command *command)
{
	/* One that may be left out is then empty. */
	int r = command->arguments.count == 0 && *command->verb->arguments
			? sd_bus_message_append(call, "s", "")
			: 0;

	for (size_t i = 0; r >= 0 && i < command->arguments.count; i++)
		r = sd_bus_message_append(call, "s", command->arguments.items[i]);
	return r;
}

int run_change(const Command *command, Error *error)
{
	return run_change_with(command, write_each_argument, error);
}
