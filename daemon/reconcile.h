#pragma once

#include "manager.h"

/* Brings everything that changed one step nearer to what is wanted of it. Runs after every event. */
void reconcile(Manager *manager);
