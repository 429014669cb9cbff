/* Keeps the files that bring an object back at boot. A flush can take long, so a worker does the writing. */
#pragma once

#include "manager.h"

void saver_update(Manager *manager, Object *object);
