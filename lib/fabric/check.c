#include "fabric/check.h"

#include "fabric/errand.h"

static const char *const severity_names[] = { "ok", "warning", "error" };

/* Causes come before their effects. */
static const struct {
	const char *name;
	void (*run)(Inspection *inspection);
	const char *all_well;
} checks[] = {
	{ "driver", check_driver, "the kernel has the RNBD driver" },
	{ "device", check_device, "there is an RDMA device, and programs can open it" },
	{ "port", check_port, "no port is down" },
	{ "connections", check_connections, "no Soft-RoCE device has stopped making connections" },
	{ "subnet-manager", check_subnet_manager, "no InfiniBand port lacks a subnet manager" },
	{ "address", check_address, "no active port lacks an address" },
	{ "arp", check_arp, "no link answers ARP for another" },
	{ "priority", check_priority, "no VLAN priority, type of service or PFC setting disagrees" },
	{ "route", check_route, "no path is silent, or leaves by a link without RDMA" },
	{ "mtu", check_mtu, "no path is known to have two MTUs" },
	{ "roce", check_roce, "no path is known to have two RoCE versions or types of service" },
	{ "shared-port", check_shared_port, "no two paths of a session share a port" },
	{ "counters", check_counters, "no counter of errors or congestion is rising" },
	{ "interrupts", check_interrupts, "no adapter has all its interrupts on one of several processors" },
	{ "exposure", check_exposure, "this host offers no disk that was not exported" },
	{ "parameters", check_parameters, "no server driver runs with other parameters than are configured" },
	{ "memory", check_memory, "no client's session would lack memory here" },
	{ "fstab", check_fstab, "no mapping is in /etc/fstab without _netdev" },
};

void report(Inspection *inspection, Severity severity, char *fix, const char *format, ...)
{
	json_object *row = row_add(inspection->rows);
	va_list arguments;

	va_start(arguments, format);
	AUTO_FREE char *message = text_format_list(format, arguments);
	va_end(arguments);

	json_add(row, "check", json_text(inspection->check));
	json_add(row, "status", json_text(severity_names[severity]));
	json_add(row, "message", json_text(message));
	json_add(row, "fix", json_text(fix));
	free(fix);
}

char *setup_command(const Fabric *fabric, const Netdev *netdev, const char *format, ...)
{
	const Netdev *parent = netdevs_find(&fabric->netdevs, netdev->parent);
	va_list arguments;

	va_start(arguments, format);
	AUTO_FREE char *options = text_format_list(format, arguments);
	va_end(arguments);

	if (parent)
		return text_format("rnbd-tool fabric setup %s --vlan %u %s", QUOTED(parent->name),
				   netdev->vlan, options);
	return text_format("rnbd-tool fabric setup %s %s", QUOTED(netdev->name), options);
}

static void inspection_clear(Inspection *inspection)
{
	ROUTE_FOREACH(route, inspection)
		json_object_put(route->other);
	free(inspection->routes);
	fabric_clear(&inspection->fabric);
}

int errand_check(json_object *request, json_object *rows, Error *error)
{
	CLEANUP(inspection_clear) Inspection inspection = { .request = request, .rows = rows };

	fabric_read(&inspection.fabric);
	if (find_routes(&inspection, error) < 0)
		return -1;

	for (size_t i = 0; i < ELEMENTS(checks); i++) {
		size_t before = json_object_array_length(rows);

		inspection.check = checks[i].name;
		checks[i].run(&inspection);
		if (json_object_array_length(rows) == before)
			report(&inspection, SEVERITY_OK, nullptr, "%s", checks[i].all_well);
	}
	return 0;
}
