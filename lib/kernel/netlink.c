#include "kernel/netlink.h"

#include <errno.h>
#include <netlink/netlink.h>

#include "base/memory.h"

DEFINE_CLEANUP(struct nl_sock *, nl_socket_free)
DEFINE_CLEANUP(struct nl_msg *, nlmsg_free)

typedef struct Call {
	NetlinkVisitor visit;
	void *context;
	int result; /* Positive while more is to come. */
} Call;

struct nl_msg *netlink_request(int type, int flags, const void *header, size_t header_size)
{
	struct nl_msg *request = must(nlmsg_alloc_simple(type, flags));

	if (header)
		nlmsg_append(request, (void *)header, header_size, NLMSG_ALIGNTO);
	return request;
}

/* Takes every message, as libnl would turn an errno into a vaguer code of its own. */
static int on_message(struct nl_msg *message, void *context)
{
	struct nlmsghdr *header = nlmsg_hdr(message);
	Call *call = context;

	if (header->nlmsg_type == NLMSG_ERROR)
		call->result = ((const struct nlmsgerr *)nlmsg_data(header))->error;
	else if (header->nlmsg_type == NLMSG_DONE)
		call->result = 0;
	else if (call->visit)
		call->visit(header, call->context);
	return NL_SKIP;
}

int netlink_call(int protocol, struct nl_msg *request, NetlinkVisitor visit, void *context)
{
	CLEANUP(nlmsg_free_pointer) struct nl_msg *owned = request;
	CLEANUP(nl_socket_free_pointer) struct nl_sock *socket = must(nl_socket_alloc());
	Call call = { visit, context, 1 };

	nl_socket_modify_cb(socket, NL_CB_MSG_IN, NL_CB_CUSTOM, on_message, &call);
	if (nl_connect(socket, protocol) < 0 || nl_send_auto(socket, owned) < 0)
		return -EPROTONOSUPPORT;
	while (call.result > 0)
		if (nl_recvmsgs_default(socket) < 0)
			return -EIO;
	return call.result;
}

struct nlattr *netlink_member(const struct nlattr *parent, int type)
{
	return parent ? nla_find(nla_data(parent), nla_len(parent), type) : nullptr;
}
