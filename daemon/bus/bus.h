/* The D-Bus API, served alike on our own socket and on the system bus. */
#pragma once

#include "manager.h"

typedef struct Bus Bus;

int bus_new(Manager *manager, Bus **bus, Error *error);
void bus_free(Bus *bus);

/* Notes that the object changed. Signals wait for bus_announce(), so that a burst of changes makes one. */
void bus_publish(Bus *bus, Object *object);
void bus_retract(Bus *bus, Object *object);

bool bus_has_news(const Bus *bus);
void bus_announce(Bus *bus);
