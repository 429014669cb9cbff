/* How much of a server's channel one address, and all together, can have. */
#pragma once

#include "base/clock.h"
#include "model/address.h"

#define CONNECTIONS_MAX 2048
#define CONNECTIONS_PER_ADDRESS 256
#define MESSAGES_PER_SECOND 20000
#define CONNECTS_PER_SECOND 500

/* Addresses share these by a hash, so that a flood of new ones takes no memory. */
#define LIMIT_BUCKETS 4096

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
