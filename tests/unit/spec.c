#include "model/spec.h"

#include "unit.h"

static void spellings_of_one_address_are_one(void **state)
{
	static const char *const cases[][2] = {
		{ "ip:192.0.2.2", "192.0.2.2" },
		{ "::ffff:192.0.2.2", "192.0.2.2" },
		{ "[2001:0DB8:0:0::2]", "2001:db8::2" },
		{ "fe80::2%1", "fe80::2%lo" },
		{ "gid:fe80:0000:0000:0000:0002:c903:0010:5a01", "gid:fe80::2:c903:10:5a01" },
		{ "Storage1.Example", "storage1.example" },
		{ "ip:192.0.2.1@ip:192.0.2.2", "192.0.2.1@192.0.2.2" },
	};
	Error error;

	for (size_t i = 0; i < ELEMENTS(cases); i++) {
		AUTO_FREE char *canonical = nullptr;

		assert_int_equal(path_text_parse(cases[i][0], &canonical, &error), 0);
		assert_string_equal(canonical, cases[i][1]);
	}
}

static void what_only_resembles_an_address_is_refused(void **state)
{
	static const char *const bad[] = { "192.0.2", "010.0.0.1", "0x7f",   "0.0.0.0", "::",
					   "a..b",    "-x",        "a:1234", "a,b" };
	Error error;

	for (size_t i = 0; i < ELEMENTS(bad); i++) {
		AUTO_FREE char *canonical = nullptr;

		assert_refused(path_text_parse(bad[i], &canonical, &error), &error, ERROR_INVALID,
			       "neither a host name");
	}
	assert_refused(path_text_parse("192.0.2.1@2001:db8::2", &(char *){ nullptr }, &error), &error,
		       ERROR_INVALID, "two kinds");
}

static void a_canonical_path_is_its_own_spelling(void **state)
{
	static const char *const pieces[] = { "192.0.2.1", "::",   "fe80", "1", ":", "@", "%", "lo",
					      "ip:",       "gid:", "[",    "]", " ", "A", "." };
	uint64_t seed = 3;
	unsigned accepted = 0;
	Error error;

	for (int round = 0; round < 100000; round++) {
		AUTO_FREE char *first = nullptr, *second = nullptr;

		if (path_text_parse(random_text(&seed, pieces, ELEMENTS(pieces)), &first, &error) < 0)
			continue;
		accepted++;
		assert_null(strchr(first, ' '));
		assert_int_equal(path_text_parse(first, &second, &error), 0);
		assert_string_equal(first, second);
	}
	assert_true(accepted > 1000);
}

static int read_spec(const char *text, MappingSpec *spec, Error *error)
{
	AUTO_JSON json_object *json = json_tokener_parse(text);

	return spec_from_json(json, spec, error);
}

static void names_have_defaults(void **state)
{
	CLEANUP(spec_clear) MappingSpec spec;
	Error error;

	assert_int_equal(read_spec("{'server': '2001:db8::2', 'remote': '/dev/vg0/db'}", &spec, &error), 0);
	assert_string_equal(spec.name, "db");
	assert_int_equal(spec_port(&spec), 1234);

	AUTO_FREE char *session = session_name_join("app1.example", spec.server);
	assert_string_equal(session, "app1-example@2001-db8--2");
}

static void bad_settings_are_named(void **state)
{
	static const char *const cases[][2] = {
		{ "'acess': 'ro'", "Did you mean 'access'?" }, { "'port': 65536", "from 1 to 65535" },
		{ "'port': true", "'port' must be a number" }, { "'name': 'a\\u0000b'", "NUL" },
		{ "'name': 'a\\u00a0b'", "white space" },      { "'name': 'a\\u202eb'", "control character" },
		{ "'name': 'rnbd3'", "kernel's own" },         { "'name': '.draft'", "starts with a dot" },
		{ "'name': 'a$b'", "contains '$'" },           { "'session': 'a.b'", "contains '.'" },
		{ "'paths': [1]", "list of strings" },
	};
	Error error;

	for (size_t i = 0; i < ELEMENTS(cases); i++) {
		AUTO_FREE char *text = text_format("{'server': 's', 'remote': 'r', %s}", cases[i][0]);
		CLEANUP(spec_clear) MappingSpec spec;

		assert_refused(read_spec(text, &spec, &error), &error, ERROR_INVALID, cases[i][1]);
	}
}

static void an_accepted_spec_is_safe_and_reads_back(void **state)
{
	static const char *const pieces[] = { "a", "a", "a",  "é",    "/",  ".",  "-",
					      "=", " ", "\t", "\xff", "\\", "\"", "%s" };
	static const char *const keys[] = { "name", "remote", "session" };
	uint64_t seed = 4;
	unsigned accepted = 0;
	Error error;

	for (int round = 0; round < 30000; round++) {
		AUTO_JSON json_object *json =
			json_tokener_parse("{'server': 's', 'remote': 'r', 'access': 'ro', 'port': 7}");
		const char *text = random_text(&seed, pieces, ELEMENTS(pieces)),
			   *key = keys[round % ELEMENTS(keys)];
		CLEANUP(spec_clear) MappingSpec spec, again = {};

		json_object_object_add(json, key, json_object_new_string(text));
		if (spec_from_json(json, &spec, &error) < 0)
			continue;
		accepted++;
		assert_null(strpbrk(text, " \t\xff"));
		assert_null(strstr(text, ".."));
		assert_null(strchr(spec.name, '/'));

		AUTO_JSON json_object *written = spec_to_json(&spec);
		assert_string_equal(json_get_text(written, key), text);
		assert_int_equal(spec_from_json(written, &again, &error), 0);
		assert_string_equal(again.name, spec.name);
		assert_true(again.access == ACCESS_RO && again.port == 7);
	}
	assert_true(accepted > 1000);
}

RUN_TESTS(TEST(spellings_of_one_address_are_one), TEST(what_only_resembles_an_address_is_refused),
	  TEST(a_canonical_path_is_its_own_spelling), TEST(names_have_defaults), TEST(bad_settings_are_named),
	  TEST(an_accepted_spec_is_safe_and_reads_back))
