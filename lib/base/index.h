/* Values by name, kept in the order that people expect: disk2 before disk10. */
#pragma once

#include <stddef.h>

typedef struct IndexEntry {
	const char *key; /* Owned by the value. */
	void *value;
} IndexEntry;

typedef struct Index {
	IndexEntry *entries;
	size_t count, capacity;
} Index;

#define INDEX_FOREACH(type, item, index)                                                                     \
	for (size_t item##_at = 0; item##_at < (index)->count; item##_at++)                                  \
		for (typeof(type) *(item) = (index)->entries[item##_at].value; item; (item) = nullptr)

/* The loop's body may remove the current item. */
#define INDEX_FOREACH_REVERSE(type, item, index)                                                             \
	for (size_t item##_at = (index)->count; item##_at-- > 0;)                                            \
		for (typeof(type) *(item) = (index)->entries[item##_at].value; item; (item) = nullptr)

#define INDEX_FOREACH_WITH_PREFIX(type, item, index, prefix)                                                 \
	for (size_t item##_at = index_position(index, prefix);                                               \
	     item##_at < (index)->count && text_after((index)->entries[item##_at].key, prefix); item##_at++) \
		for (typeof(type) *(item) = (index)->entries[item##_at].value; item; (item) = nullptr)

/* The position of the first key that does not sort before KEY. */
size_t index_position(const Index *index, const char *key);

void *index_get(const Index *index, const char *key);
void index_put(Index *index, const char *key, void *value);          /* Replaces what was there. */
void index_remove(Index *index, const char *key, const void *value); /* Unless it was replaced. */
void index_clear(Index *index);
