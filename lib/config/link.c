#include "config/link.h"

#include "base/parse.h"

#define NUMBERS(DO)                                                                                          \
	DO(mtu, "MTU", 1280, 65535)                                                                          \
	DO(vlan, "VLAN", 1, 4094)                                                                            \
	DO(priority, "priority", 0, 7)                                                                       \
	DO(tos, "type of service", 0, 255) DO(roce_version, "RoCE version", 1, 2)

#define DEFINE_READER(member, what, min, max)                                                                \
	static int read_##member(const char *text, void *spec, Error *error)                                 \
	{                                                                                                    \
		return parse_integer(what, text, min, max, &((LinkSpec *)spec)->member, error);              \
	}
NUMBERS(DEFINE_READER)

static int read_netdev(const char *text, void *spec, Error *error)
{
	if (text_check_word("link's name", text, IFNAMSIZ - 1, error) < 0)
		return -1;
	if (strpbrk(text, "/:") || *text == '.')
		return error_set(error, ERROR_INVALID, "'%s' cannot be a link's name\n'ip link' lists them.",
				 text);
	TEXT_COPY(((LinkSpec *)spec)->netdev, text);
	return 0;
}

static int read_address(const char *text, void *spec, Error *error)
{
	Subnet *subnet = &((LinkSpec *)spec)->address;

	if (strchr(text, '/') && subnet_parse(text, subnet) && subnet->address.kind != ADDRESS_GID &&
	    !address_is_link_local(&subnet->address))
		return 0;
	return error_set(error, ERROR_INVALID,
			 "'%s' is not an address with the length of its prefix\nWrite it as in 192.0.2.1/24.",
			 SHOWN(text));
}

static int read_soft(const char *text, void *spec, Error *error)
{
	return ((LinkSpec *)spec)->soft = text_equal(text, "true");
}

static int read_soft_iwarp(const char *text, void *spec, Error *error)
{
	return ((LinkSpec *)spec)->soft_iwarp = text_equal(text, "true");
}

#define KEY(member, what, min, max) { #member, KEY_NUMBER, read_##member },
static const Key keys[] = {
	{ "netdev", KEY_TEXT, read_netdev },
	{ "soft", KEY_FLAG, read_soft },
	{ "soft_iwarp", KEY_FLAG, read_soft_iwarp },
	{ "address", KEY_TEXT, read_address },
	NUMBERS(KEY){},
};

int link_spec_from_json(json_object *json, LinkSpec *spec, Error *error)
{
#define LEAVE_OPEN(member, what, min, max) .member = UNASKED,
	*spec = (LinkSpec){ NUMBERS(LEAVE_OPEN) };

	if (json_read_keys(json, keys, spec, error) < 0)
		return -1;
	if (!*spec->netdev)
		return error_set(error, ERROR_INVALID, "'netdev' is missing");
	if (spec->soft_iwarp && (spec->soft || spec->tos != UNASKED || spec->roce_version != UNASKED))
		return error_set(error, ERROR_INVALID,
				 "iWARP has none of the settings of RoCE\nLeave out --soft-iwarp, or those.");

	if (spec->soft && spec->roce_version == 1)
		return error_set(error, ERROR_INVALID,
				 "Soft-RoCE has only RoCE version 2\nLeave out --roce-version.");

	AUTO_FREE char *vlan_name = text_format("%s.%d", spec->netdev, spec->vlan);
	TEXT_COPY(spec->name, spec->vlan == UNASKED ? spec->netdev : vlan_name);
	return 0;
}

json_object *link_spec_to_json(const LinkSpec *spec)
{
	json_object *json = must(json_object_new_object());

	json_add(json, "netdev", json_text(spec->netdev));
	if (spec->soft || spec->soft_iwarp)
		json_add(json, spec->soft ? "soft" : "soft_iwarp", json_object_new_boolean(true));
#define WRITE(member, what, min, max)                                                                        \
	if (spec->member != UNASKED)                                                                         \
		json_add(json, #member, json_object_new_int(spec->member));
	NUMBERS(WRITE)
	if (spec->address.address.kind)
		json_add(json, "address", json_text(SUBNET_TEXT(&spec->address)));
	return json;
}

static bool differ(int one, int other)
{
	return one != UNASKED && other != UNASKED && one != other;
}

static int tos_of(const LinkSpec *spec)
{
	return spec->tos != UNASKED || spec->priority == UNASKED ? spec->tos
								 : tos_of_priority(spec->priority);
}

static bool is_too_small_for(const LinkSpec *link, const LinkSpec *vlan)
{
	return link->vlan == UNASKED && link->mtu != UNASKED && link->mtu < vlan->mtu;
}

const char *link_specs_dispute(const LinkSpec *one, const LinkSpec *other)
{
	if (!text_equal(one->netdev, other->netdev) || text_equal(one->name, other->name))
		return nullptr;
	if (is_too_small_for(one, other) || is_too_small_for(other, one))
		return "MTU";
	if (differ(tos_of(one), tos_of(other)))
		return "type of service";
	if (differ(one->roce_version, other->roce_version))
		return "RoCE version";
	return (one->soft && other->soft_iwarp) || (one->soft_iwarp && other->soft) ? "RDMA device" : nullptr;
}
