#include "config/changes.h"
#include "config/dump.h"
#include "unit.h"
#include "world.h"

#define DB "{\"server\": \"a\", \"remote\": \"db\"}"
#define DB_WITH_NULL "{\"server\": \"a\", \"remote\": \"db\", \"port\": null,}"

static void add_text(Config *config, const char *file, const char *text)
{
	config_add_text(config, file, text, strlen(text));
}

static void files_as_editors_save_them_read_like_clean_ones(void **state)
{
	static const char *const texts[] = {
		"\xef\xbb\xbf{\"mappings\": [" DB "]}",
		"{\r\n\t\"mappings\": [\r\n" DB "\r\n]\r\n}\r\n",
		"// it's caf\xe9\r{\"mappings\": [" DB ",], /***/ \"exports\": [],} # \"",
		"/* {\n */ {\"version\": \"1\", \"mappings\": [" DB_WITH_NULL "]} // end",
	};

	for (size_t i = 0; i < ELEMENTS(texts); i++) {
		CLEANUP(config_clear) Config config = {};

		add_text(&config, "f", texts[i]);
		assert_int_equal(config.fault_count, 0);
		assert_int_equal(config.mappings.count, 1);
		assert_string_equal(((Entry *)index_get(&config.mappings, "db"))->mapping.server, "a");
	}
}

static void a_fault_names_its_line_and_cause(void **state)
{
	static const char *const cases[][2] = {
		{ " // nothing\n", "it is empty" },
		{ "{\n\"mappings\": [" DB, "line 2: the file ends too early" },
		{ "{\"mappings\": [\n" DB "\n" DB "]}", "line 3: " },
		{ "{\"mappings\": [],\n\"mappings\": []}", "line 2: the key 'mappings' is given twice" },
		{ "{}\n{}", "line 2: text follows" },
		{ "{\n\"a: 1\n}", "line 2: a string is not closed" },
		{ "{} /* ", "a comment is not closed" },
		{ "{\n\xe2\x80\x9c", "line 2: a character outside quotes" },
		{ "[]", "must be one object" },
		{ "{\"version\": 2, \"novelty\": 1}", "it has version 2" },
		{ "{\"mapings\": []}", "Did you mean 'mappings'" },
		{ "{\"mappings\": " DB "}", "must be a list of objects" },
		{ "{\"exports\": [\n{\"source\": \"/dev/sdb\"}]}",
		  "line 2: export sdb: 'clients' is missing" },
		{ "{\"mappings\": [{\"server\": \"a\", \"remote\": \"x\", \"policy\": \"round-robin\"},\n"
		  "{\"server\": \"a\", \"remote\": \"y\", \"policy\": \"min-latency\"}]}",
		  "line 2: mapping y: it shares a session" },
	};

	for (size_t i = 0; i < ELEMENTS(cases); i++) {
		CLEANUP(config_clear) Config config = {};

		add_text(&config, "f", cases[i][0]);
		config_settle_sessions(&config);
		assert_int_equal(config.fault_count, 1);
		assert_refused(-1, config.faults[0].error, ERROR_INVALID, cases[i][1]);
	}
}

static void no_cut_off_file_passes_for_a_whole_one(void **state)
{
	static const char text[] = "{\"mappings\": [" DB
				   ", {\"server\": \"a\\\\\", \"remote\": \"b\"}], /* c */ \"exports\": []}";

	for (size_t size = 0; size < strlen(text); size++) {
		CLEANUP(config_clear) Config config = {};

		config_add_text(&config, "f", text, size);
		assert_int_equal(config.fault_count, 1);
		assert_int_equal(config.mappings.count, 0);
	}
}

static void a_name_that_is_defined_twice_counts_only_if_both_agree(void **state)
{
	CLEANUP(config_clear) Config config = {};

	add_text(&config, "one", "{\"mappings\": [" DB "]}");
	add_text(&config, "two", "{\"mappings\": [" DB "]}");
	const Entry *entry = index_get(&config.mappings, "db");
	assert_false(entry->disputed);
	add_text(&config, "three", "{\"mappings\": [{\"server\": \"b\", \"remote\": \"db\"}]}");
	assert_true(entry->disputed);
	assert_string_equal(config.faults[1].file, "three");
	assert_refused(-1, config.faults[1].error, ERROR_INVALID, "also defined in one");
}

static unsigned changes_for(const Mapping *mapping, const char *settings)
{
	CLEANUP(config_clear) Config config = {};
	CLEANUP(changes_clear) Changes changes = {};
	AUTO_FREE char *text =
		text_format("{'mappings': [{'server': 'server', 'remote': 'd0', %s}]}", settings);

	add_text(&config, "f", text);
	mapping_changes(mapping, &config_find(&config, &mapping->object)->mapping, &changes);
	return changes.set;
}

static void only_what_differs_is_changed_and_a_dump_differs_in_nothing(void **state)
{
	CLEANUP(world_free_pointer) World *world = world_new(1);
	CLEANUP(config_clear) Config config = {};
	CLEANUP(changes_clear) Changes changes = {};
	const Mapping *mapping = world_map(world, 0, "'policy': 'round-robin'", &(Error){});

	world_settle(world);
	assert_int_equal(changes_for(mapping, "'access': 'rw'"), 0);
	assert_int_equal(changes_for(mapping, "'policy': 'min-latency'"), CHANGE_SETTINGS);
	assert_int_equal(changes_for(mapping, "'paths': ['10.0.0.2']"), CHANGE_PATHS);
	assert_int_equal(changes_for(mapping, "'access': 'ro'"), CHANGE_REMOVE | CHANGE_CREATE);

	AUTO_JSON json_object *dump = dump_host(&world->host);
	add_text(&config, "dump", json_object_to_json_string(dump));
	mapping_changes(mapping, &config_find(&config, &mapping->object)->mapping, &changes);
	assert_int_equal(changes.set, 0);
}

RUN_TESTS(TEST(files_as_editors_save_them_read_like_clean_ones), TEST(a_fault_names_its_line_and_cause),
	  TEST(no_cut_off_file_passes_for_a_whole_one),
	  TEST(a_name_that_is_defined_twice_counts_only_if_both_agree),
	  TEST(only_what_differs_is_changed_and_a_dump_differs_in_nothing))
