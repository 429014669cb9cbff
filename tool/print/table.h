/* JSON objects as text for people. */
#pragma once

#include "command.h"

constexpr int COLUMNS_MAX = 64;

typedef struct Columns {
	const Field *fields[COLUMNS_MAX];
	size_t count;
} Columns;

/* LISTS are the values of -o; without any, the table's usual columns. */
int columns_choose(Columns *columns, const FieldTable *table, const TextList *lists, Error *error);

/* A new array with only those keys that the columns show. */
json_object *columns_select(const Columns *columns, json_object *rows);

void table_print(const Columns *columns, json_object *rows, bool headings);

/* One line for each field that has a value. */
void table_print_one(const FieldTable *table, json_object *row);
