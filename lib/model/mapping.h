/* A remote disk attached to this host: what is wanted of it, and what the kernel has. */
#pragma once

#include "base/clock.h"
#include "model/hold.h"
#include "model/observation.h"

typedef enum MappingGoal {
	MAPPING_ATTACHED,
	MAPPING_DETACHED,
} MappingGoal;

typedef enum MappingState {
	STATE_CONNECTING,
	STATE_READY,
	STATE_DEGRADED,
	STATE_HOLDING,
	STATE_FAILED,
	STATE_UNMAPPED,
} MappingState;

extern const char *const state_names[];

typedef TAILQ_HEAD(MappingQueue, Mapping) MappingQueue;

/* How far /dev/rnbd/NAME has come. */
typedef struct Link {
	bool made;
	bool announced;          /* udev was asked to look at the disk. */
	bool known_to_udev;      /* udev will remove the link when the disk goes. */
	unsigned awaited_events; /* What udev has yet to handle. */
} Link;

struct Mapping {
	Object object;

	/* Wanted. */
	MappingSpec spec;
	MappingGoal goal;
	bool managed; /* False for a disk that was mapped by other means. */

	bool adopted;          /* It was unmanaged until a request matched it. */
	bool named;            /* False once it only waits to be cleaned up; the name is free then. */
	bool force;            /* Detach it even if it is in use. */
	bool remap, remapping; /* A user asks for it; and the running step is for that. */
	bool inherited;        /* Withdrawn under an earlier daemon, whose worker may yet attach it. */
	uint64_t new_size;     /* 0 unless a resize is wanted. */
	bool refresh;          /* Ask the server's rnbdd about it. */

	/* Observed. */
	Session *session;  /* nullptr until the server has been looked up. */
	uint64_t sequence; /* Of the one disk that it has or had. */
	Disk disk;
	uint64_t export_size; /* As the server last told; 0 if it never did. */
	Hold hold;
	bool hold_due;           /* It has to be made, or its partitions read again. */
	uint64_t tuned_sequence; /* Of the disk that was last tuned. */
	Recovery recovery;
	Writing writing;
	TextList mountpoints;
	Link link;
	Error failure;   /* Of the last request. */
	Backoff backoff; /* One that has an origin is tried again for as long as it takes. */
	MappingState logged_state;
	Usec waited; /* For its users to let go, during an unmap. */

	MappingQueue *queue; /* Where it waits for its turn. */
	TAILQ_ENTRY(Mapping) queue_link;
};

/* Takes over SPEC. */
Mapping *mapping_new(Host *host, MappingSpec *spec);
Mapping *mapping_new_unmanaged(Session *session, const char *disk_name, const char *remote, Access access);
void mapping_free(Mapping *mapping);

void mapping_join(Mapping *mapping, Session *session);
void mapping_leave(Mapping *mapping);                        /* Its session. It has no disk, and no step. */
void mapping_enqueue(Mapping *mapping, MappingQueue *queue); /* nullptr takes it off its queue. */
void mapping_set_disk(Mapping *mapping, const Disk *disk);
void mapping_expect_hold(Mapping *mapping);                /* If it is to have one. */
void mapping_set_hold(Mapping *mapping, const Hold *hold); /* nullptr if there is no such device. */
void mapping_set_goal(Mapping *mapping, MappingGoal goal);
void mapping_release_name(Mapping *mapping); /* One that has an origin keeps it. */
/* Has one that has no session tried at once. Swaps its spec with SPEC, unless that is nullptr. */
void mapping_retry(Mapping *mapping, MappingSpec *spec);

/* Takes back a request to map: frees the name at once, and leaves the kernel as it was before. */
void mapping_withdraw(Mapping *mapping);
void mapping_fail(Mapping *mapping, const Error *error);
/* Leaves its disk behind as an unmanaged mapping. */
void mapping_disown(Mapping *mapping);

/* udev has caught up: nothing that it does later can take the link away, or bring it back. */
bool link_is_settled(const Link *link);

bool mapping_is_gone(const Mapping *mapping);   /* Nothing is left of it, or will be. */
bool mapping_is_parked(const Mapping *mapping); /* It is gone, but for its definition. */
/* It is a member, or is defined to be one once it is mapped. */
bool mapping_belongs_in(const Mapping *mapping, const Session *session);
MappingState mapping_state(const Mapping *mapping);
Access mapping_access(const Mapping *mapping);
char *mapping_reason(const Mapping *mapping); /* nullptr when it is ready. */
char *mapping_device(const Mapping *mapping); /* nullptr while there is none. */

int mapping_check_resize(const Mapping *mapping, uint64_t size, bool force, Error *error);

Usec mapping_hold_time(const Mapping *mapping);
const char *mapping_top(const Mapping *mapping); /* The kernel's name for what users open; nullptr if none. */
bool mapping_is_idle(const Mapping *mapping);    /* No step runs, and its hold has the disk's size. */
/* UUID is that of a hold, or of one of its partitions. */
Mapping *host_find_hold(const Host *host, const char *uuid);

void mapping_doubt(Mapping *mapping, Usec now);
void mapping_set_trust(Mapping *mapping, Trust trust, const Error *cause); /* CAUSE may be nullptr. */
