/* Running a verb that lists or shows. */
#include <stdio.h>

#include "base/parse.h"
#include "print/result.h"
#include "print/table.h"
#include "verb/verbs.h"

static json_object *fetch(const FieldTable *table, const char *name, const char *role, Error *error)
{
	if (role && parse_choice("role", role, role_names, error) < 0)
		return nullptr;

	json_object *rows = client_list(table, name, error);
	for (size_t i = rows && role ? json_object_array_length(rows) : 0; i-- > 0;)
		if (!text_equal(json_get_text(json_object_array_get_idx(rows, i), "role"), role))
			json_object_array_del_idx(rows, i, 1);
	return rows;
}

json_object *fetch_by_method(const Command *command, Error *error)
{
	AUTO_MESSAGE sd_bus_message *reply = nullptr;
	const char *json = "[]";

	if (client_change(command, write_each_argument, &reply, error) < 0)
		return nullptr;
	sd_bus_message_read(reply, "s", &json);
	return must(json_tokener_parse(json));
}

/* Below the table, where it disturbs no column. Neighbours with one reason share a line. */
static void explain_states(json_object *rows)
{
	size_t count = json_object_array_length(rows);

	fflush(stdout);
	for (size_t i = 0, next; i < count; i = next) {
		json_object *row = json_object_array_get_idx(rows, i);
		const char *reason = json_get_text(row, "reason");
		const char *name = json_get_text(row, "name") ?: json_get_text(row, "destination");

		for (next = i + 1; next < count; next++)
			if (!text_equal(json_get_text(json_object_array_get_idx(rows, next), "reason"),
					reason))
				break;
		if (reason && next - i > 1)
			fprintf(stderr, "%s and %zu more: %s\n", name, next - i - 1, reason);
		else if (reason)
			fprintf(stderr, "%s: %s\n", name, reason);
	}
}

static int pass_json_through(const FieldTable *table, const char *name, Error *error)
{
	AUTO_FREE char *json = nullptr;

	if (client_describe(table, name, &json, error) < 0)
		return -1;
	puts(json);
	return 0;
}

void print_rows(const Command *command, const Columns *columns, json_object *rows)
{
	bool chosen = command_option(command, OPTION_OUTPUT),
	     headings = !command_option(command, OPTION_NO_HEADINGS);

	if (command_option(command, OPTION_JSON)) {
		AUTO_JSON json_object *selected =
			chosen ? columns_select(columns, rows) : json_object_get(rows);

		puts(json_object_to_json_string_ext(selected, JSON_COMPACT));
		return;
	}
	table_print(columns, rows, headings);
	if (headings && !chosen)
		explain_states(rows);
}

int run_list(const Command *command, Error *error)
{
	const FieldTable *table = command->verb->table;
	const char *name = command_argument(command, 0), *role = command_option(command, OPTION_ROLE);
	bool chosen = command_option(command, OPTION_OUTPUT);
	AUTO_JSON json_object *rows = nullptr;
	Columns columns;

	if (command_option(command, OPTION_JSON) && !chosen && !role && !command->verb->method)
		return pass_json_through(table, name, error);
	if (columns_choose(&columns, table, &command->values[OPTION_OUTPUT], error) < 0 ||
	    !(rows = command->verb->method ? fetch_by_method(command, error)
					   : fetch(table, name, role, error)))
		return -1;

	print_rows(command, &columns, rows);
	return 0;
}

static void print_paths(const char *session, const char *role)
{
	char *names = "source,destination,state,hca,read_bytes,write_bytes,failovers,reconnects";
	Columns columns;
	Error ignored;
	AUTO_JSON json_object *rows = session ? fetch(&path_fields, session, role, &ignored) : nullptr;

	if (rows && columns_choose(&columns, &path_fields, &(TextList){ &names, 1 }, &ignored) == 0) {
		putchar('\n');
		table_print(&columns, rows, true);
	}
}

int run_show(const Command *command, Error *error)
{
	const FieldTable *table = command->verb->table;
	const char *name = command_argument(command, 0), *role = command_option(command, OPTION_ROLE);
	AUTO_JSON json_object *rows = fetch(table, name, role, error);

	if (!rows)
		return -1;

	json_object *row = json_object_array_get_idx(rows, 0);
	if (!row)
		return error_set(error, ERROR_NOT_FOUND,
				 "this host is not the %s of '%s'\nSee 'rnbd-tool session list'.", role,
				 SHOWN(name));
	if (command_option(command, OPTION_JSON)) {
		json_print(row);
		return 0;
	}
	table_print_one(table, row);
	print_paths(json_get_text(row, table == &session_fields ? "name" : "session"),
		    json_get_text(row, "role") ?: role_names[ROLE_CLIENT]);
	return 0;
}
