#pragma once

#include "base/error.h"

/* Does nothing if the module is there. OPTION is the kernel's build option that provides it. */
int module_load(const char *name, const char *option, Error *error);
int module_load_with(const char *name, const char *parameters, const char *option, Error *error);

int module_unload(const char *name, Error *error);

bool module_is_loaded(const char *name);
bool module_exists(const char *name);
