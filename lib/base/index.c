#include "base/index.h"

#include <string.h>

#include "base/memory.h"

size_t index_position(const Index *index, const char *key)
{
	size_t low = 0, high = index->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (strverscmp(index->entries[middle].key, key) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static bool holds(const Index *index, size_t position, const char *key)
{
	return position < index->count && strcmp(index->entries[position].key, key) == 0;
}

void *index_get(const Index *index, const char *key)
{
	size_t position = index_position(index, key);

	return holds(index, position, key) ? index->entries[position].value : nullptr;
}

void index_put(Index *index, const char *key, void *value)
{
	size_t position = index_position(index, key);

	if (!holds(index, position, key)) {
		if (index->count == index->capacity) {
			index->capacity = index->capacity * 2 + 4;
			index->entries =
				must(reallocarray(index->entries, index->capacity, sizeof(IndexEntry)));
		}
		memmove(&index->entries[position + 1], &index->entries[position],
			(index->count - position) * sizeof(IndexEntry));
		index->count++;
	}
	index->entries[position] = (IndexEntry){ key, value };
}

void index_remove(Index *index, const char *key, const void *value)
{
	size_t position = index_position(index, key);

	if (!holds(index, position, key) || index->entries[position].value != value)
		return;
	index->count--;
	memmove(&index->entries[position], &index->entries[position + 1],
		(index->count - position) * sizeof(IndexEntry));
}

void index_clear(Index *index)
{
	free(index->entries);
	*index = (Index){};
}
