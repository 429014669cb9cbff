/* Checks of this host's ports and links. */
#include <fcntl.h>
#include <inttypes.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/file.h"
#include "config/link.h"
#include "fabric/check.h"
#include "kernel/interrupts.h"
#include "kernel/route.h"

constexpr Usec COUNTING_TIME = 500 * MSEC;

void check_device(Inspection *inspection)
{
	const Fabric *fabric = &inspection->fabric;
	const Netdev *candidate = nullptr;
	Error error;

	if (rdma_require(&error) == 0)
		return;
	if (fabric->ports.count > 0) {
		report(inspection, SEVERITY_ERROR, text_duplicate("apt-get install ibverbs-providers"),
		       "%.*s", error_cause_length(&error), error.text);
		return;
	}
	NETDEV_FOREACH(netdev, &fabric->netdevs)
		if (!candidate && netdev->ethernet && netdev->addresses.count > 0)
			candidate = netdev;
	report(inspection, SEVERITY_ERROR, candidate ? setup_command(fabric, candidate, "--soft") : nullptr,
	       "this host has no RDMA device: load your adapter's driver, or use Soft-RoCE");
}

static bool has_address(const Fabric *fabric, const Port *port)
{
	CLEANUP(text_list_clear) TextList addresses = {};

	fabric_list_addresses(fabric, port, &addresses);
	return addresses.count > 0;
}

/* A second port is often left unused, so its faults are only warnings while another works. */
static Severity severity_for(const Fabric *fabric, const Port *faulty)
{
	PORT_FOREACH(port, &fabric->ports)
		if (port->active && has_address(fabric, port) && !has_address(fabric, faulty))
			return SEVERITY_WARNING;
	return SEVERITY_ERROR;
}

void check_port(Inspection *inspection)
{
	const Fabric *fabric = &inspection->fabric;

	PORT_FOREACH(port, &fabric->ports) {
		const Netdev *netdev = netdevs_find(&fabric->netdevs, port->netdev);

		if (port->active || port->awaits_manager)
			continue;
		if (netdev && !netdev->up)
			report(inspection, severity_for(fabric, port),
			       text_format("ip link set dev %s up", QUOTED(netdev->name)),
			       "%s port %u is down, as its link %s is switched off", port->device,
			       port->number, netdev->name);
		else
			report(inspection, severity_for(fabric, port), nullptr,
			       "%s port %u has no carrier: check its cable, and the switch's port",
			       port->device, port->number);
	}
}

void check_connections(Inspection *inspection)
{
	const Fabric *fabric = &inspection->fabric;

	PORT_FOREACH(port, &fabric->ports) {
		const Netdev *netdev = netdevs_find(&fabric->netdevs, port->netdev);

		if (!netdev || !text_after(port->device, "rxe") || !port_is_deaf(port))
			continue;

		AUTO_FREE char *again = port->tos > 0
						? setup_command(fabric, netdev, "--soft --tos %d", port->tos)
						: setup_command(fabric, netdev, "--soft");
		report(inspection, SEVERITY_ERROR,
		       text_format("rdma link delete %s && %s", QUOTED(port->device), again),
		       "%s makes no more connections, as happens to Soft-RoCE once %s has refused a packet: "
		       "add it anew",
		       port->device, netdev->name);
	}
}

void check_subnet_manager(Inspection *inspection)
{
	PORT_FOREACH(port, &inspection->fabric.ports)
		if (port->awaits_manager)
			report(inspection, SEVERITY_ERROR, text_duplicate("systemctl enable --now opensm"),
			       "%s port %u has a link, but no subnet manager has set it up: run one on a "
			       "switch, or on one host",
			       port->device, port->number);
}

void check_address(Inspection *inspection)
{
	const Fabric *fabric = &inspection->fabric;

	PORT_FOREACH(port, &fabric->ports) {
		const Netdev *netdev = netdevs_find(&fabric->netdevs, port->netdev);

		if (!port->active || has_address(fabric, port))
			continue;
		if (netdev)
			report(inspection, severity_for(fabric, port),
			       setup_command(fabric, netdev, "--address ADDRESS/PREFIX"),
			       "%s port %u cannot be reached, as its link %s has no IP address", port->device,
			       port->number, netdev->name);
		else if (port->layer == LAYER_INFINIBAND)
			report(inspection, SEVERITY_WARNING, text_duplicate("modprobe ib_ipoib"),
			       "%s port %u has no IP link, so it can be reached only by its GID",
			       port->device, port->number);
	}
}

static bool share_subnet(const Netdev *one, const Netdev *other)
{
	for (size_t i = 0; i < one->addresses.count; i++)
		for (size_t j = 0; j < other->addresses.count; j++)
			if (one->addresses.items[i].subnet.address.kind == ADDRESS_IPV4 &&
			    subnet_contains(&one->addresses.items[i].subnet,
					    &other->addresses.items[j].subnet.address))
				return true;
	return false;
}

static bool has_ipv4_setting(const Netdev *netdev, const char *setting)
{
	AUTO_CLOSE int own = directory_open(AT_FDCWD, "/proc/sys/net/ipv4/conf/%s", netdev->name),
		       all = directory_open(own, "../all");
	uint64_t values[2] = {};

	file_read_numbers(own, setting, &values[0], 1);
	file_read_numbers(all, setting, &values[1], 1);
	return values[0] || values[1];
}

void check_arp(Inspection *inspection)
{
	const Fabric *fabric = &inspection->fabric;

	NETDEV_FOREACH(served, &fabric->netdevs)
		NETDEV_FOREACH(other, &fabric->netdevs)
			if (other != served && other->up && fabric_port_of(fabric, served) &&
			    share_subnet(served, other) && !has_ipv4_setting(other, "arp_ignore") &&
			    !has_ipv4_setting(other, "arp_filter"))
				report(inspection, SEVERITY_WARNING,
				       text_duplicate("sysctl -w net.ipv4.conf.all.arp_ignore=1 "
						      "net.ipv4.conf.all.arp_announce=2"),
				       "%s is in the subnet of %s and answers ARP for it, which draws RDMA "
				       "traffic to the wrong port",
				       other->name, served->name);
}

/* The kernel's own priority for a type of service, by which it looks into a VLAN's egress map. */
static int kernel_priority(int tos)
{
	static const int priorities[] = { 0, 2, 6, 4 };

	return priorities[(tos >> 3) & 3];
}

static int priority_on(const Port *port, const Netdev *netdev)
{
	return netdev->vlan ? netdev->egress[kernel_priority(port->tos)] : port->tos >> 5;
}

void check_priority_of(Inspection *inspection, const Port *port, const Netdev *netdev, int pfc)
{
	const Fabric *fabric = &inspection->fabric;
	int by_tos = port->tos >> 5, by_vlan = priority_on(port, netdev);

	if (by_tos != by_vlan)
		report(inspection, SEVERITY_WARNING,
		       setup_command(fabric, netdev, "--priority %d", by_vlan ?: by_tos),
		       "RDMA traffic on %s has the VLAN priority %d, but the type of service %d, which means "
		       "priority %d",
		       netdev->name, by_vlan, port->tos, by_tos);
	else if (pfc >= 0 && (pfc || by_vlan) && !(pfc & 1 << by_vlan))
		report(inspection, SEVERITY_WARNING,
		       setup_command(fabric, netdev, "--priority %d", by_vlan ?: __builtin_ctz(pfc)),
		       "RDMA traffic on %s has the priority %d, for which PFC is off, so it can be dropped",
		       netdev->name, by_vlan);
}

/* A port's other VLANs may be meant for other traffic. With no path to go by, those that fit are taken as
 * meant. */
static bool may_carry_paths(const Inspection *inspection, const Port *port, const Netdev *netdev)
{
	const Fabric *fabric = &inspection->fabric;

	ROUTE_FOREACH(route, inspection)
		if (fabric_netdev_with(fabric, &route->pair.source) == netdev)
			return true;
	if (inspection->route_count > 0 || netdev->addresses.count == 0)
		return false;

	NETDEV_FOREACH(other, &fabric->netdevs)
		if (other->addresses.count > 0 && fabric_port_of(fabric, other) == port &&
		    priority_on(port, other) == port->tos >> 5)
			return priority_on(port, netdev) == port->tos >> 5;
	return true;
}

void check_priority(Inspection *inspection)
{
	const Fabric *fabric = &inspection->fabric;

	NETDEV_FOREACH(netdev, &fabric->netdevs) {
		const Port *port = fabric_port_of(fabric, netdev);
		const Netdev *physical = netdevs_find(&fabric->netdevs, netdev->parent) ?: netdev;

		if (port && port->tos >= 0 && may_carry_paths(inspection, port, netdev))
			check_priority_of(inspection, port, netdev, pfc_read(physical->name));
	}
}

#define DAMAGE "packets arrive damaged: check the cable and its plugs"
#define LOSS "packets are lost or late on the way: check the switches' counters, and PFC on every hop"
#define CONGESTION "the fabric is congested: add paths, or spread the load"

static const struct {
	const char *file, *meaning;
} counters[] = {
	{ "counters/symbol_error", DAMAGE },
	{ "counters/port_rcv_errors", DAMAGE },
	{ "counters/link_error_recovery", DAMAGE },
	{ "counters/link_downed", "the link keeps going down: check the cable and its plugs" },
	{ "counters/port_xmit_discards", CONGESTION },
	{ "hw_counters/np_ecn_marked_roce_packets", CONGESTION },
	{ "hw_counters/rp_cnp_handled", CONGESTION },
	{ "hw_counters/out_of_sequence", LOSS },
	{ "hw_counters/packet_seq_err", LOSS },
	{ "hw_counters/local_ack_timeout_err", LOSS },
	{ "hw_counters/out_of_seq_request", LOSS },
	{ "hw_counters/rcvd_seq_err", LOSS },
};

typedef struct Sample {
	uint64_t values[ELEMENTS(counters)];
} Sample;

static Sample take_sample(const Port *port)
{
	AUTO_CLOSE int directory = port_open_directory(port);
	Sample sample = {};

	for (size_t i = 0; i < ELEMENTS(counters); i++)
		file_read_numbers(directory, counters[i].file, &sample.values[i], 1);
	return sample;
}

void check_counters(Inspection *inspection)
{
	const Ports *ports = &inspection->fabric.ports;
	AUTO_FREE Sample *before = must(calloc(ports->count + 1, sizeof(Sample)));

	PORT_FOREACH(port, ports)
		before[port - ports->items] = take_sample(port);
	usleep(COUNTING_TIME);

	PORT_FOREACH(port, ports) {
		const Sample *then = &before[port - ports->items], now = take_sample(port);

		for (size_t i = 0; i < ELEMENTS(counters); i++)
			if (now.values[i] > then->values[i])
				report(inspection, SEVERITY_WARNING, nullptr,
				       "%s of %s port %u rose by %" PRIu64 " in half a second, so %s",
				       basename(counters[i].file), port->device, port->number,
				       now.values[i] - then->values[i], counters[i].meaning);
	}
}

void check_interrupts(Inspection *inspection)
{
	AUTO_FREE Interrupts *interrupts = NEW(Interrupts);

	PORT_FOREACH(port, &inspection->fabric.ports) {
		AUTO_CLOSE int adapter = fabric_open_adapter(&inspection->fabric, port);

		interrupts_read(adapter, interrupts);
		if (port->number == 1 && interrupts_are_piled(interrupts))
			report(inspection, SEVERITY_WARNING,
			       text_duplicate(irqbalance_runs() ? "systemctl restart irqbalance"
								: "rnbd-tool tune"),
			       "all %zu interrupts of %s go to processor %u, of %zu that are near it",
			       interrupts->count, port->device, interrupts->vectors[0].processor,
			       interrupts->near_count);
	}
}
