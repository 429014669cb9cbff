#include "base/file.h"
#include "fabric/errand.h"
#include "fabric/fabric.h"
#include "fields/fields.h"

static const char *const layer_names[] = { "InfiniBand", "RoCE", "iWARP" };

static int read_numa_node(const Fabric *fabric, const Port *port)
{
	AUTO_CLOSE int adapter = fabric_open_adapter(fabric, port);
	char text[16];

	return FILE_READ(adapter, "numa_node", text) == 0 || FILE_READ(adapter, "../numa_node", text) == 0
		       ? (int)strtol(text, nullptr, 10)
		       : -1;
}

static void describe(const Fabric *fabric, const Port *port, json_object *row)
{
	const Netdev *netdev = netdevs_find(&fabric->netdevs, port->netdev);
	CLEANUP(text_list_clear) TextList addresses = {}, gids = {};
	AUTO_CLOSE int directory = port_open_directory(port);
	char rate[64];

	fabric_list_addresses(fabric, port, &addresses);
	port_list_gids(port, &gids);
	FILE_READ(directory, "rate", rate);

	json_add(row, "device", json_text(port->device));
	json_add(row, "port", json_object_new_int64(port->number));
	json_add(row, "link_layer", json_text(layer_names[port->layer]));
	json_add(row, "state", json_text(port->active ? "active" : port->awaits_manager ? "init" : "down"));
	json_add(row, "speed_mbps",
		 field_number_or_null(*rate ? (int64_t)(strtod(rate, nullptr) * 1000) : -1));
	json_add(row, "mtu", field_number_or_null(port_read_mtu(port)));
	json_add(row, "netdev", json_text(netdev ? netdev->name : nullptr));
	json_add(row, "netdev_mtu", field_number_or_null(netdev ? (int64_t)netdev->mtu : -1));
	json_add(row, "addresses", json_text_list(&addresses));
	json_add(row, "gids", json_text_list(&gids));
	json_add(row, "roce_version", field_number_or_null(port->roce_version));
	json_add(row, "tos", field_number_or_null(port->tos));
	json_add(row, "numa_node", field_number_or_null(read_numa_node(fabric, port)));
}

int errand_list(json_object *request, json_object *rows, Error *error)
{
	AUTO_FABRIC Fabric fabric = {};

	fabric_read(&fabric);
	PORT_FOREACH(port, &fabric.ports)
		describe(&fabric, port, row_add(rows));
	return 0;
}
