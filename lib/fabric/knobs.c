#include "fabric/knobs.h"

#include <errno.h>
#include <stdio.h>
#include <sys/param.h>

#include "kernel/module.h"

enum {
	DEVICE_NONE,
	DEVICE_ROCE,
	DEVICE_IWARP
};

constexpr int PRIORITY_BITS = 3;

int site_read(Site *site, Error *error)
{
	const Fabric *fabric = &site->fabric;
	Suggestion suggestion = { .word = site->spec->netdev };

	fabric_read(&site->fabric);
	site->netdev = fabric_netdev_named(fabric, site->spec->netdev);
	site->port = fabric_port_of(fabric, site->netdev);
	site->top = site->spec->vlan == UNASKED ? site->netdev : nullptr;
	NETDEV_FOREACH(netdev, &fabric->netdevs) {
		suggestion_consider(&suggestion, netdev->name);
		if (site->netdev && netdev->parent == site->netdev->index &&
		    (int)netdev->vlan == site->spec->vlan)
			site->top = netdev;
	}
	if (!site->netdev)
		return error_set(error, ERROR_NOT_FOUND, "there is no such link\n%s'ip link' lists them.",
				 DID_YOU_MEAN(&suggestion));
	if (site->netdev->vlan)
		return error_set(error, ERROR_INVALID,
				 "it is a VLAN\nName the link beneath it, with --vlan %u.",
				 site->netdev->vlan);
	site->manager = netdev_manager(site->netdev->index)
				?: site->top ? netdev_manager(site->top->index)
					     : nullptr;
	return 0;
}

/* Defines want_NAME(), read_NAME() and write_NAME() from three expressions. */
#define KNOB(name, wanted, current, change)                                                                  \
	static int want_##name(const Site *site)                                                             \
	{                                                                                                    \
		const LinkSpec *spec = site->spec;                                                           \
		(void)spec;                                                                                  \
		return wanted;                                                                               \
	}                                                                                                    \
	static int read_##name(const Site *site)                                                             \
	{                                                                                                    \
		return current;                                                                              \
	}                                                                                                    \
	static int write_##name(const Site *site, int value)                                                 \
	{                                                                                                    \
		return change;                                                                               \
	}
#define ROW(name, title) title, want_##name, read_##name, write_##name

static bool has_vlan(const Site *site)
{
	return site->spec->vlan != UNASKED;
}

static int add_device(const Site *site, int kind)
{
	Error error;

	if (site->port)
		return -EEXIST;
	if (module_load(kind == DEVICE_ROCE ? "rdma_rxe" : "siw", "", &error) < 0)
		return -ENOPKG;
	return soft_device_add(kind == DEVICE_ROCE ? "rxe" : "siw", site->netdev->name);
}

static int add_vlan(const Site *site)
{
	char name[IFNAMSIZ];

	if (snprintf(name, sizeof(name), "%s", site->spec->name) >= (int)sizeof(name))
		snprintf(name, sizeof(name), "vlan%u.%u", site->netdev->index % 100000,
			 (unsigned)site->spec->vlan % 4096);
	return module_load("8021q", "", &(Error){}) < 0
		       ? -ENOPKG
		       : vlan_add(site->netdev->index, site->spec->vlan, name);
}

/* The egress map as one number. */
static int pack(const uint8_t egress[static PRIORITIES])
{
	int value = 0;

	for (int from = 0; from < PRIORITIES; from++)
		value |= (egress[from] % PRIORITIES) << (from * PRIORITY_BITS);
	return value;
}

static int unpack(int value, int from)
{
	return (value >> (from * PRIORITY_BITS)) % PRIORITIES;
}

static int all_to(int priority)
{
	return pack(memset((uint8_t[PRIORITIES]){}, priority, PRIORITIES));
}

static int set_egress(const Site *site, int value)
{
	uint8_t egress[PRIORITIES];

	for (int from = 0; from < PRIORITIES; from++)
		egress[from] = unpack(value, from);
	return vlan_set_egress(site->top->index, egress);
}

static int has_address(const Site *site)
{
	for (size_t i = 0; i < site->top->addresses.count; i++)
		if (address_equal(&site->top->addresses.items[i].subnet.address,
				  &site->spec->address.address) &&
		    site->top->addresses.items[i].subnet.prefix == site->spec->address.prefix)
			return true;
	return false;
}

static int of_roce(const Site *site, int value)
{
	return !site->port ? -ENODEV : value < 0 ? -EOPNOTSUPP : value;
}

/* A link must carry its VLAN's frames, but is not made smaller for one. */
KNOB(mtu, has_vlan(site) && spec->mtu != UNASKED ? MAX(spec->mtu, (int)site->netdev->mtu) : spec->mtu,
     (int)site->netdev->mtu, netdev_set_mtu(site->netdev->index, value))
KNOB(up, site->manager && !has_vlan(site) ? UNASKED : true, site->netdev->up,
     netdev_set_up(site->netdev->index, value))
KNOB(device,
     spec->soft         ? DEVICE_ROCE
     : spec->soft_iwarp ? DEVICE_IWARP
			: UNASKED,
     !site->port                        ? DEVICE_NONE
     : site->port->layer == LAYER_IWARP ? DEVICE_IWARP
					: DEVICE_ROCE,
     value ? add_device(site, value) : soft_device_remove(site->port))
KNOB(vlan, spec->vlan, site->top ? (int)site->top->vlan : 0,
     value ? add_vlan(site) : vlan_remove(site->top->index))
KNOB(vlan_mtu, has_vlan(site) ? spec->mtu : UNASKED, site->top ? (int)site->top->mtu : -ENODEV,
     netdev_set_mtu(site->top->index, value))
KNOB(egress, has_vlan(site) && spec->priority != UNASKED ? all_to(spec->priority) : UNASKED,
     site->top ? pack(site->top->egress) : -ENODEV, set_egress(site, value))
KNOB(vlan_up, has_vlan(site) ? true : UNASKED, site->top ? site->top->up : -ENODEV,
     netdev_set_up(site->top->index, value))
KNOB(address, spec->address.address.kind ? true : UNASKED, site->top ? has_address(site) : -ENODEV,
     netdev_set_address(site->top->index, &site->spec->address, value))
/* Other priorities may be lossless for other traffic. */
KNOB(pfc, spec->priority == UNASKED ? UNASKED : MAX(pfc_read(site->netdev->name), 0) | 1 << spec->priority,
     pfc_read(site->netdev->name), pfc_write(site->netdev->name, value))
KNOB(roce_version, spec->roce_version, of_roce(site, site->port ? site->port->roce_version : 0),
     port_set_roce_version(site->port, value))
KNOB(tos,
     spec->tos != UNASKED || spec->priority == UNASKED || spec->soft_iwarp ||
		     (site->port && site->port->layer != LAYER_ROCE)
	     ? spec->tos
	     : tos_of_priority(spec->priority),
     of_roce(site, site->port ? site->port->tos : 0), port_set_tos(site->port, value))

static char *format_state(const Site *site, int value)
{
	return text_duplicate(value ? "up" : "down");
}

static char *format_device(const Site *site, int value)
{
	return text_duplicate(value == DEVICE_ROCE ? "RoCE" : value == DEVICE_IWARP ? "iWARP" : "none");
}

static char *format_vlan(const Site *site, int value)
{
	return value ? text_format("%d", value) : text_duplicate("none");
}

static char *format_address(const Site *site, int value)
{
	return text_duplicate(value ? SUBNET_TEXT(&site->spec->address) : "none");
}

static char *format_egress(const Site *site, int value)
{
	CLEANUP(text_list_clear) TextList words = {};

	for (int from = 0; from < (value == all_to(unpack(value, 0)) ? 1 : PRIORITIES); from++)
		text_list_take(&words, text_format("%d", unpack(value, from)));
	return text_list_join(&words, ",");
}

static char *format_pfc(const Site *site, int value)
{
	CLEANUP(text_list_clear) TextList words = {};

	for (int priority = 0; priority < PRIORITIES; priority++)
		if (value & 1 << priority)
			text_list_take(&words, text_format("%d", priority));
	return value ? text_list_join(&words, ",") : text_duplicate("none");
}

const Knob knobs[KNOBS_MAX] = {
	{ ROW(mtu, "mtu"), .of_manager = true },
	{ ROW(up, "state"), format_state, .of_manager = true },
	{ ROW(vlan, "vlan"), format_vlan, .of_manager = true },
	{ ROW(vlan_mtu, "vlan_mtu"), .of_manager = true },
	{ ROW(egress, "vlan_priority"), format_egress, .of_manager = true },
	{ ROW(vlan_up, "vlan_state"), format_state, .of_manager = true },
	{ ROW(address, "address"), format_address, .of_manager = true },
	{ ROW(pfc, "pfc"), format_pfc, .optional = true },
	/* Late, as removing it again waits for every program that has opened it. */
	{ ROW(device, "rdma"), format_device },
	{ ROW(roce_version, "roce_version") },
	{ ROW(tos, "tos") },
};
