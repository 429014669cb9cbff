/* Helper processes. Each has one socket to the daemon, and exits when that is closed. */
#pragma once

#include <sys/types.h>
#include <systemd/sd-event.h>

#include "base/error.h"

/* In the child. */
constexpr int CHILD_SOCKET = 3;

/* RUN gets the daemon's process ID, and does not return. SOURCE owns the daemon's end of the socket. */
int child_spawn(sd_event *event, const char *name, void (*run)(pid_t daemon), sd_event_io_handler_t handler,
		void *context, sd_event_source **source, Error *error);
