#include "channel/limits.h"

#include <sys/param.h>

/* An address may be this far ahead of its rate. */
constexpr Usec BURST = SEC;

static struct Bucket *find_bucket(Limits *limits, const Address *address)
{
	unsigned hash = 0;

	for (size_t i = 0; i < sizeof(address->bytes); i++)
		hash = hash * 257 + address->bytes[i];
	return &limits->buckets[hash % LIMIT_BUCKETS];
}

static bool spend(struct Bucket *bucket, Usec cost, Usec now)
{
	Usec paid_until = MAX(bucket->paid_until, now) + cost;

	if (paid_until > now + BURST)
		return false;
	bucket->paid_until = paid_until;
	return true;
}

bool limits_take_connection(Limits *limits, const Address *address, Usec now)
{
	struct Bucket *bucket = find_bucket(limits, address);

	if (limits->connections == CONNECTIONS_MAX || bucket->connections == CONNECTIONS_PER_ADDRESS ||
	    !spend(bucket, SEC / CONNECTS_PER_SECOND, now))
		return false;
	limits->connections++;
	bucket->connections++;
	return true;
}

void limits_release(Limits *limits, const Address *address)
{
	limits->connections--;
	find_bucket(limits, address)->connections--;
}

bool limits_take_message(Limits *limits, const Address *address, Usec now)
{
	return spend(find_bucket(limits, address), SEC / MESSAGES_PER_SECOND, now);
}
