#include "kernel/link-events.h"

#include <errno.h>
#include <linux/rtnetlink.h>
#include <sys/socket.h>

#include "base/memory.h"

int link_events_open(void)
{
	const struct sockaddr_nl address = {
		.nl_family = AF_NETLINK,
		.nl_groups = RTMGRP_LINK | RTMGRP_IPV4_IFADDR | RTMGRP_IPV6_IFADDR,
	};
	AUTO_CLOSE int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_NONBLOCK | SOCK_CLOEXEC, NETLINK_ROUTE);

	return fd < 0 || bind(fd, (const struct sockaddr *)&address, sizeof(address)) < 0 ? -errno
											  : TAKE(fd, -1);
}

bool link_events_drain(int fd)
{
	struct {
		struct nlmsghdr header;
		struct ifaddrmsg address;
	} event;
	bool came = false;

	/* Each datagram has one event, of which the start tells enough. */
	for (ssize_t length;
	     (length = recv(fd, &event, sizeof(event), 0)) > 0 || (length < 0 && errno == ENOBUFS);)
		came |= length < 0 || (event.header.nlmsg_type == RTM_NEWADDR &&
				       event.address.ifa_scope == RT_SCOPE_UNIVERSE);
	return came;
}
