/* One run of fio. */
#pragma once

#include "base/clock.h"
#include "base/json.h"

/* OPTIONS are words with spaces between. DISK is open. Returns the job's part of fio's report. */
json_object *fio_run(int disk, const char *options, Usec runtime, Error *error);
