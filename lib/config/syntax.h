/* JSON as people write it: with comments, trailing commas and perhaps a byte order mark. */
#pragma once

#include "base/json.h"

/* The line on which each object in a list at the top level starts, in the order of the text. */
typedef struct Outline {
	unsigned *lines;
	size_t count;
} Outline;

void outline_clear(Outline *outline);

/* An error names its line. */
json_object *syntax_parse(const char *bytes, size_t size, Outline *outline, Error *error);
