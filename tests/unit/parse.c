#include "base/parse.h"

#include <inttypes.h>

#include "base/index.h"
#include "base/text.h"
#include "unit.h"

static void sizes_take_binary_units(void **state)
{
	static const struct {
		const char *text;
		uint64_t bytes;
	} cases[] = {
		{ "512", 512 },
		{ "4K", 4096 },
		{ "1.5G", 3ULL << 29 },
		{ "2 TiB", 2ULL << 40 },
		{ "1G 512M", 3ULL << 29 },
	};
	static const char *const bad[] = { "",      "G",    "-1", "1GB",          "1,5G",
					   "1 000", "0x10", "1.", "99999999999T", "1e3" };
	uint64_t bytes;
	Error error;

	for (size_t i = 0; i < ELEMENTS(cases); i++) {
		assert_int_equal(parse_size("size", cases[i].text, &bytes, &error), 0);
		assert_int_equal(bytes, cases[i].bytes);
	}
	for (size_t i = 0; i < ELEMENTS(bad); i++)
		assert_refused(parse_size("size", bad[i], &bytes, &error), &error, ERROR_INVALID,
			       "not a valid size");
}

static void any_size_reads_back(void **state)
{
	uint64_t seed = 1, bytes;
	Error error;

	for (int round = 0; round < 10000; round++) {
		uint64_t number = random_below(&seed, 1 << 20), unit = random_below(&seed, 4);
		AUTO_FREE char *text = text_format("%" PRIu64 "%c", number, "KMGT"[unit]);

		assert_int_equal(parse_size("size", text, &bytes, &error), 0);
		assert_int_equal(bytes, number << (10 * (unit + 1)));
	}
}

static void sizes_print_short(void **state)
{
	assert_string_equal(SIZE_TEXT(0), "0B");
	assert_string_equal(SIZE_TEXT(1536), "1.5K");
	assert_string_equal(SIZE_TEXT((1ULL << 30) - 1), "1.0G");
	assert_string_equal(SIZE_TEXT(UINT64_MAX), "16.0E");
}

static void durations_read_as_systemd_s_do(void **state)
{
	Usec duration;
	Error error;

	assert_int_equal(parse_duration("timeout", "1min 30s", &duration, &error), 0);
	assert_int_equal(duration, 90 * SEC);
	assert_int_equal(parse_duration("timeout", "0.25", &duration, &error), 0);
	assert_int_equal(duration, 250 * MSEC);
	assert_int_equal(parse_duration("timeout", "infinity", &duration, &error), 0);
	assert_true(duration == FOREVER);
	assert_refused(parse_duration("timeout", "soon", &duration, &error), &error, ERROR_INVALID, "'soon'");
}

static void integers_keep_to_their_range(void **state)
{
	static const char *const bad[] = { "", "-", "-2", "10", "1x", " 1", "99999999999999999999" };
	Error error;
	int value;

	assert_int_equal(parse_integer("count", "-1", -1, 9, &value, &error), 0);
	assert_int_equal(value, -1);
	for (size_t i = 0; i < ELEMENTS(bad); i++)
		assert_refused(parse_integer("count", bad[i], -1, 9, &value, &error), &error, ERROR_INVALID,
			       "from -1 to 9");
}

static void a_near_choice_is_suggested(void **state)
{
	static const char *const names[] = { "client", "server", nullptr };
	Error error;

	assert_int_equal(parse_choice("role", "server", names, &error), 1);
	assert_refused(parse_choice("role", "sevrer", names, &error), &error, ERROR_INVALID,
		       "Did you mean 'server'?");
	assert_refused(parse_choice("role", "peer", names, &error), &error, ERROR_INVALID,
		       "\nUse one of: client, server.");
}

static void any_bytes_make_a_safe_message(void **state)
{
	static const char *const pieces[] = { "a", "é",  "\xff", "\xc3", "\xed\xa0\x80", "\n", "\033",
					      " ", "%n", "1",    "." };
	uint64_t seed = 2, bytes;
	Error error;

	for (int round = 0; round < 20000; round++) {
		const char *text = random_text(&seed, pieces, ELEMENTS(pieces));

		if (parse_size("size", text, &bytes, &error) == 0)
			continue;
		assert_true(text_is_utf8(error.text));
		assert_null(strchr(error.text, '\033'));
		assert_non_null(text_after(error_remedy(&error), "Use bytes"));
	}
}

static void an_index_sorts_numbers_by_value(void **state)
{
	CLEANUP(index_clear) Index index = {};
	int ten = 10, two = 2, other = 0;

	index_put(&index, "disk10", &ten);
	index_put(&index, "disk2", &two);
	assert_ptr_equal(index.entries[0].value, &two);

	index_remove(&index, "disk2", &other);
	assert_ptr_equal(index_get(&index, "disk2"), &two);
	index_remove(&index, "disk2", &two);
	assert_null(index_get(&index, "disk2"));
	assert_ptr_equal(index_get(&index, "disk10"), &ten);
}

RUN_TESTS(TEST(sizes_take_binary_units), TEST(any_size_reads_back), TEST(sizes_print_short),
	  TEST(durations_read_as_systemd_s_do), TEST(integers_keep_to_their_range),
	  TEST(a_near_choice_is_suggested), TEST(any_bytes_make_a_safe_message),
	  TEST(an_index_sorts_numbers_by_value))
