/* What every unit test needs. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "base/error.h"
#include "base/memory.h"

#define RUN_TESTS(...)                                                                                       \
	int main(void)                                                                                       \
	{                                                                                                    \
		const struct CMUnitTest tests[] = { __VA_ARGS__ };                                           \
		return cmocka_run_group_tests(tests, nullptr, nullptr);                                      \
	}

#define TEST(function) cmocka_unit_test(function)

static inline void assert_refused(int result, const Error *error, ErrorCode code, const char *cause)
{
	assert_true(result < 0);
	if (error->code != code || !strstr(error->text, cause))
		fail_msg("expected %s with '%s', got %s: %s", error_code_name(code), cause,
			 error_code_name(error->code), error->text);
}

/* The same numbers on every run and machine, so that a failure can be repeated. */
static inline uint64_t random_below(uint64_t *seed, uint64_t limit)
{
	*seed = *seed * 6364136223846793005U + 1442695040888963407U;
	return (*seed >> 24) % limit;
}

/* Joins up to eight of the pieces. */
static inline const char *random_text(uint64_t *seed, const char *const *pieces, size_t count)
{
	static char text[1024];
	char *end = text;

	*end = '\0';
	for (uint64_t length = random_below(seed, 9); length > 0; length--)
		end = stpcpy(end, pieces[random_below(seed, count)]);
	return text;
}
