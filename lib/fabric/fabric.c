#include "fabric/fabric.h"

#include <fcntl.h>

#include "base/file.h"

void fabric_read(Fabric *fabric)
{
	ports_read(&fabric->ports);
	netdevs_read(&fabric->netdevs);
}

void fabric_clear(Fabric *fabric)
{
	ports_clear(&fabric->ports);
	netdevs_clear(&fabric->netdevs);
}

/* Whether UPPER is the link INDEX, or is made on it by bonds, bridges, VLANs and their like. */
static bool rests_on(const Netdevs *netdevs, const Netdev *upper, unsigned index)
{
	constexpr int LAYERS_MAX = 8;
	const Netdev *rising = netdevs_find(netdevs, index);

	for (int i = 0; rising && i < LAYERS_MAX; i++, rising = netdevs_find(netdevs, rising->master)) {
		const Netdev *sinking = upper;

		for (int j = 0; sinking && j < LAYERS_MAX;
		     j++, sinking = netdevs_find(netdevs, sinking->lower))
			if (sinking == rising)
				return true;
	}
	return false;
}

const Port *fabric_port_of(const Fabric *fabric, const Netdev *netdev)
{
	PORT_FOREACH(port, &fabric->ports)
		if (rests_on(&fabric->netdevs, netdev, port->netdev))
			return port;
	return nullptr;
}

const Netdev *fabric_netdev_named(const Fabric *fabric, const char *name)
{
	NETDEV_FOREACH(netdev, &fabric->netdevs)
		if (text_equal(netdev->name, name))
			return netdev;
	return nullptr;
}

const Netdev *fabric_netdev_with(const Fabric *fabric, const Address *address)
{
	NETDEV_FOREACH(netdev, &fabric->netdevs)
		for (size_t i = 0; i < netdev->addresses.count; i++)
			if (address_equal(&netdev->addresses.items[i].subnet.address, address))
				return netdev;
	return nullptr;
}

void fabric_list_addresses(const Fabric *fabric, const Port *port, TextList *addresses)
{
	NETDEV_FOREACH(netdev, &fabric->netdevs)
		for (size_t i = 0;
		     i < netdev->addresses.count && rests_on(&fabric->netdevs, netdev, port->netdev); i++)
			text_list_add(addresses, SUBNET_TEXT(&netdev->addresses.items[i].subnet));
}

int fabric_open_adapter(const Fabric *fabric, const Port *port)
{
	const Netdev *netdev = netdevs_find(&fabric->netdevs, port->netdev);
	AUTO_CLOSE int directory = port_open_directory(port);
	int adapter = directory_open(directory, "../../device");

	/* A soft device has only its link's. */
	return adapter >= 0 || !netdev ? adapter
				       : directory_open(AT_FDCWD, "/sys/class/net/%s/device", netdev->name);
}

json_object *fabric_describe_end(const Fabric *fabric, const Address *address)
{
	const Netdev *netdev = fabric_netdev_with(fabric, address);
	const Port *port = fabric_port_of(fabric, netdev);

	if (!port)
		return nullptr;

	json_object *end = must(json_object_new_object());
	json_add(end, "mtu", json_object_new_int64(port->layer == LAYER_ROCE ? (int64_t)netdev->mtu : -1));
	json_add(end, "roce_version", json_object_new_int(port->roce_version));
	json_add(end, "tos", json_object_new_int(port->tos));
	return end;
}
