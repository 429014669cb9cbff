#include "kernel/netdev.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/dcbnl.h>
#include <linux/rtnetlink.h>
#include <net/if_arp.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"
#include "kernel/netlink.h"

#define LINK_MEMBER(reply, type) nlmsg_find_attr(reply, sizeof(struct ifinfomsg), type)

static int family_of(const Address *address)
{
	return address->kind == ADDRESS_IPV4 ? AF_INET : AF_INET6;
}

static int size_of(const Address *address)
{
	return address->kind == ADDRESS_IPV4 ? 4 : 16;
}

static unsigned link_index(struct nlmsghdr *reply, int type)
{
	return LINK_MEMBER(reply, type) ? nla_get_u32(LINK_MEMBER(reply, type)) : 0;
}

static void read_kind(struct nlmsghdr *reply, Netdev *netdev)
{
	const struct nlattr *info = LINK_MEMBER(reply, IFLA_LINKINFO),
			    *kind = netlink_member(info, IFLA_INFO_KIND),
			    *data = netlink_member(info, IFLA_INFO_DATA),
			    *map = netlink_member(data, IFLA_VLAN_EGRESS_QOS), *entry;
	int rest;

	/* The link that a veth names is its peer, and a number from another namespace means nothing here. */
	if (!kind || text_equal(nla_get_string(kind), "veth") || LINK_MEMBER(reply, IFLA_LINK_NETNSID))
		return;
	netdev->lower = link_index(reply, IFLA_LINK);
	if (!text_equal(nla_get_string(kind), "vlan"))
		return;
	netdev->parent = netdev->lower;
	netdev->vlan = nla_get_u16(netlink_member(data, IFLA_VLAN_ID));
	if (!map)
		return;
	nla_for_each_nested(entry, map, rest) {
		const struct ifla_vlan_qos_mapping *mapping = nla_data(entry);

		if (mapping->from < PRIORITIES)
			netdev->egress[mapping->from] = mapping->to;
	}
}

static void add_link(struct nlmsghdr *reply, void *context)
{
	const struct ifinfomsg *link = nlmsg_data(reply);
	Netdevs *netdevs = context;
	Netdev netdev = {
		.index = link->ifi_index,
		.master = link_index(reply, IFLA_MASTER),
		.mtu = nla_get_u32(LINK_MEMBER(reply, IFLA_MTU)),
		.up = link->ifi_flags & IFF_UP,
		.ethernet = link->ifi_type == ARPHRD_ETHER,
	};

	TEXT_COPY(netdev.name, nla_get_string(LINK_MEMBER(reply, IFLA_IFNAME)));
	read_kind(reply, &netdev);
	netdevs->items = must(reallocarray(netdevs->items, netdevs->count + 1, sizeof(Netdev)));
	netdevs->items[netdevs->count++] = netdev;
}

static void add_address(struct nlmsghdr *reply, void *netdevs)
{
	const struct ifaddrmsg *header = nlmsg_data(reply);
	const struct nlattr *bytes = nlmsg_find_attr(reply, sizeof(*header),
						     header->ifa_family == AF_INET ? IFA_LOCAL : IFA_ADDRESS);
	Netdev *netdev = (Netdev *)netdevs_find(netdevs, header->ifa_index);
	Subnet subnet = { { header->ifa_family == AF_INET ? ADDRESS_IPV4 : ADDRESS_IPV6 },
			  header->ifa_prefixlen };

	if (!netdev || !bytes || header->ifa_scope >= RT_SCOPE_LINK || netdev->addresses.count == PATHS_MAX)
		return;
	nla_memcpy(subnet.address.bytes, bytes, size_of(&subnet.address));
	netdev->addresses.items[netdev->addresses.count++] = (Endpoint){ subnet, netdev->index };
}

void netdevs_read(Netdevs *netdevs)
{
	netdevs_clear(netdevs);
	netlink_call(
		NETLINK_ROUTE,
		netlink_request(RTM_GETLINK, NLM_F_DUMP, &(struct ifinfomsg){}, sizeof(struct ifinfomsg)),
		add_link, netdevs);
	netlink_call(
		NETLINK_ROUTE,
		netlink_request(RTM_GETADDR, NLM_F_DUMP, &(struct ifaddrmsg){}, sizeof(struct ifaddrmsg)),
		add_address, netdevs);
}

void netdevs_clear(Netdevs *netdevs)
{
	free(netdevs->items);
	*netdevs = (Netdevs){};
}

const Netdev *netdevs_find(const Netdevs *netdevs, unsigned index)
{
	NETDEV_FOREACH(netdev, netdevs)
		if (netdev->index == index)
			return netdev;
	return nullptr;
}

static void note_route(struct nlmsghdr *reply, void *index)
{
	const struct nlattr *link = nlmsg_find_attr(reply, sizeof(struct rtmsg), RTA_OIF);

	*(unsigned *)index = link ? nla_get_u32(link) : 0;
}

unsigned netdev_of_route(const Address *destination)
{
	const struct rtmsg header = { family_of(destination), size_of(destination) * 8 };
	struct nl_msg *request = netlink_request(RTM_GETROUTE, 0, &header, sizeof(header));
	unsigned index = destination->scope;

	nla_put(request, RTA_DST, size_of(destination), destination->bytes);
	netlink_call(NETLINK_ROUTE, request, index ? nullptr : note_route, &index);
	return index;
}

static bool state_file_has(const char *folder, unsigned index, const char *line)
{
	AUTO_FREE char *path = text_format("%s/%u", folder, index);
	char text[4096];

	return FILE_READ(AT_FDCWD, path, text) == 0 && strstr(text, line);
}

const char *netdev_manager(unsigned index)
{
	if (state_file_has("/run/systemd/netif/links", index, "\nADMIN_STATE=configur"))
		return "systemd-networkd";
	return state_file_has("/run/NetworkManager/devices", index, "\nconnection-uuid=") &&
			       state_file_has("/run/NetworkManager/devices", index, "\nmanaged=true")
		       ? "NetworkManager"
		       : nullptr;
}

static struct nl_msg *link_request(int type, int flags, unsigned index)
{
	return netlink_request(type, flags, &(struct ifinfomsg){ .ifi_index = (int)index },
			       sizeof(struct ifinfomsg));
}

static int change(struct nl_msg *request)
{
	return netlink_call(NETLINK_ROUTE, request, nullptr, nullptr);
}

int netdev_set_up(unsigned index, bool up)
{
	const struct ifinfomsg header = { .ifi_index = (int)index,
					  .ifi_flags = up ? IFF_UP : 0,
					  .ifi_change = IFF_UP };

	return change(netlink_request(RTM_NEWLINK, 0, &header, sizeof(header)));
}

int netdev_set_mtu(unsigned index, unsigned mtu)
{
	struct nl_msg *request = link_request(RTM_NEWLINK, 0, index);

	nla_put_u32(request, IFLA_MTU, mtu);
	return change(request);
}

int netdev_set_address(unsigned index, const Subnet *address, bool present)
{
	const struct ifaddrmsg header = { family_of(&address->address), address->prefix, .ifa_index = index };
	struct nl_msg *request =
		netlink_request(present ? RTM_NEWADDR : RTM_DELADDR, present ? NLM_F_CREATE | NLM_F_EXCL : 0,
				&header, sizeof(header));

	nla_put(request, IFA_LOCAL, size_of(&address->address), address->address.bytes);
	return change(request);
}

/* Without EGRESS, it sets the VLAN's number. */
static int change_vlan(struct nl_msg *request, unsigned vlan, const uint8_t *egress)
{
	struct nlattr *info = nla_nest_start(request, IFLA_LINKINFO);
	nla_put_string(request, IFLA_INFO_KIND, "vlan");

	struct nlattr *data = nla_nest_start(request, IFLA_INFO_DATA);
	if (egress) {
		struct nlattr *map = nla_nest_start(request, IFLA_VLAN_EGRESS_QOS);

		for (unsigned from = 0; from < PRIORITIES; from++) {
			const struct ifla_vlan_qos_mapping mapping = { from, egress[from] };

			nla_put(request, IFLA_VLAN_QOS_MAPPING, sizeof(mapping), &mapping);
		}
		nla_nest_end(request, map);
	} else {
		nla_put_u16(request, IFLA_VLAN_ID, vlan);
	}
	nla_nest_end(request, data);
	nla_nest_end(request, info);
	return change(request);
}

int vlan_add(unsigned parent, unsigned vlan, const char *name)
{
	struct nl_msg *request = link_request(RTM_NEWLINK, NLM_F_CREATE | NLM_F_EXCL, 0);

	nla_put_u32(request, IFLA_LINK, parent);
	nla_put_string(request, IFLA_IFNAME, name);
	return change_vlan(request, vlan, nullptr);
}

int vlan_remove(unsigned index)
{
	return change(link_request(RTM_DELLINK, 0, index));
}

int vlan_set_egress(unsigned index, const uint8_t egress[static PRIORITIES])
{
	return change_vlan(link_request(RTM_NEWLINK, 0, index), 0, egress);
}

typedef struct Pfc {
	int result;
	struct ieee_pfc settings;
} Pfc;

static struct nl_msg *dcb_request(int type, int command, const char *name)
{
	struct nl_msg *request =
		netlink_request(type, 0, &(struct dcbmsg){ AF_UNSPEC, command }, sizeof(struct dcbmsg));

	nla_put_string(request, DCB_ATTR_IFNAME, name);
	return request;
}

static void note_pfc(struct nlmsghdr *reply, void *context)
{
	const struct nlattr *found = netlink_member(
		nlmsg_find_attr(reply, sizeof(struct dcbmsg), DCB_ATTR_IEEE), DCB_ATTR_IEEE_PFC);
	Pfc *pfc = context;

	if (nla_memcpy(&pfc->settings, found, sizeof(pfc->settings)) > 0)
		pfc->result = pfc->settings.pfc_en;
}

static Pfc read_pfc(const char *name)
{
	Pfc pfc = { -EOPNOTSUPP };

	netlink_call(NETLINK_ROUTE, dcb_request(RTM_GETDCB, DCB_CMD_IEEE_GET, name), note_pfc, &pfc);
	return pfc;
}

int pfc_read(const char *name)
{
	return read_pfc(name).result;
}

/* The adapter's refusal comes in a reply, not as an error. Only reading back tells. */
int pfc_write(const char *name, uint8_t priorities)
{
	Pfc pfc = read_pfc(name);
	struct nl_msg *request = dcb_request(RTM_SETDCB, DCB_CMD_IEEE_SET, name);
	struct nlattr *ieee = nla_nest_start(request, DCB_ATTR_IEEE);

	pfc.settings.pfc_en = priorities;
	nla_put(request, DCB_ATTR_IEEE_PFC, sizeof(pfc.settings), &pfc.settings);
	nla_nest_end(request, ieee);
	return change(request);
}
