/* An item's errand: a worker's task that takes JSON and gives rows. */
#pragma once

#include "job/job.h"

/* Takes over REQUEST. The item begins again when the errand has ended. */
int errand_send(Item *item, ErrandKind kind, json_object *request);
/* The rows; or nullptr, and the item has an error. */
json_object *errand_collect(Item *item);
/* Leaves no file behind, and keeps an errand that has not begun from running. */
void errand_forget(Item *item);
