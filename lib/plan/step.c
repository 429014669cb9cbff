#include "plan/step.h"

int reach_error(Reach reach, const AddressPair *pair, int port, Error *error)
{
	const char *destination = ADDRESS_TEXT(&pair->destination);

	switch (reach) {
	case REACH_NO_ROUTE:
		return error_set(error, ERROR_UNREACHABLE,
				 "there is no route to %s%s%s\nCheck this host's links and addresses with "
				 "'ip route get %s'.",
				 destination, pair->source.kind ? " from " : "",
				 ADDRESS_TEXT(&pair->source) ?: "", destination);
	case REACH_NO_RDMA:
		return error_set(
			error, ERROR_UNREACHABLE,
			"the route to %s leaves by a link that has no RDMA device\n"
			"Use an address on the RDMA network; 'rdma link' lists the links that have one.",
			destination);
	case REACH_SILENT:
		return error_set(error, ERROR_UNREACHABLE,
				 "%s does not answer over RDMA\n"
				 "Check the cable, that the server is on, and that 'rdma link' shows an "
				 "active port there.",
				 destination);
	case REACH_NOT_LISTENING:
		return error_set(error, ERROR_UNREACHABLE,
				 "%s is up, but nothing listens on its RDMA port %d\n"
				 "Run 'modprobe rnbd_server' there, or give its port with --port.",
				 destination, port);
	case REACH_LISTENING:
		break;
	}
	return 0;
}
