/* Allocation and scope-bound clean-up. Running out of memory aborts: rnbdd is built to be restarted. */
#pragma once

#include <dirent.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

#define ELEMENTS(array) (sizeof(array) / sizeof((array)[0]))
#define NEW(type) ((type *)must(calloc(1, sizeof(type))))

#define CLEANUP(function) __attribute__((cleanup(function)))
#define AUTO_FREE CLEANUP(free_pointer)
#define AUTO_CLOSE CLEANUP(close_pointer)
#define AUTO_CLOSEDIR CLEANUP(closedir_pointer)

/* Defines FUNCTION_pointer(), for use with CLEANUP(). */
#define DEFINE_CLEANUP(type, function)                                                                       \
	static inline void function##_pointer(typeof(type) *pointer)                                         \
	{                                                                                                    \
		if (*pointer)                                                                                \
			function(*pointer);                                                                  \
	}

/* Moves a value out of a variable, so that its clean-up does nothing. */
#define TAKE(variable, empty)                                                                                \
	({                                                                                                   \
		typeof(variable) taken = (variable);                                                         \
		(variable) = (empty);                                                                        \
		taken;                                                                                       \
	})

[[gnu::returns_nonnull]]
void *must(void *allocation);

static inline void free_pointer(void *pointer)
{
	free(*(void **)pointer);
}

static inline void close_pointer(const int *fd)
{
	if (*fd >= 0)
		close(*fd);
}

DEFINE_CLEANUP(DIR *, closedir)
