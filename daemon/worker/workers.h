/* The daemon's side of the worker process. */
#pragma once

#include <systemd/sd-event.h>

#include "plan/step.h"

typedef struct Workers Workers;
typedef struct Task Task;

/* Called from the event loop, never from workers_submit(). */
typedef void (*StepDone)(void *owner, void *subject, const Step *step, const Outcome *outcome);

int workers_new(sd_event *event, Workers **workers, Error *error);
void workers_free(Workers *workers);
bool workers_busy(const Workers *workers);

/* The worker finishes what it has and exits, and a new one takes further steps. */
void workers_replace(Workers *workers);

/* The task lives until DONE returns. */
Task *workers_submit(Workers *workers, const Step *step, StepDone done, void *owner, void *subject);

/* The step still runs, but nobody is told how it ended. */
void task_abandon(Task *task);
