/* All that is wanted and observed on this host, and the queue of what changed. */
#pragma once

#include <limits.h>
#include <sys/queue.h>

#include "base/clock.h"
#include "base/index.h"
#include "model/keeping.h"
#include "model/spec.h"

typedef struct Host Host;
typedef struct Mapping Mapping;
typedef struct Session Session;
typedef struct Path Path;

typedef enum ObjectKind {
	OBJECT_MAPPING,
	OBJECT_SESSION,
	OBJECT_PATH,
	OBJECT_EXPORT,
	OBJECT_NAMESPACE,
	OBJECT_JOB,
	OBJECT_KIND_COUNT,
	/* Parts of a session and of a path, which run steps beside them. Never published. */
	OBJECT_WATCH = OBJECT_KIND_COUNT,
	OBJECT_PULSE,
	OBJECT_LINK, /* Only an entry in a file. */
} ObjectKind;

/* The first member of everything that is reconciled and published. */
struct Object {
	ObjectKind kind;
	uint64_t id;
	Host *host;
	bool busy;            /* A step is running for it. */
	bool unsaved;         /* What is wanted of it differs from its record. */
	bool recorded;        /* It has a record. */
	uint64_t record_hash; /* Of that, if this daemon wrote it. */
	struct Item *item;    /* The part of a job that is changing it. */
	struct Publication *publication;
	Keeping keeping;
	bool changed;
	struct Lane *lane; /* Where it waits for others' steps to end. */
	TAILQ_ENTRY(Object) queued_link;
	TAILQ_ENTRY(Object) changed_link;
	TAILQ_ENTRY(Object) all_link;
};

constexpr int LANE_STEPS_MAX = 32;

/* Steps of one sort, of which only so many run at once. A stuck one holds up no other sort. */
typedef struct Lane {
	unsigned running;
	TAILQ_HEAD(, Object) waiting;
} Lane;

enum {
	LANE_GATES,
	LANE_NAMES,
	LANE_SAVES,
	LANE_COUNT,
};

struct Host {
	Index mappings;             /* By name. */
	Index disks;                /* Mappings by kernel device name. */
	Index holds;                /* Mappings by their hold's UUID. */
	Index hold_devices;         /* And by its kernel name. */
	Index sessions[ROLE_COUNT]; /* By name. */
	TAILQ_HEAD(, Object) changed;
	TAILQ_HEAD(ObjectList, Object) all;
	uint64_t last_id;

	Index exports;    /* By name. */
	Index sources;    /* Exports by their source_key. */
	Index namespaces; /* By client. */
	Index gates;      /* Grants by their gate's kernel name. */
	unsigned gates_made;
	Lane lanes[LANE_COUNT];
	uint64_t generation;          /* Rises with each change that clients should hear of. */
	uint64_t sweeping_generation; /* Of the last that may concern any export. */
	Usec fenced_at;

	uint64_t life; /* Changes with each boot that no clean shutdown came before. */

	bool stopping; /* The host has begun to shut down, so I/O is not held for long. */
	bool leaving;  /* It is nearly down, and serves nothing any more. */
};

void host_init(Host *host);
void host_clear(Host *host); /* Frees all but jobs. */

/* Takes the next object off the queue of changes; nullptr when all is settled. */
Object *host_next_changed(Host *host);

/* DEVICE is a name, /dev/rnbd/NAME, rnbdN or /dev/rnbdN. */
Mapping *host_find_mapping(const Host *host, const char *device, Error *error);
/* With ROLE_UNSET, a client session comes first. */
Session *host_find_session(const Host *host, Role role, const char *name, Error *error);

void object_init(Object *object, ObjectKind kind, Host *host);
void object_clear(Object *object);
void object_touch(Object *object); /* Something about it changed. */
void object_amend(Object *object); /* What is wanted of it changed. */

const char *object_name(const Object *object); /* Of a mapping or an export. */

/* If the lane is full, the object is looked at again when it is not. */
bool lane_enter(Lane *lane, Object *object);
