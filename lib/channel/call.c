#include "channel/call.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <string.h>
#include <sys/utsname.h>

#include "base/index.h"
#include "channel/wire.h"
#include "kernel/probe.h"

#define CONNECT_PATIENCE (2 * SEC)
#define ANSWER_PATIENCE (8 * SEC)
#define IDLE_LIFETIME (6 * SEC)
#define SOURCE_PORT_FIRST 665

typedef struct Connection {
	struct rdma_event_channel *events;
	Wire wire;
} Connection;

/* The threads that work for one session take turns on one connection. */
typedef struct Line {
	char *session;
	unsigned users; /* Under lines_lock, as is the next. */
	Usec used_at;

	pthread_mutex_t turn;
	Connection *connection;
	Error failure;
	Usec failed_at;
} Line;

static pthread_mutex_t lines_lock = PTHREAD_MUTEX_INITIALIZER;
static Index lines;

static void connection_free(Connection *connection)
{
	if (!connection)
		return;
	wire_close(&connection->wire);
	if (connection->events)
		rdma_destroy_event_channel(connection->events);
	free(connection);
}

DEFINE_CLEANUP(Connection *, connection_free)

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

static int no_answer(const AddressPair *pair, Error *error)
{
	return error_set(error, ERROR_UNREACHABLE,
			 "rnbdd on %s does not answer\nCheck 'systemctl status rnbdd' and 'rnbd-tool export "
			 "list' there.",
			 ADDRESS_TEXT(&pair->destination));
}

static Connection *connect_over(const AddressPair *pair)
{
	CLEANUP(connection_free_pointer) Connection *connection = NEW(Connection);
	struct sockaddr_storage destination = address_to_socket(&pair->destination, CHANNEL_PORT);
	struct rdma_conn_param parameters = wire_parameters();
	Wire *wire = &connection->wire;
	const int patience = CONNECT_PATIENCE / MSEC;

	if (!(connection->events = rdma_create_event_channel()) ||
	    rdma_create_id(connection->events, &wire->id, NULL, RDMA_PS_TCP) < 0 ||
	    bind_privileged(wire->id, &pair->source) < 0 ||
	    !await_event(connection,
			 rdma_resolve_addr(wire->id, NULL, (struct sockaddr *)&destination, patience),
			 RDMA_CM_EVENT_ADDR_RESOLVED) ||
	    !await_event(connection, rdma_resolve_route(wire->id, patience), RDMA_CM_EVENT_ROUTE_RESOLVED) ||
	    wire_open(wire) < 0 ||
	    !await_event(connection, rdma_connect(wire->id, &parameters), RDMA_CM_EVENT_ESTABLISHED))
		return NULL;
	return TAKE(connection, NULL);
}

/* Returns a negative errno, and leaves MESSAGE as it is, if no answer comes. */
static int exchange(Connection *connection, Message *message)
{
	Wire *wire = &connection->wire;
	struct pollfd readable[] = { { wire->completions->fd, POLLIN }, { connection->events->fd, POLLIN } };
	struct utsname host;
	Error error;

	uname(&host);
	TEXT_COPY(message->host,
		  text_check_word("", host.nodename, sizeof(message->host), &error) < 0 ? "" : host.nodename);
	if (poll(&readable[1], 1, 0) > 0 || wire_send(wire, message) < 0)
		return -ECONNRESET;

	int size;
	while ((size = wire_receive(wire)) == -EAGAIN) {
		/* Once connected, any event means the end. */
		if (readable[1].revents)
			return -ECONNRESET;
		if (poll(readable, ELEMENTS(readable), ANSWER_PATIENCE / MSEC) == 0)
			return -ETIMEDOUT;
	}
	if (size >= 0 && message_decode(wire->buffers.incoming, size, message, &error) < 0)
		message_set_error(message, &error);
	return size;
}

int call_once(const AddressPair *pair, Message *message, Error *error)
{
	CLEANUP(connection_free_pointer) Connection *connection = connect_over(pair);

	return connection && exchange(connection, message) >= 0 ? 0 : no_answer(pair, error);
}

static int call_on_line(Line *line, const PairList *pairs, Message *message, Error *error)
{
	int r = line->connection ? exchange(line->connection, message) : -ENOTCONN;
	Reach reach[PATHS_MAX];
	PairList probed = *pairs;
	size_t best = 0;

	if (r >= 0)
		return 0;
	connection_free(TAKE(line->connection, NULL));
	if (r == -ETIMEDOUT)
		return no_answer(&pairs->items[0], error);

	if (probe_first(&probed, CHANNEL_PORT, 0, reach, &best, error) < 0)
		return pairs->count > 0 && reach[best] == REACH_NOT_LISTENING
			       ? no_answer(&probed.items[best], error)
			       : -1;
	if ((line->connection = connect_over(&probed.items[best])) &&
	    exchange(line->connection, message) >= 0)
		return 0;
	connection_free(TAKE(line->connection, NULL));
	return no_answer(&probed.items[best], error);
}

static Line *line_take(const char *session)
{
	pthread_mutex_lock(&lines_lock);
	Line *line = index_get(&lines, session);
	if (!line) {
		line = NEW(Line);
		line->session = text_duplicate(session);
		pthread_mutex_init(&line->turn, NULL);
		index_put(&lines, line->session, line);
	}
	line->users++;
	pthread_mutex_unlock(&lines_lock);
	pthread_mutex_lock(&line->turn);
	return line;
}

static void line_release(Line *line)
{
	pthread_mutex_unlock(&line->turn);
	pthread_mutex_lock(&lines_lock);
	line->users--;
	line->used_at = clock_now();
	pthread_mutex_unlock(&lines_lock);
}

int call_server(const char *session, const PairList *pairs, Message *message, Error *error)
{
	Usec asked_at = clock_now();
	Line *line = line_take(session);

	/* Those that waited for a call that failed would only fail too, one after another. */
	if (line->failed_at < asked_at && call_on_line(line, pairs, message, &line->failure) < 0)
		line->failed_at = clock_now();

	bool failed = line->failed_at >= asked_at;
	if (failed)
		*error = line->failure;
	line_release(line);
	return failed ? -1 : 0;
}

void calls_hang_up_idle(void)
{
	pthread_mutex_lock(&lines_lock);
	INDEX_FOREACH_REVERSE(Line, line, &lines)
		if (line->users == 0 && clock_now() - line->used_at > IDLE_LIFETIME) {
			index_remove(&lines, line->session, line);
			connection_free(line->connection);
			free(line->session);
			free(line);
		}
	pthread_mutex_unlock(&lines_lock);
}
