#include "fields/fields.h"

#include <strings.h>

json_object *fields_to_json(const FieldTable *table, const void *object, bool with_counters)
{
	json_object *json = must(json_object_new_object());

	FIELD_FOREACH(field, table)
		if (field->get && (with_counters || !field->counter))
			json_add(json, field->name, field->get(object));
	return json;
}

const Field *fields_find(const FieldTable *table, const char *name, Error *error)
{
	Suggestion suggestion = { .word = name };

	FIELD_FOREACH(field, table) {
		if (strcasecmp(field->name, name) == 0 ||
		    (field->heading && strcasecmp(field->heading, name) == 0))
			return field;
		suggestion_consider(&suggestion, field->name);
	}
	error_set(error, ERROR_INVALID, "there is no column '%s'\n%sSee --help for all columns.", SHOWN(name),
		  DID_YOU_MEAN(&suggestion));
	return nullptr;
}

json_object *field_take_text(char *text)
{
	json_object *json = json_text(text);

	free(text);
	return json;
}

json_object *field_number_or_null(int64_t number)
{
	return number < 0 ? nullptr : must(json_object_new_int64(number));
}
