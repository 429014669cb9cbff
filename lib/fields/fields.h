/* One table for each kind of object drives its D-Bus properties, JSON keys, columns and completions. */
#pragma once

#include "base/json.h"
#include "model/host.h"

typedef enum FieldType {
	FIELD_TEXT,
	FIELD_STATE, /* Text that a terminal shows in colour. */
	FIELD_NUMBER,
	FIELD_BYTES,
	FIELD_NANOSECONDS, /* Only in reports. */
	FIELD_FLAG,
	FIELD_LIST,
	FIELD_RECORDS,  /* A list of objects of text. A table shows the first and last value of each. */
	FIELD_FRACTION, /* A column only: the fields NAME_up and NAME_total as "1/2". */
} FieldType;

typedef struct Field {
	const char *name;
	FieldType type;
	json_object *(*get)(const void *object); /* nullptr, the JSON null, where unknown. */
	const char *help;
	bool counter;        /* Read on demand: no signal tells of a change. */
	const char *heading; /* If it is not the name. */
} Field;

typedef struct FieldTable {
	const char *noun;    /* Such as "Mapping". */
	const char *columns; /* Those shown by default. */
	const Field *fields; /* Ends with an empty row. */
} FieldTable;

#define FIELD_FOREACH(field, table) for (const Field *(field) = (table)->fields; (field)->name; (field)++)

extern const FieldTable mapping_fields, session_fields, path_fields, export_fields, namespace_fields,
	offer_fields;
/* Of reports, whose rows are made elsewhere. */
extern const FieldTable port_fields, finding_fields, ping_fields, setting_fields, bench_fields, load_fields;

json_object *fields_to_json(const FieldTable *table, const void *object, bool with_counters);

/* By name or heading, in either case. */
const Field *fields_find(const FieldTable *table, const char *name, Error *error);

/* Defines get_NAME(), which gives VALUE, an expression of VARIABLE. */
#define DEFINE_GETTER(type, variable, name, value)                                                           \
	static json_object *get_##name(const void *object)                                                   \
	{                                                                                                    \
		const type *(variable) = object;                                                             \
		return value;                                                                                \
	}

json_object *field_take_text(char *text);
json_object *field_number_or_null(int64_t number); /* Null if negative. */
