/* The model, written in the schema of the configuration. */
#pragma once

#include "config/config.h"

/* All that runs or waits to, including disks that were mapped by other means. */
json_object *dump_host(const Host *host);

/* The content of one of its files; nullptr if that should not exist. */
json_object *dump_kept_file(const Object *object, KeptFile file);
