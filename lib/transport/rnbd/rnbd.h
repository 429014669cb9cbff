/* The kernel's RNBD and RTRS drivers, which are controlled through sysfs alone. */
#pragma once

#include "transport/transport.h"

extern const Transport rnbd_transport;

/* The rest is shared within this folder only. */

int rnbd_open_session(Role role, const char *name);

int rnbd_read_disk(const char *name, DiskReport *report);
void rnbd_list_sessions(Role role, TextList *names);
int rnbd_read_session(Role role, const char *name, bool detailed, SessionReport *report);
void rnbd_visit_served(const char *disk_name, ServedVisitor visit, void *context);

char *rnbd_format_attach_command(const Step *step);
int rnbd_attach(const Step *step, Outcome *outcome);
int rnbd_detach(const Step *step, Outcome *outcome);
int rnbd_resize(const Step *step, Outcome *outcome);
int rnbd_remap(const Step *step, Outcome *outcome);

int rnbd_configure(const Step *step, Outcome *outcome);
int rnbd_reset_stats(const Step *step, Outcome *outcome);
int rnbd_add_path(const Step *step, Outcome *outcome);
int rnbd_remove_path(const Step *step, Outcome *outcome);
int rnbd_reconnect_path(const Step *step, Outcome *outcome);
int rnbd_disconnect_path(const Step *step, Outcome *outcome);

/* A pair as the driver reads it. */
char *rnbd_format_pair(const AddressPair *pair);

/* For an errno R that the step gives no meaning of its own. Passes success through. */
int rnbd_driver_error(int r, Outcome *outcome);
