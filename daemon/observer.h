/* Keeps the model true to the kernel: by uevents, and by a cheap poll for what has none. */
#pragma once

#include "export/export.h"
#include "manager.h"
#include "plan/step.h"

typedef struct Observer Observer;

int observer_new(Manager *manager, Observer **observer, Error *error);
void observer_free(Observer *observer);

/* Reads everything. */
void observer_scan(Observer *observer);

/* Its cost grows with the paths, not the devices. DETAILED adds counters, and the disks a server has open. */
void observer_poll(Observer *observer, bool detailed);

/* Reads what the step may have changed. */
void observer_after_step(Observer *observer, Object *object, const Step *step);

/* Reads who has the export open now. */
void observer_read_users(Export *export);

/* Reads how much was written to each disk, if the session has carried writes. */
void observer_sample_writes(Session *session, Usec now);
