/* The daemon: one event loop that owns all state and never blocks. */
#pragma once

#include <systemd/sd-event.h>

#include "model/session.h"

DEFINE_CLEANUP(sd_event_source *, sd_event_source_disable_unref)

typedef struct Manager {
	sd_event *event;
	Host host;

	struct Workers *workers;
	struct Observer *observer;
	struct Links *links;
	struct Store *store;
	struct Binder *binder;
	struct Jobs *jobs;
	struct Bus *bus;
	struct Server *server;

	int lock;
	sd_event_source *reconciler;
	sd_event_source *tick;
	Usec polled_at, announced_at;
	unsigned link_changes;
	bool links_awaited; /* One that a file sets up was not there. */
} Manager;

/* Takes over what the kernel and an earlier daemon left. MANAGER must be freed whatever the result. */
int manager_start(Manager *manager, Error *error);
Manager *manager_new(void);
void manager_free(Manager *manager);
DEFINE_CLEANUP(Manager *, manager_free)

/* Catches up with the kernel, so that an answer is never older than its question. */
void manager_refresh(Manager *manager, bool detailed);

/* A link or an RDMA device has come or changed. */
void manager_notice_link(Manager *manager);
