/* What only the daemon knows, one file an object under /run, so that a restart loses nothing. */
#pragma once

#include "base/bus-names.h"
#include "model/session.h"

#define STATE_DIRECTORY RUNTIME_DIRECTORY "/state"

typedef struct Store Store;

int store_new(Host *host, Store **store, Error *error);
void store_free(Store *store);

/* A record that cannot be read is logged and dropped: its disk then shows as unmanaged. */
void store_load(Store *store);

/* Writes the object's record if it is due. A failure is logged as well. */
int store_save(Store *store, Object *object, Error *error);
void store_remove(Store *store, Object *object);
