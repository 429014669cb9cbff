/* Puts new mappings into sessions. Those that wait for the same server share one look-up. */
#pragma once

#include "manager.h"

typedef struct Binder Binder;

Binder *binder_new(Manager *manager);
void binder_free(Binder *binder);

/* Does nothing for a mapping that has its session, or is already on its way to one. */
void binder_bind(Binder *binder, Mapping *mapping);
void binder_tick(Binder *binder, Usec now);
