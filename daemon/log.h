/* To the journal under systemd, else to standard error. */
#pragma once

#include <syslog.h>

#include "model/session.h"

void log_message(int priority, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* One entry if its state changed, which 'journalctl RNBD_MAPPING=NAME' finds. */
void log_mapping_state(Mapping *mapping);

void log_path_state(Path *path);
