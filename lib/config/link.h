/* What a user asks of a network link, by 'fabric setup' or in a file. */
#pragma once

#include <net/if.h>

#include "base/json.h"
#include "model/address.h"

constexpr int UNASKED = -1;

typedef struct LinkSpec {
	char netdev[IFNAMSIZ];
	char name[IFNAMSIZ + 8]; /* NETDEV, or NETDEV.VLAN. */
	bool soft, soft_iwarp;
	int mtu, vlan, priority, tos, roce_version;
	Subnet address;
} LinkSpec;

int link_spec_from_json(json_object *json, LinkSpec *spec, Error *error);
json_object *link_spec_to_json(const LinkSpec *spec);
/* A link and its VLANs share a port. Gives the setting of it on which the two disagree, or nullptr. */
const char *link_specs_dispute(const LinkSpec *one, const LinkSpec *other);

/* The type of service that switches which trust DSCP put into PRIORITY, with congestion marks allowed. */
static inline int tos_of_priority(int priority)
{
	return priority << 5 | 10;
}
