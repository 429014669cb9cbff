/*
 * The process that listens for other hosts' daemons. It keeps them within limits, decodes what they send,
 * and passes that to the daemon, which thus never touches an RDMA device or a byte from the network.
 */
#pragma once

#include <sys/types.h>

#include "base/clock.h"
#include "channel/message.h"

/* Between listener and daemon. The first has connection 0, and says whether it listens. */
typedef struct Frame {
	uint64_t connection;
	Address caller;
	Usec received_at;
	Message message;
} Frame;

[[noreturn]]
void listener_main(pid_t daemon);
