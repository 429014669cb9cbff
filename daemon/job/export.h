/* What the jobs on exports share. */
#pragma once

#include "export/export.h"
#include "job/options.h"

/* BINDING may be nullptr. */
void export_add_grant(Item *item, Export *export, const char *client, json_object *binding);
/* A review that ends once every gate is open and the channel listens. */
int export_await_ready(Item *item);
