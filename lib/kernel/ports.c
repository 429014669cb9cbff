#include "kernel/ports.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <infiniband/verbs.h>
#include <net/if.h>
#include <rdma/rdma_netlink.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/memory.h"
#include "kernel/netlink.h"

#define DEVICES "/sys/class/infiniband"
#define DEFAULTS "/sys/kernel/config/rdma_cm"
constexpr int GIDS_MAX = 1024;
#define MEMBER(reply, name) nlmsg_find_attr(reply, 0, RDMA_NLDEV_ATTR_##name)

DEFINE_CLEANUP(struct ibv_device **, ibv_free_device_list)
DEFINE_CLEANUP(struct ibv_context *, ibv_close_device)

static const char *const roce_modes[] = { [1] = "IB/RoCE v1", [2] = "RoCE v2" };

static struct nl_msg *request_new(int command, int flags)
{
	return netlink_request(RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, command), flags, nullptr, 0);
}

int port_open_directory(const Port *port)
{
	return directory_open(AT_FDCWD, DEVICES "/%s/ports/%u", port->device, port->number);
}

/* The kernel shows a device's defaults once a folder has its name. */
static int open_defaults(const Port *port)
{
	AUTO_FREE char *folder = text_format(DEFAULTS "/%s", port->device);

	mkdir(folder, 0755);
	return directory_open(AT_FDCWD, "%s/ports/%u", folder, port->number);
}

static void read_defaults(Port *port)
{
	AUTO_CLOSE int defaults = open_defaults(port);
	char text[32];

	if (FILE_READ(defaults, "default_roce_mode", text) == 0)
		port->roce_version = text_equal(text, roce_modes[2]) ? 2 : 1;
	if (FILE_READ(defaults, "default_roce_tos", text) == 0)
		port->tos = (int)strtol(text, nullptr, 10);
}

/* IP over InfiniBand is a driver of its own, which the RDMA device does not know of. */
static unsigned find_ipoib(int directory, const Port *port)
{
	AUTO_CLOSEDIR DIR *links = directory_list(directory, "../../device/net");
	uint64_t number;

	for (const char *name; (name = directory_next(links));) {
		AUTO_CLOSE int link = directory_open(dirfd(links), "%s", name);

		if (file_read_numbers(link, "dev_port", &number, 1) > 0 && number + 1 == port->number &&
		    faccessat(link, "parent", F_OK, 0) < 0)
			return if_nametoindex(name);
	}
	return 0;
}

static void add_port(struct nlmsghdr *reply, void *context)
{
	int state = nla_get_u8(MEMBER(reply, PORT_STATE));
	Ports *ports = context;
	Port port = {
		.device_index = nla_get_u32(MEMBER(reply, DEV_INDEX)),
		.number = nla_get_u32(MEMBER(reply, PORT_INDEX)),
		.active = state == IBV_PORT_ACTIVE,
		.netdev = MEMBER(reply, NDEV_INDEX) ? nla_get_u32(MEMBER(reply, NDEV_INDEX)) : 0,
		.roce_version = -1,
		.tos = -1,
	};
	char layer[32], node[32];

	TEXT_COPY(port.device, nla_get_string(MEMBER(reply, DEV_NAME)));

	AUTO_CLOSE int directory = port_open_directory(&port);
	FILE_READ(directory, "link_layer", layer);
	FILE_READ(directory, "../../node_type", node);
	port.layer = strstr(node, "RNIC")            ? LAYER_IWARP
		     : text_equal(layer, "Ethernet") ? LAYER_ROCE
						     : LAYER_INFINIBAND;
	if (port.layer == LAYER_ROCE)
		read_defaults(&port);
	if (port.layer == LAYER_INFINIBAND) {
		port.awaits_manager = state == IBV_PORT_INIT;
		port.netdev = find_ipoib(directory, &port);
	}
	ports->items = must(reallocarray(ports->items, ports->count + 1, sizeof(Port)));
	ports->items[ports->count++] = port;
}

static void add_device(struct nlmsghdr *reply, void *ports)
{
	struct nl_msg *request = request_new(RDMA_NLDEV_CMD_PORT_GET, NLM_F_DUMP);

	nla_put_u32(request, RDMA_NLDEV_ATTR_DEV_INDEX, nla_get_u32(MEMBER(reply, DEV_INDEX)));
	netlink_call(NETLINK_RDMA, request, add_port, ports);
}

static int compare_ports(const void *a, const void *b)
{
	const Port *one = a, *other = b;

	return strverscmp(one->device, other->device) ?: (int)one->number - (int)other->number;
}

void ports_read(Ports *ports)
{
	ports_clear(ports);
	netlink_call(NETLINK_RDMA, request_new(RDMA_NLDEV_CMD_GET, NLM_F_DUMP), add_device, ports);
	if (ports->count > 0)
		qsort(ports->items, ports->count, sizeof(Port), compare_ports);
}

void ports_clear(Ports *ports)
{
	free(ports->items);
	*ports = (Ports){};
}

static struct ibv_context *open_device(const Port *port)
{
	CLEANUP(ibv_free_device_list_pointer) struct ibv_device **devices = ibv_get_device_list(nullptr);

	for (struct ibv_device **device = devices; device && *device; device++)
		if (text_equal(ibv_get_device_name(*device), port->device))
			return ibv_open_device(*device);
	return nullptr;
}

int port_read_mtu(const Port *port)
{
	CLEANUP(ibv_close_device_pointer) struct ibv_context *device = open_device(port);
	struct ibv_port_attr attributes;

	if (!device || ibv_query_port(device, port->number, &attributes) != 0)
		return -1;
	return 256 << (attributes.active_mtu - IBV_MTU_256);
}

void port_list_gids(const Port *port, TextList *gids)
{
	CLEANUP(ibv_close_device_pointer) struct ibv_context *device = open_device(port);
	AUTO_FREE struct ibv_gid_entry *entries = must(calloc(GIDS_MAX, sizeof(*entries)));
	ssize_t count = device ? ibv_query_gid_table(device, entries, GIDS_MAX, 0) : 0;
	char text[INET6_ADDRSTRLEN];

	for (ssize_t i = 0; i < count; i++)
		if (entries[i].port_num == port->number &&
		    inet_ntop(AF_INET6, &entries[i].gid, text, sizeof(text)) &&
		    !text_list_contains(gids, text))
			text_list_add(gids, text);
}

static void note_failed_management(struct nlmsghdr *reply, void *failed)
{
	constexpr int QUEUE_PAIR_GSI = 1;
	const struct nlattr *table = MEMBER(reply, RES_QP), *entry;
	int rest;

	if (!table)
		return;
	nla_for_each_nested(entry, table, rest)
		if (nla_get_u8(netlink_member(entry, RDMA_NLDEV_ATTR_RES_TYPE)) == QUEUE_PAIR_GSI &&
		    nla_get_u8(netlink_member(entry, RDMA_NLDEV_ATTR_RES_STATE)) == IBV_QPS_ERR)
			*(bool *)failed = true;
}

bool port_is_deaf(const Port *port)
{
	struct nl_msg *request = request_new(RDMA_NLDEV_CMD_RES_QP_GET, NLM_F_DUMP);
	bool failed = false;

	nla_put_u32(request, RDMA_NLDEV_ATTR_DEV_INDEX, port->device_index);
	nla_put_u32(request, RDMA_NLDEV_ATTR_PORT_INDEX, port->number);
	netlink_call(NETLINK_RDMA, request, note_failed_management, &failed);
	return failed;
}

int port_set_roce_version(const Port *port, int version)
{
	AUTO_CLOSE int defaults = open_defaults(port);

	return defaults < 0 ? defaults : file_write(defaults, "default_roce_mode", "%s", roce_modes[version]);
}

int port_set_tos(const Port *port, int tos)
{
	AUTO_CLOSE int defaults = open_defaults(port);

	return defaults < 0 ? defaults : file_write(defaults, "default_roce_tos", "%d", tos);
}

int soft_device_add(const char *driver, const char *netdev)
{
	struct nl_msg *request = request_new(RDMA_NLDEV_CMD_NEWLINK, 0);
	AUTO_FREE char *name = nullptr;

	for (unsigned number = 0; !name; number++) {
		AUTO_FREE char *path = text_format(DEVICES "/%s%u", driver, number);

		name = access(path, F_OK) < 0 ? text_duplicate(basename(path)) : nullptr;
	}
	nla_put_string(request, RDMA_NLDEV_ATTR_DEV_NAME, name);
	nla_put_string(request, RDMA_NLDEV_ATTR_LINK_TYPE, driver);
	nla_put_string(request, RDMA_NLDEV_ATTR_NDEV_NAME, netdev);
	return netlink_call(NETLINK_RDMA, request, nullptr, nullptr);
}

int soft_device_remove(const Port *port)
{
	struct nl_msg *request = request_new(RDMA_NLDEV_CMD_DELLINK, 0);

	nla_put_u32(request, RDMA_NLDEV_ATTR_DEV_INDEX, port->device_index);
	return netlink_call(NETLINK_RDMA, request, nullptr, nullptr);
}
