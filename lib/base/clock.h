#pragma once

#include <stdint.h>
#include <time.h>

/* Microseconds: a duration, or a point on CLOCK_MONOTONIC. */
typedef uint64_t Usec;

constexpr Usec MSEC = 1000;
constexpr Usec SEC = 1000 * MSEC;
constexpr Usec MINUTE = 60 * SEC;
constexpr Usec FOREVER = UINT64_MAX;

static inline Usec clock_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (Usec)now.tv_sec * SEC + (Usec)now.tv_nsec / 1000;
}

/* Waits that double while something keeps failing. */
typedef struct Backoff {
	Usec until; /* 0 if there is nothing to wait for. */
	Usec delay;
} Backoff;

static inline void backoff_extend(Backoff *backoff, Usec first, Usec longest, Usec now)
{
	backoff->delay = backoff->delay * 2 < longest ? backoff->delay * 2 ?: first : longest;
	backoff->until = now + backoff->delay;
}

/* Returns whether the wait ended just now. */
static inline bool backoff_expire(Backoff *backoff, Usec now)
{
	bool over = backoff->until && now >= backoff->until;

	if (over)
		backoff->until = 0;
	return over;
}
