/* All that differs between protocols. Each fills one table, from a folder of its own. */
#pragma once

#include "config/server.h"
#include "plan/step.h"

typedef void (*ServedVisitor)(const char *session, const char *disk_name, Access access, void *context);

/* Sets the outcome's error and returns a negative value on failure. */
typedef int (*StepRunner)(const Step *step, Outcome *outcome);

typedef struct ServerDriver {
	bool loaded;
	bool offers_exports_only;
	char search_path[PATH_MAX];
	ServerParameters parameters;
} ServerDriver;

typedef struct Transport {
	const char *disk_prefix;            /* Its disks are called PREFIX and a number. */
	const char *subsystems[ROLE_COUNT]; /* Whose uevents tell of its sessions. */

	/* These never block. The readers fail if there is no such thing. */
	int (*read_disk)(const char *name, DiskReport *report);
	void (*list_sessions)(Role role, TextList *names);
	int (*read_session)(Role role, const char *name, bool detailed, SessionReport *report);
	void (*visit_served)(const char *disk_name, ServedVisitor visit,
			     void *context);              /* nullptr for all. */
	int (*read_port)(void);                           /* This server's. */
	char *(*format_attach_command)(const Step *step); /* For a client without rnbdd. */

	void (*read_server)(ServerDriver *driver);
	const char *modules[ROLE_COUNT];

	/* These run in a worker, and may block for ever. */
	int (*load_client)(Error *error);
	int (*load_server)(Error *error);   /* Fails unless it offers exports only. */
	int (*unload_server)(Error *error); /* Ends all its sessions at once. */
	StepRunner steps[STEP_KIND_COUNT];
} Transport;

extern const Transport *const transports[TRANSPORT_COUNT];

/* nullptr if the disk is none of ours. */
const Transport *transport_of_disk(const char *disk_name);
