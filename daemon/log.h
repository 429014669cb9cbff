/* To the journal under systemd, else to standard error. */
#pragma once

#include <syslog.h>

#include "model/session.h"

[[gnu::format(printf, 2, 3)]]
void log_message(int priority, const char *format, ...);

/* If its state changed, the next log_flush() writes an entry, which 'journalctl RNBD_MAPPING=NAME' finds. */
void log_mapping_state(Mapping *mapping);
void log_flush(void);

void log_path_state(Path *path);
