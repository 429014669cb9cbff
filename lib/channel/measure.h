/* How fast one path is. It takes two seconds. */
#pragma once

#include "model/address.h"

/* In nanoseconds. */
typedef struct RoundTrips {
	uint64_t least, median, percentile_99;
} RoundTrips;

typedef struct Measurement {
	RoundTrips small, full;
	uint64_t bytes_per_second;
} Measurement;

int measure_path(const AddressPair *pair, Measurement *measurement, Error *error);
