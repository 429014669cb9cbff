#include "print/table.h"

#include <ctype.h>
#include <inttypes.h>
#include <libsmartcols.h>
#include <locale.h>
#include <string.h>

#include "base/parse.h"

#define UNKNOWN "-"

static int add_columns(Columns *columns, const FieldTable *table, const char *list, Error *error)
{
	AUTO_FREE char *copy = text_duplicate(list);
	char *rest = copy;

	for (const char *name; (name = strsep(&rest, ","));) {
		if (columns->count == COLUMNS_MAX)
			return error_set(error, ERROR_INVALID, "there are more than %d columns", COLUMNS_MAX);
		if (!(columns->fields[columns->count++] = fields_find(table, name, error)))
			return -1;
	}
	return 0;
}

int columns_choose(Columns *columns, const FieldTable *table, const TextList *lists, Error *error)
{
	columns->count = 0;
	if ((lists->count == 0 || *lists->items[0] == '+') &&
	    add_columns(columns, table, table->columns, error) < 0)
		return -1;

	for (size_t i = 0; i < lists->count; i++)
		if (add_columns(columns, table, text_after(lists->items[i], "+") ?: lists->items[i], error) <
		    0)
			return -1;
	return 0;
}

static void copy_key(json_object *from, json_object *to, const Field *field, const char *suffix)
{
	AUTO_FREE char *key = text_format("%s%s", field->name, suffix);

	json_object_object_add(to, key, json_object_get(json_object_object_get(from, key)));
}

json_object *columns_select(const Columns *columns, json_object *rows)
{
	json_object *selected = must(json_object_new_array());

	for (size_t i = 0; i < json_object_array_length(rows); i++) {
		json_object *from = json_object_array_get_idx(rows, i), *to = must(json_object_new_object());

		for (size_t column = 0; column < columns->count; column++) {
			const Field *field = columns->fields[column];

			copy_key(from, to, field, field->type == FIELD_FRACTION ? "_up" : "");
			if (field->type == FIELD_FRACTION)
				copy_key(from, to, field, "_total");
		}
		json_object_array_add(selected, to);
	}
	return selected;
}

static char *format_fraction(const Field *field, json_object *row)
{
	AUTO_FREE char *up = text_format("%s_up", field->name), *total = text_format("%s_total", field->name);

	return text_format("%" PRId64 "/%" PRId64, json_get_number(row, up), json_get_number(row, total));
}

static char *format_element(json_object *element)
{
	const char *first = nullptr, *last = nullptr;

	if (!json_object_is_type(element, json_type_object))
		return text_duplicate(json_object_get_string(element));
	json_object_object_foreach(element, key, value) {
		(void)key;
		last = json_object_get_string(value);
		first = first ?: last;
	}
	return text_format("%s(%s)", first, last);
}

static char *format_list(json_object *list)
{
	CLEANUP(text_list_clear) TextList texts = {};

	for (size_t i = 0; i < json_object_array_length(list); i++)
		text_list_take(&texts, format_element(json_object_array_get_idx(list, i)));
	return text_list_join(&texts, ",");
}

static char *format_nanoseconds(double time)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	size_t unit = 0;

	for (; time >= 999.5 && unit + 1 < ELEMENTS(units); unit++)
		time /= 1000;
	return text_format("%.*f%s", time < 99.95 && unit > 0, time, units[unit]);
}

/* nullptr where unknown. */
static char *format_cell(const Field *field, json_object *row)
{
	json_object *value = json_object_object_get(row, field->name);

	if (field->type == FIELD_FRACTION)
		return format_fraction(field, row);
	if (!value)
		return nullptr;
	if (field->type == FIELD_LIST || field->type == FIELD_RECORDS)
		return format_list(value);
	if (field->type == FIELD_NANOSECONDS)
		return format_nanoseconds(json_object_get_double(value));
	if (field->type == FIELD_FLAG)
		return text_duplicate(json_object_get_boolean(value) ? "yes" : "no");
	return text_duplicate(field->type == FIELD_BYTES ? SIZE_TEXT(json_object_get_uint64(value))
							 : json_object_get_string(value));
}

static const char *state_colour(const char *state)
{
	static char *good[] = { "ready", "connected", "active", "ok" },
		    *bad[] = { "failed", "disconnected", "down", "error" };

	if (text_list_contains(&(TextList){ good, ELEMENTS(good) }, state))
		return "green";
	return text_list_contains(&(TextList){ bad, ELEMENTS(bad) }, state) ? "red" : "yellow";
}

static void set_cell(struct libscols_line *line, size_t column, const Field *field, const char *text)
{
	scols_line_set_data(line, column, text);
	if (field->type == FIELD_STATE)
		scols_cell_set_color(scols_line_get_cell(line, column), state_colour(text));
}

static struct libscols_table *table_new(bool headings)
{
	const char *no_colour = getenv("NO_COLOR");

	setlocale(LC_CTYPE, "");

	struct libscols_table *table = must(scols_new_table());
	scols_table_enable_colors(table, isatty(STDOUT_FILENO) && !(no_colour && *no_colour) &&
						 !text_equal(getenv("TERM"), "dumb"));
	scols_table_enable_noheadings(table, !headings);
	scols_table_set_column_separator(table, "  ");
	/* Otherwise a narrow terminal would cut names short, or break rows. */
	scols_table_set_termforce(table, SCOLS_TERMFORCE_NEVER);
	return table;
}

static void table_finish(struct libscols_table *table)
{
	scols_print_table(table);
	scols_unref_table(table);
}

void table_print(const Columns *columns, json_object *rows, bool headings)
{
	struct libscols_table *table = table_new(headings);

	for (size_t column = 0; column < columns->count; column++) {
		const Field *field = columns->fields[column];
		AUTO_FREE char *heading = text_duplicate(field->heading ?: field->name);

		for (char *c = heading; *c; c++)
			*c = (char)toupper(*c);
		scols_table_new_column(
			table, heading, 0,
			field->type >= FIELD_NUMBER && field->type <= FIELD_NANOSECONDS ? SCOLS_FL_RIGHT : 0);
	}
	for (size_t i = 0; i < json_object_array_length(rows); i++) {
		struct libscols_line *line = must(scols_table_new_line(table, nullptr));

		for (size_t column = 0; column < columns->count; column++) {
			AUTO_FREE char *text =
				format_cell(columns->fields[column], json_object_array_get_idx(rows, i));

			set_cell(line, column, columns->fields[column], text ?: UNKNOWN);
		}
	}
	table_finish(table);
}

void table_print_one(const FieldTable *fields, json_object *row)
{
	struct libscols_table *table = table_new(false);

	scols_table_new_column(table, "", 0, 0);
	scols_table_new_column(table, "", 0, 0);
	FIELD_FOREACH(field, fields) {
		AUTO_FREE char *text = field->get ? format_cell(field, row) : nullptr;
		AUTO_FREE char *label = text_format("%s:", field->name);

		if (!text || !*text)
			continue;

		struct libscols_line *line = must(scols_table_new_line(table, nullptr));
		scols_line_set_data(line, 0, label);
		set_cell(line, 1, field, text);
	}
	table_finish(table);
}
