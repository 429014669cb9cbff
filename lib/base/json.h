/* JSON values in and out. Settings are read the same way from D-Bus and from files. */
#pragma once

#include <json.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/text.h"

DEFINE_CLEANUP(json_object *, json_object_put)
#define AUTO_JSON CLEANUP(json_object_put_pointer)

#define JSON_PRETTY (JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE)
#define JSON_COMPACT (JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE)

typedef enum KeyShape {
	KEY_TEXT,   /* A string. */
	KEY_NUMBER, /* A number, or a string that spells one. */
	KEY_FLAG,   /* A boolean. */
	KEY_LIST,   /* An array of strings: the reader is called for each. */
} KeyShape;

/* One key that an object may have. A table of them ends with an empty row. */
typedef struct Key {
	const char *name;
	KeyShape shape;
	int (*read)(const char *text, void *target,
		    Error *error); /* nullptr leaves the value to the caller. */
} Key;

/* A null value counts as left out. A key that is not in the table is an error. */
int json_read_keys(json_object *object, const Key *keys, void *target, Error *error);

/* Null for nullptr. Text from the kernel may hold any bytes, so those that are not text are escaped. */
json_object *json_text(const char *text);
json_object *json_text_list(const TextList *list);

/* KEY must outlive the object, and be new to it. */
void json_add(json_object *object, const char *key, json_object *value);

/* nullptr, 0 or false where the key is missing. */
const char *json_get_text(json_object *object, const char *key);
int64_t json_get_number(json_object *object, const char *key);
bool json_get_flag(json_object *object, const char *key);
size_t json_list_length(json_object *list); /* 0 unless it is an array. */

/* LIST may be nullptr. ITEM_at is the position. Null items are skipped. */
#define JSON_FOREACH(item, list)                                                                             \
	for (size_t item##_at = 0; item##_at < json_list_length(list); item##_at++)                          \
		for (json_object * (item) = json_object_array_get_idx(list, item##_at); item;                \
		     (item) = nullptr)
