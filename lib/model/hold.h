/*
 * The hold: a device-mapper device on top of a mapping's disk, in which I/O waits through an outage. And
 * what decides whether I/O may go on afterwards.
 */
#pragma once

#include "model/observation.h"

constexpr Usec DEFAULT_HOLD = 10 * MINUTE;
#define HOLD_UUID_PREFIX                                                                                     \
	"RNBD-HOLD-" /* Then the disk's sequence number. A partition has "partN-" before it. */
constexpr int HOLD_UUID_SIZE = 48;

/* As the kernel has it. */
typedef struct Hold {
	char uuid[HOLD_UUID_SIZE]; /* Empty if the mapping has no hold. */
	char name[DISK_NAME_SIZE]; /* Empty while there is no such device. */
	bool sound;                /* Its table is the one that can hold. */
	bool open;                 /* I/O goes down to the disk. An error closes it. */
	bool queueing;             /* While it is closed, I/O waits rather than fails. */
	uint64_t size;
} Hold;

/* What was last known to be true of the disk. */
typedef struct Witness {
	uint64_t written; /* Sectors. All these are on stable storage. */
	uint64_t life;    /* The server's rnbdd tells another once its cache may have been lost. */

	/* From a bare server. */
	uint64_t size;
	uint64_t signature; /* A hash of the file system's or partition table's UUID; 0 if it has none. */
	uint64_t content;   /* A hash of its start; 0 if that could not be read. */
} Witness;

typedef enum Trust {
	TRUST_FULL,
	TRUST_DOUBTED,  /* The server lost the disk, and may reopen another. */
	TRUST_RESTORED, /* It is the same; the hold has yet to be opened. */
	TRUST_LOST,     /* I/O fails until the user says otherwise. */
} Trust;

typedef struct Recovery {
	Trust trust;
	Usec since;
	bool expired;
	bool cut_off;       /* The driver has closed the disk since it was last trusted. */
	bool doubted_again; /* During the step that checks it. */
	Error cause;        /* Of the loss, or of the wait. */
	Backoff backoff;
	Witness witness;
} Recovery;

/* Samples of a disk's counters, which tell when to flush it and renew its witness. */
typedef struct Writing {
	uint64_t sectors, flushes;
	Usec changed_at, settled_at;
	bool unsettled, due;
} Writing;
