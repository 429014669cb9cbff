#include "channel/connection.h"

#include <errno.h>
#include <poll.h>
#include <sys/utsname.h>

constexpr Usec CONNECT_PATIENCE = 2 * SEC;
constexpr Usec ANSWER_PATIENCE = 8 * SEC;
constexpr int SOURCE_PORT_FIRST = 665;

void connection_close(Connection *connection)
{
	if (!connection)
		return;
	wire_close(&connection->wire);
	if (connection->events)
		rdma_destroy_event_channel(connection->events);
	free(connection);
}

/* Fails unless the call that gave STARTED worked, and the next event is the one expected. */
static bool await_event(const Connection *connection, int started, enum rdma_cm_event_type expected)
{
	struct pollfd readable = { .fd = connection->events->fd, .events = POLLIN };
	struct rdma_cm_event *event;

	if (started < 0 || poll(&readable, 1, CONNECT_PATIENCE / MSEC) <= 0 ||
	    rdma_get_cm_event(connection->events, &event) < 0)
		return false;

	bool came = event->event == expected;
	rdma_ack_cm_event(event);
	return came;
}

static int bind_privileged(struct rdma_cm_id *id, const Address *source)
{
	int r = rdma_set_option(id, RDMA_OPTION_ID, RDMA_OPTION_ID_REUSEADDR, &(int){ true }, sizeof(int));

	for (int port = SOURCE_PORT_FIRST; port < CHANNEL_PORT; port++) {
		struct sockaddr_storage address = address_to_socket(source, port);

		if ((r = rdma_bind_addr(id, (struct sockaddr *)&address)) == 0 || errno != EADDRINUSE)
			break;
	}
	return r;
}

int error_no_answer(const AddressPair *pair, Error *error)
{
	return error_set(error, ERROR_UNREACHABLE,
			 "rnbdd on %s does not answer\nCheck 'systemctl status rnbdd' and 'rnbd-tool export "
			 "list' there.",
			 ADDRESS_TEXT(&pair->destination));
}

Connection *connection_open(const AddressPair *pair)
{
	AUTO_CONNECTION Connection *connection = NEW(Connection);
	struct sockaddr_storage destination = address_to_socket(&pair->destination, CHANNEL_PORT);
	struct rdma_conn_param parameters = wire_parameters();
	Wire *wire = &connection->wire;
	const int patience = CONNECT_PATIENCE / MSEC;

	if (!(connection->events = rdma_create_event_channel()) ||
	    rdma_create_id(connection->events, &wire->id, nullptr, RDMA_PS_TCP) < 0 ||
	    bind_privileged(wire->id, &pair->source) < 0 ||
	    !await_event(connection,
			 rdma_resolve_addr(wire->id, nullptr, (struct sockaddr *)&destination, patience),
			 RDMA_CM_EVENT_ADDR_RESOLVED) ||
	    !await_event(connection, rdma_resolve_route(wire->id, patience), RDMA_CM_EVENT_ROUTE_RESOLVED) ||
	    wire_open(wire) < 0 ||
	    !await_event(connection, rdma_connect(wire->id, &parameters), RDMA_CM_EVENT_ESTABLISHED))
		return nullptr;
	return TAKE(connection, nullptr);
}

int connection_await(Connection *connection)
{
	struct pollfd readable[] = { { connection->wire.completions->fd, POLLIN },
				     { connection->events->fd, POLLIN } };
	int size;

	while ((size = wire_receive(&connection->wire)) == -EAGAIN) {
		/* Once connected, any event means the end. */
		if (readable[1].revents)
			return -ECONNRESET;
		if (poll(readable, ELEMENTS(readable), ANSWER_PATIENCE / MSEC) == 0)
			return -ETIMEDOUT;
	}
	return size;
}

int connection_exchange(Connection *connection, Message *message)
{
	Wire *wire = &connection->wire;
	struct utsname host;
	Error error;

	uname(&host);
	TEXT_COPY(message->host,
		  text_check_word("", host.nodename, sizeof(message->host), &error) < 0 ? "" : host.nodename);
	if (poll(&(struct pollfd){ connection->events->fd, POLLIN }, 1, 0) > 0 ||
	    wire_send(wire, message) < 0)
		return -ECONNRESET;

	int size = connection_await(connection);
	if (size >= 0 && message_decode(wire->buffers.incoming, size, message, &error) < 0)
		message_set_error(message, &error);
	return size;
}
