#include "world.h"

#include <stdio.h>

#include "plan/bind.h"
#include "plan/progress.h"
#include "unit.h"

World *world_new(uint64_t seed)
{
	World *world = NEW(World);

	host_init(&world->host);
	world->now = clock_now() + MINUTE;
	world->seed = seed;
	return world;
}

void world_free(World *world)
{
	host_clear(&world->host);
	free(world);
}

AddressPair world_pair(size_t index)
{
	return (AddressPair){ { ADDRESS_IPV4, 0, { 10, 0, index, 1 } },
			      { ADDRESS_IPV4, 0, { 10, 0, index, 2 } } };
}

static size_t cable_of(const AddressPair *pair)
{
	return pair->destination.bytes[2];
}

Session *world_session(const World *world)
{
	return index_get(&world->host.sessions[ROLE_CLIENT], WORLD_SESSION);
}

Mapping *world_map(World *world, size_t disk, const char *settings, Error *error)
{
	AUTO_FREE char *text = text_format(
		"{'server': 'server', 'remote': 'd%zu', 'session': '" WORLD_SESSION "', %s}", disk, settings);
	AUTO_JSON json_object *json = json_tokener_parse(text);
	Contact found = { .pairs.count = WORLD_PATHS };
	MappingSpec spec;

	for (size_t i = 0; i < WORLD_PATHS; i++)
		found.pairs.items[i] = world_pair(i);
	assert_int_equal(spec_from_json(json, &spec, error), 0);

	Mapping *mapping = mapping_new(&world->host, &spec);
	if (mapping_bind(mapping, "client", &found, error) == BINDING_DONE)
		return mapping;
	mapping_free(mapping);
	return nullptr;
}

static bool session_exists(const World *world)
{
	for (size_t i = 0; i < WORLD_DISKS; i++)
		if (world->disks[i].disk.sequence)
			return true;
	return false;
}

void world_observe(World *world)
{
	AUTO_FREE SessionReport *report = NEW(SessionReport);

	for (size_t i = 0; i < WORLD_DISKS; i++) {
		Mapping *mapping = index_get(&world->host.disks, world->disks[i].disk.name);

		if (world->disks[i].disk.sequence)
			host_observe_disk(&world->host, &world->disks[i]);
		else if (mapping)
			mapping_lose_disk(mapping);
		if (mapping && *mapping->hold.uuid)
			mapping_set_hold(mapping, world->holds[i].sound ? &world->holds[i] : nullptr);
	}
	report->settings = (SessionSettings){ world->policy, -1 };
	for (size_t i = 0; i < WORLD_PATHS; i++)
		if (world->path_present[i])
			report->paths[report->path_count++] =
				(PathReport){ world_pair(i), .connected = world->path_connected[i] };
	if (world_session(world))
		session_observe(world_session(world), session_exists(world) ? report : nullptr);
}

static void attach(World *world, const Step *step, DiskReport *disk, Outcome *outcome)
{
	assert_int_equal(disk->disk.sequence, 0);
	if (!session_exists(world)) {
		world->policy = POLICY_MIN_INFLIGHT;
		memset(world->path_present, 0, sizeof(world->path_present));
		for (size_t i = 0; i < step->pairs.count; i++) {
			size_t cable = cable_of(&step->pairs.items[i]);

			/* The driver would fail the whole session, after 30 s. */
			assert_false(world->cable_out[cable]);
			world->path_present[cable] = world->path_connected[cable] = true;
		}
	}
	*disk = (DiskReport){ .session = WORLD_SESSION,

			      .poll_queues = step->poll_queues };
	disk->disk = (Disk){ .sequence = ++world->last_sequence,
			     .size = 4096,
			     .block_size = 512,
			     .access = step->access == ACCESS_DEFAULT ? ACCESS_RW : step->access,
			     .open = true };
	snprintf(disk->disk.name, sizeof(disk->disk.name), "rnbd%s", step->remote + 1);
	TEXT_COPY(disk->remote, step->remote);
	outcome->answered = true;
}

static void connect_path(World *world, const Step *step, Outcome *outcome)
{
	size_t cable = cable_of(&step->pair);

	if (world->cable_out[cable])
		reach_error(REACH_SILENT, &step->pair, step->port, &outcome->error);
	else if (session_exists(world))
		world->path_present[cable] = world->path_connected[cable] = true;

	/* The driver reopens the disks, whatever they are now. */
	for (size_t i = 0; i < WORLD_DISKS && world->path_connected[cable]; i++)
		if (world->disks[i].disk.sequence && !TAKE(world->disks[i].disk.open, true))
			world->leaked |= world->holds[i].open;
}

static void disconnect_path(World *world, const Step *step)
{
	bool any = false;

	world->path_connected[cable_of(&step->pair)] = false;
	for (size_t i = 0; i < WORLD_PATHS; i++)
		any |= world->path_connected[i];
	for (size_t i = 0; i < WORLD_DISKS; i++)
		world->disks[i].disk.open &= any;
}

static void run_hold_step(World *world, const Step *step, Hold *hold, Outcome *outcome)
{
	if (step->kind == STEP_REMAP && world->verdict && !step->force) {
		outcome->final = true;
		error_set(&outcome->error, world->verdict, "it is another disk");
	}
	outcome->witness.size = step->disk.size;
	if (step->kind != STEP_REMAP)
		*hold = (Hold){ "", "dm-0", true, step->hold.open, step->hold.queueing, step->disk.size };
}

static void run_step(World *world, const Step *step, Outcome *outcome)
{
	DiskReport *disk = &world->disks[*step->remote ? strtoul(step->remote + 1, nullptr, 10) : 0];

	world->steps[step->kind]++;
	switch (step->kind) {
	case STEP_PROBE:
		outcome->pairs = step->pairs;
		for (size_t i = 0; i < step->pairs.count; i++)
			outcome->reach[i] = world->cable_out[cable_of(&step->pairs.items[i])]
						    ? REACH_SILENT
						    : REACH_LISTENING;
		break;
	case STEP_ATTACH:
		attach(world, step, disk, outcome);
		break;
	case STEP_DETACH:
		disk->disk.sequence = 0;
		world->holds[disk - world->disks] = (Hold){};
		break;
	case STEP_BUILD_HOLD:
	case STEP_SET_HOLD:
	case STEP_REMAP:
		run_hold_step(world, step, &world->holds[disk - world->disks], outcome);
		break;
	case STEP_PULSE:
		reach_error(world->cable_out[cable_of(&step->pair)] ? REACH_SILENT : REACH_LISTENING,
			    &step->pair, 0, &outcome->error);
		break;
	case STEP_CONFIGURE:
		world->policy = step->settings.policy;
		break;
	case STEP_ADD_PATH:
	case STEP_RECONNECT_PATH:
		connect_path(world, step, outcome);
		break;
	case STEP_DISCONNECT_PATH:
		world->now += world->goodbye_time;
		if (step->force || step->pairs.count == 0 ||
		    !world->cable_out[cable_of(&step->pairs.items[0])])
			disconnect_path(world, step);
		else
			error_set(&outcome->error, ERROR_UNSAFE, "it is the last path that works");
		break;
	case STEP_REMOVE_PATH:
		disconnect_path(world, step);
		world->path_present[cable_of(&step->pair)] = false;
		break;
	default:
		assert_int_equal(step->kind, STEP_CHECK);
	}
}

static void start_planned(World *world, Object *object)
{
	Step step;
	Plan plan = plan_next(object, world->now, &step);

	if (object->kind == OBJECT_MAPPING) {
		Mapping *mapping = (Mapping *)object;

		mapping_enqueue(mapping, plan == PLAN_WAIT ? &mapping->session->waiting : nullptr);
	}
	if (plan == PLAN_STEP) {
		step_begin(object, &step, world->now);
		world->pending[world->pending_count++] = (Pending){ object, step };
	}
}

bool world_advance(World *world)
{
	Outcome outcome = {};
	Object *object;

	/* Twice: a session acts on the queue that its mappings have just joined. */
	for (int pass = 0; pass < 2; pass++)
		TAILQ_FOREACH(object, &world->host.all, all_link) {
			start_planned(world, object);
			if (object->kind == OBJECT_PATH)
				start_planned(world, &((Path *)object)->pulse.object);
		}
	if (world->pending_count == 0)
		return false;
	assert_true(world_session(world)->running <= SESSION_STEPS_MAX);

	Pending *slot = &world->pending[random_below(&world->seed, world->pending_count)], ending = *slot;
	*slot = world->pending[--world->pending_count];
	run_step(world, &ending.step, &outcome);
	world_observe(world);
	step_end(ending.object, &ending.step, &outcome, world->now);

	INDEX_FOREACH_REVERSE(Mapping, mapping, &world->host.mappings)
		if (mapping_is_gone(mapping))
			mapping_free(mapping);
	return true;
}

void world_settle(World *world)
{
	for (unsigned steps = 0; world_advance(world); steps++)
		assert_true(steps < 1000);
}
