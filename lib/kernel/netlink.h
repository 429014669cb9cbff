/* One request to the kernel, and its replies. */
#pragma once

#include <netlink/attr.h>
#include <netlink/msg.h>

typedef void (*NetlinkVisitor)(struct nlmsghdr *reply, void *context);

struct nl_msg *netlink_request(int type, int flags, const void *header, size_t header_size);

/* Takes over REQUEST. VISIT may be nullptr. Returns a negative errno on failure. */
int netlink_call(int protocol, struct nl_msg *request, NetlinkVisitor visit, void *context);

/* nullptr if PARENT is, or has no such member. */
struct nlattr *netlink_member(const struct nlattr *parent, int type);
