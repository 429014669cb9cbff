/* The load on mappings, exports and paths, from the difference between two samples of their counters. */
#pragma once

#include "base/clock.h"
#include "base/json.h"

constexpr int HISTORY_MAX = 120;

typedef struct Rates {
	json_object *earlier; /* By identity: the last counters, and the throughputs before. */
	Usec sampled_at;
} Rates;

void rates_clear(Rates *rates);

/* Rows of load_fields. Their history is a list of numbers. The first sample has no rates. */
json_object *rates_sample(Rates *rates, Error *error);
