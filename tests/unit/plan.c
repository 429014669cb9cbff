#include "model/record.h"
#include "plan/bind.h"
#include "plan/progress.h"
#include "unit.h"
#include "world.h"

static Mapping *map_and_settle(World *world, size_t disk, const char *settings)
{
	Error error;
	Mapping *mapping = world_map(world, disk, settings, &error);

	assert_non_null(mapping);
	world_settle(world);
	return mapping;
}

static void pass_time(World *world, Usec duration)
{
	world->now += duration;
	session_advance(world_session(world), world->now);
	world_settle(world);
}

static void a_dead_path_is_skipped_and_added_later(void **state)
{
	AUTO_WORLD World *world = world_new(1);

	world->cable_out[1] = true;
	Mapping *mapping = map_and_settle(world, 0, "");
	assert_int_equal(mapping_state(mapping), STATE_DEGRADED);

	world->cable_out[1] = false;
	pass_time(world, MINUTE);
	assert_int_equal(mapping_state(mapping), STATE_READY);
}

static void a_polled_session_never_gets_a_path(void **state)
{
	AUTO_WORLD World *world = world_new(1);

	world->cable_out[1] = true;
	map_and_settle(world, 0, "'poll_queues': 1");
	world->cable_out[1] = false;
	pass_time(world, MINUTE);
	assert_int_equal(world->steps[STEP_ADD_PATH], 0);
}

static void a_lone_path_reconnects_only_after_the_server_answered(void **state)
{
	AUTO_WORLD World *world = world_new(1);
	Path *path = TAILQ_FIRST(&map_and_settle(world, 0, "")->session->paths);
	Step step;

	path_set_goal(path, PATH_DOWN);
	pass_time(world, MINUTE);
	assert_false(path->connected);

	path_set_goal(path, PATH_UP);
	assert_int_equal(plan_next(&path->object, world->now, &step), PLAN_NOTHING);
	world_settle(world);
	assert_int_equal(world->steps[STEP_CHECK], 1);
	assert_true(path->connected);
}

static void a_disk_replaced_behind_our_back_does_not_get_the_name(void **state)
{
	AUTO_WORLD World *world = world_new(1);
	Mapping *mapping = map_and_settle(world, 0, "");

	world->disks[0].disk.sequence++;
	world_observe(world);
	assert_int_equal(mapping_state(mapping), STATE_UNMAPPED);
	assert_false(host_find_mapping(&world->host, "rnbd0", nullptr)->managed);
}

static void a_map_withdrawn_in_the_driver_is_undone(void **state)
{
	AUTO_WORLD World *world = world_new(1);
	Mapping *mapping = world_map(world, 0, "", &(Error){});
	Outcome outcome = { .answered = true };
	Step step = { .kind = STEP_ATTACH };

	step_begin(&mapping->object, &step, world->now);
	mapping_withdraw(mapping);
	assert_null(host_find_mapping(&world->host, "d0", nullptr));

	world->disks[0] = (DiskReport){ { "rnbd0", 1 }, .session = WORLD_SESSION, .remote = "d0" };
	world->path_present[0] = world->path_connected[0] = true;
	world_observe(world);
	step_end(&mapping->object, &step, &outcome, world->now);
	world_settle(world);
	assert_int_equal(world->disks[0].disk.sequence, 0);
}

static void a_shared_session_refuses_other_settings(void **state)
{
	AUTO_WORLD World *world = world_new(1);
	Error error;

	map_and_settle(world, 0, "'policy': 'round-robin'");
	assert_null(world_map(world, 1, "'policy': 'min-latency'", &error));
	assert_refused(-1, &error, ERROR_CONFLICT, "policy round-robin, not min-latency");
	assert_null(world_map(world, 1, "'port': 7", &error));
	assert_refused(-1, &error, ERROR_CONFLICT, "port 1234, not 7");
	assert_null(world_map(world, 1, "'poll_queues': 1", &error));
	assert_refused(-1, &error, ERROR_CONFLICT, "session of its own");
}

static void records_bring_back_names_and_wishes(void **state)
{
	AUTO_WORLD World *world = world_new(1);
	Mapping *mapping = map_and_settle(world, 0, "'name': 'db', 'access': 'ro', 'policy': 'round-robin'");
	Error error;

	path_set_goal(TAILQ_FIRST(&mapping->session->paths), PATH_DOWN);
	world_settle(world);
	AUTO_JSON json_object *session_record = record_from_object(&mapping->session->object);
	AUTO_JSON json_object *mapping_record = record_from_object(&mapping->object);

	host_clear(&world->host);
	assert_non_null(record_restore(&world->host, OBJECT_SESSION, session_record, &error));
	assert_non_null(record_restore(&world->host, OBJECT_MAPPING, mapping_record, &error));
	memset(world->steps, 0, sizeof(world->steps));
	world_observe(world);
	world_observe(world);
	world_settle(world);
	for (StepKind kind = 0; kind < STEP_KIND_COUNT; kind++)
		assert_true(kind == STEP_PULSE || world->steps[kind] == 0);
	assert_int_equal(mapping_state(host_find_mapping(&world->host, "db", nullptr)), STATE_DEGRADED);
	assert_null(record_restore(&world->host, OBJECT_MAPPING, nullptr, &error));
}

static void set_cables(World *world, bool out)
{
	for (size_t i = 0; i < WORLD_PATHS; i++)
		world->cable_out[i] = out;
	pass_time(world, 5 * SEC);
	pass_time(world, SEC);
}

static void an_outage_is_held_behind_a_closed_gate_until_the_disk_is_confirmed(void **state)
{
	for (uint64_t seed = 0; seed < 200; seed++) {
		AUTO_WORLD World *world = world_new(seed);
		const Mapping *mapping = map_and_settle(world, 0, "");

		map_and_settle(world, 1, "");
		world->verdict = seed % 2 ? ERROR_UNSAFE : ERROR_NONE;
		set_cables(world, true);
		assert_int_equal(mapping_state(mapping), STATE_HOLDING);
		assert_true(world->holds[0].queueing);

		set_cables(world, false);
		assert_false(world->leaked);
		assert_int_equal(mapping_state(mapping), world->verdict ? STATE_FAILED : STATE_READY);
		assert_int_equal(world->holds[0].open, !world->verdict);
		assert_int_equal(world->holds[0].queueing, !world->verdict);
	}
}

static void a_hold_runs_out_and_the_mapping_still_returns(void **state)
{
	AUTO_WORLD World *world = world_new(1);
	const Mapping *mapping = map_and_settle(world, 0, "");

	set_cables(world, true);
	pass_time(world, DEFAULT_HOLD);
	assert_int_equal(mapping_state(mapping), STATE_FAILED);
	assert_false(world->holds[0].queueing);
	set_cables(world, false);
	assert_int_equal(mapping_state(mapping), STATE_READY);
	assert_true(world->holds[0].queueing);
}

static void paths_that_were_down_for_long_are_added_anew(void **state)
{
	AUTO_WORLD World *world = world_new(1);
	const Mapping *mapping = map_and_settle(world, 0, "");

	world->goodbye_time = 30 * SEC;
	set_cables(world, true);
	set_cables(world, false);
	assert_int_equal(mapping_state(mapping), STATE_READY);
	assert_int_equal(world->steps[STEP_ADD_PATH], WORLD_PATHS);
	assert_int_equal(world->steps[STEP_RECONNECT_PATH], 0);
	assert_false(world->leaked);
}

static void without_a_hold_the_last_path_is_left_to_the_driver(void **state)
{
	AUTO_WORLD World *world = world_new(1);
	const Mapping *mapping = map_and_settle(world, 0, "'hold': 0");

	set_cables(world, true);
	assert_true(mapping->disk.open);
}

static void change_a_wish(World *world, bool wanted[static WORLD_DISKS])
{
	size_t disk = random_below(&world->seed, WORLD_DISKS);
	AUTO_FREE char *name = text_format("d%zu", disk);
	Mapping *mapping = index_get(&world->host.mappings, name);

	if (!mapping) {
		wanted[disk] = world_map(world, disk, "'policy': 'round-robin'", &(Error){});
	} else if (mapping->disk.sequence && !mapping->object.busy) {
		mapping_set_goal(mapping, MAPPING_DETACHED);
		wanted[disk] = false;
	}
}

static void any_wishes_in_any_order_come_true_and_then_nothing_is_planned(void **state)
{
	for (uint64_t seed = 0; seed < 300; seed++) {
		AUTO_WORLD World *world = world_new(seed);
		bool wanted[WORLD_DISKS] = {};

		world->cable_out[seed % WORLD_PATHS] = seed % 2;
		for (uint64_t changes = 1 + seed % 150; changes > 0; changes--) {
			change_a_wish(world, wanted);
			while (random_below(&world->seed, 3) < seed % 3 && world_advance(world))
				continue;
		}
		world_settle(world);
		world->cable_out[seed % WORLD_PATHS] = false;
		pass_time(world, MINUTE);

		for (size_t i = 0; i < WORLD_DISKS; i++)
			assert_int_equal(world->disks[i].disk.sequence != 0, wanted[i]);
		INDEX_FOREACH(Mapping, mapping, &world->host.mappings) {
			assert_int_equal(mapping_state(mapping), STATE_READY);
			assert_int_equal(world->policy, POLICY_ROUND_ROBIN);
		}
		world->now += MSEC;
		assert_false(world_advance(world));
	}
}

RUN_TESTS(TEST(a_dead_path_is_skipped_and_added_later), TEST(a_polled_session_never_gets_a_path),
	  TEST(a_lone_path_reconnects_only_after_the_server_answered),
	  TEST(a_disk_replaced_behind_our_back_does_not_get_the_name),
	  TEST(a_map_withdrawn_in_the_driver_is_undone), TEST(a_shared_session_refuses_other_settings),
	  TEST(records_bring_back_names_and_wishes),
	  TEST(an_outage_is_held_behind_a_closed_gate_until_the_disk_is_confirmed),
	  TEST(a_hold_runs_out_and_the_mapping_still_returns),
	  TEST(paths_that_were_down_for_long_are_added_anew),
	  TEST(without_a_hold_the_last_path_is_left_to_the_driver),
	  TEST(any_wishes_in_any_order_come_true_and_then_nothing_is_planned))
