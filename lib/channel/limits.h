/* How much of a server's channel one address, and all together, can have. */
#pragma once

#include "base/clock.h"
#include "model/address.h"

constexpr int CONNECTIONS_MAX = 2048;
constexpr int CONNECTIONS_PER_ADDRESS = 256;
constexpr int MESSAGES_PER_SECOND = 20000;
constexpr int CONNECTS_PER_SECOND = 500;

/* Addresses share these by a hash, so that a flood of new ones takes no memory. */
constexpr int LIMIT_BUCKETS = 4096;

typedef struct Limits {
	unsigned connections;
	struct Bucket {
		unsigned connections;
		Usec paid_until;
	} buckets[LIMIT_BUCKETS];
} Limits;

bool limits_take_connection(Limits *limits, const Address *address, Usec now);
void limits_release(Limits *limits, const Address *address);
bool limits_take_message(Limits *limits, const Address *address, Usec now);
