/* Scope-bound clean-up for sd-bus. */
#pragma once

#include <systemd/sd-bus.h>

#include "base/memory.h"

DEFINE_CLEANUP(sd_bus *, sd_bus_close_unref)
DEFINE_CLEANUP(sd_bus_message *, sd_bus_message_unref)

#define AUTO_BUS CLEANUP(sd_bus_close_unref_pointer)
#define AUTO_MESSAGE CLEANUP(sd_bus_message_unref_pointer)
