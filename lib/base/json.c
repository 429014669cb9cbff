#include "base/json.h"

#include <string.h>

static int read_scalar(const Key *key, json_object *value, void *target, Error *error)
{
	static const char *const expected[] = {
		[KEY_TEXT] = "a string",
		[KEY_NUMBER] = "a number or a string",
		[KEY_FLAG] = "true or false",
		[KEY_LIST] = "a list of strings",
	};
	json_type type = json_object_get_type(value);
	bool fits = key->shape == KEY_FLAG
			    ? type == json_type_boolean
			    : type == json_type_string || (key->shape == KEY_NUMBER && type == json_type_int);

	if (!fits)
		return error_set(error, ERROR_INVALID, "'%s' must be %s", key->name, expected[key->shape]);

	const char *text = json_object_get_string(value);
	if (type == json_type_string && strlen(text) != (size_t)json_object_get_string_len(value))
		return error_set(error, ERROR_INVALID, "'%s' contains a NUL character", key->name);

	return key->read(text, target, error);
}

static int read_value(const Key *key, json_object *value, void *target, Error *error)
{
	if (key->shape != KEY_LIST || !json_object_is_type(value, json_type_array))
		return read_scalar(key, value, target, error);

	for (size_t i = 0; i < json_object_array_length(value); i++)
		if (read_scalar(key, json_object_array_get_idx(value, i), target, error) < 0)
			return -1;
	return 0;
}

static int unknown_key(const char *name, const Key *keys, Error *error)
{
	CLEANUP(text_list_clear) TextList known = {};
	Suggestion suggestion = { .word = name };

	for (const Key *key = keys; key->name; key++) {
		suggestion_consider(&suggestion, key->name);
		text_list_add(&known, key->name);
	}

	AUTO_FREE char *list = text_list_join(&known, ", ");
	return error_set(error, ERROR_INVALID, "there is no key '%s'\n%sThe keys here are: %s.", SHOWN(name),
			 DID_YOU_MEAN(&suggestion), *list ? list : "none");
}

int json_read_keys(json_object *object, const Key *keys, void *target, Error *error)
{
	if (!json_object_is_type(object, json_type_object))
		return error_set(error, ERROR_INVALID, "the settings must be an object");

	json_object_object_foreach(object, name, value) {
		const Key *key = keys;

		while (key->name && !text_equal(key->name, name))
			key++;
		if (!key->name)
			return unknown_key(name, keys, error);
		if (value && key->read && read_value(key, value, target, error) < 0)
			return -1;
	}
	return 0;
}

json_object *json_text(const char *text)
{
	if (!text)
		return nullptr;

	AUTO_FREE char *escaped = text_escape(text);
	return must(json_object_new_string(escaped));
}

json_object *json_text_list(const TextList *list)
{
	json_object *array = must(json_object_new_array_ext((int)list->count + 1));

	for (size_t i = 0; i < list->count; i++)
		json_object_array_add(array, json_text(list->items[i]));
	return array;
}

void json_add(json_object *object, const char *key, json_object *value)
{
	json_object_object_add_ex(object, key, value,
				  JSON_C_OBJECT_ADD_KEY_IS_NEW | JSON_C_OBJECT_ADD_CONSTANT_KEY);
}

const char *json_get_text(json_object *object, const char *key)
{
	return json_object_get_string(json_object_object_get(object, key));
}

int64_t json_get_number(json_object *object, const char *key)
{
	return json_object_get_int64(json_object_object_get(object, key));
}

bool json_get_flag(json_object *object, const char *key)
{
	return json_object_get_boolean(json_object_object_get(object, key));
}

size_t json_list_length(json_object *list)
{
	return json_object_is_type(list, json_type_array) ? json_object_array_length(list) : 0;
}
