/* A host with a simulated driver and server, to run the planner through states that a lab rarely reaches. */
#pragma once

#include "plan/plan.h"

constexpr int WORLD_PATHS = 3;
constexpr int WORLD_DISKS = 48;
#define WORLD_SESSION "client@server"

typedef struct Pending {
	Object *object;
	Step step;
} Pending;

typedef struct World {
	Host host;
	Usec now;
	uint64_t seed;

	bool cable_out[WORLD_PATHS];
	Usec goodbye_time; /* That cutting a path takes. */
	bool path_present[WORLD_PATHS], path_connected[WORLD_PATHS];
	Policy policy;
	DiskReport disks[WORLD_DISKS]; /* By remote: "d0" and so on. Sequence 0 while not attached. */
	uint64_t last_sequence;

	Pending pending[WORLD_DISKS + 2 * WORLD_PATHS + 1];
	Hold holds[WORLD_DISKS];
	bool leaked;       /* A path came up while a hold in doubt was open. */
	ErrorCode verdict; /* Of each check after an outage. */
	size_t pending_count;
	unsigned steps[STEP_KIND_COUNT]; /* How many of each were run. */
} World;

World *world_new(uint64_t seed);
void world_free(World *world);
DEFINE_CLEANUP(World *, world_free)
#define AUTO_WORLD CLEANUP(world_free_pointer)

AddressPair world_pair(size_t index);
Session *world_session(const World *world);

/* SETTINGS are JSON members besides server and remote. nullptr, with ERROR set, if it cannot be bound. */
Mapping *world_map(World *world, size_t disk, const char *settings, Error *error);
void world_observe(World *world);

/* Starts what the planner asks for, and ends one running step, chosen by chance. False if there is none. */
bool world_advance(World *world);
void world_settle(World *world);
