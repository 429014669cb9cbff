/* Between JSON values and D-Bus values. */
#include <string.h>

#include "bus/internal.h"
#include "config/config.h"

constexpr int OPTIONS_MAX = 64;
constexpr int TEXT_MAX = 4096;

const char *value_signature(FieldType type)
{
	static const char *const signatures[] = {
		[FIELD_TEXT] = "s", [FIELD_STATE] = "s", [FIELD_NUMBER] = "x",       [FIELD_BYTES] = "t",
		[FIELD_FLAG] = "b", [FIELD_LIST] = "as", [FIELD_RECORDS] = "aa{ss}",
	};

	return signatures[type];
}

static int append_list(sd_bus_message *message, json_object *list)
{
	int r = sd_bus_message_open_container(message, SD_BUS_TYPE_ARRAY, "s");

	for (size_t i = 0; r >= 0 && i < json_object_array_length(list); i++)
		r = sd_bus_message_append(message, "s",
					  json_object_get_string(json_object_array_get_idx(list, i)));
	return r < 0 ? r : sd_bus_message_close_container(message);
}

static int append_records(sd_bus_message *message, json_object *list)
{
	int r = sd_bus_message_open_container(message, SD_BUS_TYPE_ARRAY, "a{ss}");

	for (size_t i = 0; r >= 0 && i < json_object_array_length(list); i++) {
		r = sd_bus_message_open_container(message, SD_BUS_TYPE_ARRAY, "{ss}");
		json_object_object_foreach(json_object_array_get_idx(list, i), key, value)
			r = r < 0 ? r
				  : sd_bus_message_append(message, "{ss}", key,
							  json_object_get_string(value));
		r = r < 0 ? r : sd_bus_message_close_container(message);
	}
	return r < 0 ? r : sd_bus_message_close_container(message);
}

/* D-Bus has no null: unknown text is empty, and an unknown number has all bits set. */
int value_append(sd_bus_message *message, FieldType type, json_object *value)
{
	switch (type) {
	case FIELD_NUMBER:
	case FIELD_BYTES:
		return sd_bus_message_append(message, value_signature(type),
					     value ? json_object_get_int64(value) : -1);
	case FIELD_FLAG:
		return sd_bus_message_append(message, "b", json_object_get_boolean(value));
	case FIELD_RECORDS:
		return append_records(message, value);
	case FIELD_LIST:
		return append_list(message, value);
	default:
		return sd_bus_message_append(message, "s", json_object_get_string(value));
	}
}

static int malformed(Error *error)
{
	return error_set(error, ERROR_INVALID,
			 "an option must be a string, an integer, a boolean or a list of strings");
}

static int read_basic(sd_bus_message *message, char type, json_object **value, Error *error)
{
	union {
		const char *s;
		int b;
		uint16_t q;
		int32_t i;
		uint32_t u;
		int64_t x;
		uint64_t t;
	} basic;

	if (!type || !strchr("sbqiuxt", type) || sd_bus_message_read_basic(message, type, &basic) <= 0)
		return malformed(error);
	if (type == 's' && strlen(basic.s) > TEXT_MAX)
		return error_set(error, ERROR_INVALID, "'%s' is too long: %zu bytes\nUse at most %d.",
				 SHOWN(basic.s), strlen(basic.s), TEXT_MAX);

	*value = must(type == 's'   ? json_object_new_string(basic.s)
		      : type == 'b' ? json_object_new_boolean(basic.b)
		      : type == 'q' ? json_object_new_int64(basic.q)
		      : type == 'i' ? json_object_new_int64(basic.i)
		      : type == 'u' ? json_object_new_int64(basic.u)
		      : type == 'x' ? json_object_new_int64(basic.x)
				    : json_object_new_uint64(basic.t));
	return 0;
}

static int read_plain(sd_bus_message *message, json_object **value, Error *error)
{
	char type = 0;

	sd_bus_message_peek_type(message, &type, nullptr);
	if (type != SD_BUS_TYPE_ARRAY)
		return read_basic(message, type, value, error);
	if (sd_bus_message_enter_container(message, SD_BUS_TYPE_ARRAY, "s") <= 0)
		return malformed(error);

	*value = must(json_object_new_array());
	while (sd_bus_message_at_end(message, false) == 0) {
		json_object *element;

		if (json_object_array_length(*value) == JOB_ITEMS_MAX)
			return error_set(error, ERROR_INVALID,
					 "the list is too long\nName at most %d at once.", JOB_ITEMS_MAX);
		if (read_basic(message, SD_BUS_TYPE_STRING, &element, error) < 0)
			return -1;
		json_object_array_add(*value, element);
	}
	sd_bus_message_exit_container(message);
	return 0;
}

static int read_option(sd_bus_message *message, json_object *options, Error *error)
{
	AUTO_JSON json_object *value = nullptr;
	const char *key;

	if (json_object_object_length(options) == OPTIONS_MAX)
		return error_set(error, ERROR_INVALID, "there are more than %d options", OPTIONS_MAX);
	if (sd_bus_message_read(message, "s", &key) <= 0 ||
	    sd_bus_message_enter_container(message, SD_BUS_TYPE_VARIANT, nullptr) <= 0)
		return malformed(error);
	if (json_object_object_get(options, key))
		return error_set(error, ERROR_INVALID, "the option '%s' is given twice", SHOWN(key));
	if (read_plain(message, &value, error) < 0)
		return -1;

	json_object_object_add(options, key, TAKE(value, nullptr));
	sd_bus_message_exit_container(message);
	return 0;
}

static int read_files(sd_bus_message *message, json_object **value, Error *error)
{
	const void *bytes;
	const char *name;
	size_t size;

	*value = must(json_object_new_array());
	while (sd_bus_message_enter_container(message, SD_BUS_TYPE_STRUCT, "say") > 0) {
		if (sd_bus_message_read(message, "s", &name) <= 0 ||
		    sd_bus_message_read_array(message, SD_BUS_TYPE_BYTE, &bytes, &size) < 0)
			return malformed(error);
		if (size > CONFIG_SIZE_MAX || json_object_array_length(*value) / 2 == JOB_ITEMS_MAX)
			return error_set(error, ERROR_INVALID,
					 "there is too much to apply\nGive at most %d files of %d MiB.",
					 JOB_ITEMS_MAX, CONFIG_SIZE_MAX >> 20);
		json_object_array_add(*value, must(json_object_new_string(name)));
		json_object_array_add(*value, must(json_object_new_string_len(size ? bytes : "", (int)size)));
		sd_bus_message_exit_container(message);
	}
	sd_bus_message_exit_container(message);
	return 0;
}

int value_read(sd_bus_message *message, json_object **value, Error *error)
{
	if (sd_bus_message_enter_container(message, SD_BUS_TYPE_ARRAY, "(say)") > 0)
		return read_files(message, value, error);
	if (sd_bus_message_enter_container(message, SD_BUS_TYPE_ARRAY, "{sv}") <= 0)
		return read_plain(message, value, error);

	*value = must(json_object_new_object());
	while (sd_bus_message_enter_container(message, SD_BUS_TYPE_DICT_ENTRY, "sv") > 0) {
		if (read_option(message, *value, error) < 0)
			return -1;
		sd_bus_message_exit_container(message);
	}
	sd_bus_message_exit_container(message);
	return 0;
}
