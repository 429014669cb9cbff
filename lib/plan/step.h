/* One piece of work that may block, and what came of it. Neither holds a pointer: both cross to a worker. */
#pragma once

#include "base/clock.h"
#include "channel/message.h"
#include "export/gate.h"
#include "model/hold.h"
#include "model/keeping.h"

typedef enum StepKind {
	STEP_LOOK_UP, /* A server, or paths as typed, to address pairs. */

	STEP_ATTACH,
	STEP_DETACH,
	STEP_RESIZE,
	STEP_REMAP,    /* After an outage: make sure of the disk, and have it reopened. */
	STEP_DESCRIBE, /* Ask the server's rnbdd about the export. */
	STEP_TUNE,

	STEP_BUILD_HOLD, /* With its partitions. */
	STEP_SET_HOLD,   /* Open or close it. */
	STEP_SIFT,       /* An error closed it: was that the disk's own? */
	STEP_SETTLE,     /* Flush, and renew the witness. */

	STEP_PROBE, /* Which paths of a new session answer. */
	STEP_CHECK, /* Whether the server still knows the session. */
	STEP_CONFIGURE,
	STEP_RESET_STATS,
	STEP_HEAR_NEWS,
	STEP_LIST_OFFERS,

	STEP_PULSE, /* Whether a path answers. */
	STEP_ADD_PATH,
	STEP_REMOVE_PATH,
	STEP_RECONNECT_PATH,
	STEP_DISCONNECT_PATH,

	STEP_IDENTIFY, /* A source, and ready this host to serve it. */
	STEP_OPEN_GATE,
	STEP_CLOSE_GATE,
	STEP_RESOLVE, /* A client's name. */
	STEP_LIST_ENDPOINTS,
	STEP_STOP_SERVING,

	STEP_SAVE,
	STEP_ERRAND,

	STEP_KIND_COUNT,
} StepKind;

typedef struct HoldOrder {
	char uuid[HOLD_UUID_SIZE]; /* Empty for none. */
	char name[MAPPING_NAME_MAX + 1];
	bool open, queueing;
	bool mounted;
	bool reopened; /* By the driver itself, after an outage. */
} HoldOrder;

typedef struct PulseOrder {
	unsigned attempts;
	Usec pause;
	bool check_carrier;
	bool down; /* If it answers, have the server drop its half. */
} PulseOrder;

typedef struct SaveOrder {
	char path[KEPT_PATH_SIZE];
	char draft[KEPT_PATH_SIZE]; /* Has the content. Empty to remove the file. */
	KeptFile file;
} SaveOrder;

typedef enum ErrandKind {
	ERRAND_LIST,
	ERRAND_CHECK,
	ERRAND_PING,
	ERRAND_SET_UP,
	ERRAND_TUNE,
} ErrandKind;

typedef struct ErrandOrder {
	ErrandKind kind;
	char file[96]; /* Has the request, and then the result: neither has a fixed size. */
} ErrandOrder;

typedef struct Step {
	StepKind kind;
	pid_t daemon; /* That asks for it. */
	TransportId transport;
	Role role;
	bool force;
	Usec expires;     /* If not 0: after this, cutting the path could hit its successor. */
	bool only_asking; /* A look-up that needs no driver. */

	char server[HOST_TEXT_MAX + 1];
	char paths_text[PATHS_TEXT_MAX + 1]; /* Joined by spaces; empty to look up the server itself. */

	char session[SESSION_NAME_MAX + 1];
	int port; /* 0 if unknown. */
	SessionSettings settings;
	PairList pairs; /* To probe or attach over; or, when a path is cut, those that would remain. */

	AddressPair pair;
	char path_name[2 * ADDRESS_TEXT_SIZE];

	char remote[REMOTE_MAX + 1];
	Access access;
	int poll_queues;
	Disk disk;
	uint64_t new_size;
	Usec waited; /* For the disk to be let go, in earlier steps. */
	HoldOrder hold;
	Witness witness;
	PulseOrder pulse;

	bool has_channel;
	Secret pass;
	uint64_t generation;

	GateOrder gate;
	SaveOrder save;
	ErrandOrder errand;
} Step;

/* How far a probe got. A later value is the more telling one. */
typedef enum Reach {
	REACH_NO_ROUTE,
	REACH_NO_RDMA,
	REACH_SILENT,
	REACH_NOT_LISTENING,
	REACH_LISTENING,
} Reach;

/* How to reach a server, and what its rnbdd said, if it has one. */
typedef struct Contact {
	PairList pairs;
	bool has_channel;
	int port;
	char session[SESSION_NAME_MAX + 1]; /* Empty, as are the rest, if the server does not know us. */
	Secret pass;
	uint64_t generation;
} Contact;

typedef struct Outcome {
	Error error;
	bool transient;     /* The same step is likely to work soon. */
	bool answered;      /* The server replied, if only to refuse. */
	bool heard;         /* The server's rnbdd replied. */
	Secret server;      /* What it calls itself, until its links change. */
	bool final;         /* No retry can help. */
	bool session_known; /* The server's rnbdd says that its driver has the session. */
	Usec waited;
	Witness witness;

	/* By the kind of step. */
	union {
		Contact contact;
		struct {
			PairList pairs; /* As probed, with their sources. */
			Reach reach[PATHS_MAX];
		};
		struct {
			uint64_t size, generation;
			char list[MESSAGE_LIST_SIZE];
		};
		GateReport gate;
		AddressList addresses;
		EndpointList endpoints;
	};
} Outcome;

/* Why a path cannot be used, with the remedy. */
int reach_error(Reach reach, const AddressPair *pair, int port, Error *error);
