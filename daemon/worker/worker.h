/*
 * The process that runs steps, each on a thread of its own. A write to the driver can block for ever
 * and cannot be killed; in a separate process, it keeps no daemon from stopping or starting.
 */
#pragma once

#include "plan/step.h"

typedef struct StepRequest {
	uint64_t id;
	Step step;
} StepRequest;

typedef struct StepReply {
	uint64_t id;
	Outcome outcome;
} StepReply;

/* Serves requests from the socket until the daemon closes it, finishes those under way, and exits. */
[[noreturn]]
void worker_main(pid_t daemon);

bool worker_of_earlier_daemon_lives(void);
