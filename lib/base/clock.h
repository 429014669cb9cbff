#pragma once

#include <stdint.h>
#include <time.h>

/* Microseconds: a duration, or a point on CLOCK_MONOTONIC. */
typedef uint64_t Usec;

#define MSEC ((Usec)1000)
#define SEC (1000 * MSEC)
#define MINUTE (60 * SEC)
#define FOREVER UINT64_MAX

static inline Usec clock_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (Usec)now.tv_sec * SEC + (Usec)now.tv_nsec / 1000;
}
