/* Our own socket, which needs no bus daemon. Anyone may connect, so what one user can hold is limited. */
#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <systemd/sd-daemon.h>

#include "bus/internal.h"

constexpr int CONNECTIONS_PER_USER = 128;
constexpr int UNPRIVILEGED_CONNECTIONS = 512;
constexpr int UNREAD_REPLIES_MAX = 4;
constexpr int UNREAD_SIGNALS_MAX = 65536;

#define OUR_UNIQUE_NAME ":1.0"

static void drop_if_queued(Connection *connection, uint64_t limit)
{
	uint64_t queued;

	/* sd-bus then reports a disconnection, at a moment when that is safe to handle. */
	if (!connection->system && sd_bus_get_n_queued_write(connection->link, &queued) >= 0 &&
	    queued > limit)
		shutdown(sd_bus_get_fd(connection->link), SHUT_RDWR);
}

void socket_drop_if_deaf(Connection *connection)
{
	drop_if_queued(connection, UNREAD_SIGNALS_MAX);
}

/* As much of a bus daemon as busctl and the usual bindings need. */
static int answer_as_bus_daemon(Connection *connection, sd_bus_message *call)
{
	const char *member = sd_bus_message_get_member(call);

	connection->subscribed |= text_equal(member, "AddMatch");
	if (text_equal(member, "Hello"))
		return sd_bus_reply_method_return(call, "s", ":1.1");
	if (text_equal(member, "GetNameOwner"))
		return sd_bus_reply_method_return(call, "s", OUR_UNIQUE_NAME);
	if (text_equal(member, "AddMatch") || text_equal(member, "RemoveMatch"))
		return sd_bus_reply_method_return(call, nullptr);
	return sd_bus_reply_method_errorf(call, SD_BUS_ERROR_UNKNOWN_METHOD,
					  "This is rnbdd, not a bus daemon.");
}

static int on_message(sd_bus_message *message, void *context, sd_bus_error *unused)
{
	Connection *connection = context;

	if (is_disconnection(message)) {
		connection_free(connection);
		return 1;
	}
	if (connection->uid != 0)
		drop_if_queued(connection, UNREAD_REPLIES_MAX);
	if (sd_bus_message_is_method_call(message, DBUS_NAME, nullptr) <= 0)
		return 0;
	answer_as_bus_daemon(connection, message);
	return 1;
}

static bool has_room_for(const Bus *bus, uid_t uid)
{
	unsigned all = 0, own = 0;
	const Connection *connection;

	TAILQ_FOREACH(connection, &bus->connections, entry) {
		all += connection->uid != 0;
		own += connection->uid == uid;
	}
	return uid == 0 || (all < UNPRIVILEGED_CONNECTIONS && own < CONNECTIONS_PER_USER);
}

static int on_client(sd_event_source *source, int listener, uint32_t events, void *context)
{
	AUTO_CLOSE int fd = accept4(listener, nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC);
	socklen_t size = sizeof(struct ucred);
	Connection *connection;
	struct ucred peer;
	sd_id128_t id;
	sd_bus *link;

	if (fd < 0 || getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) < 0 ||
	    !has_room_for(context, peer.uid) || sd_id128_randomize(&id) < 0 || sd_bus_new(&link) < 0)
		return 0;

	int owned = TAKE(fd, -1);
	sd_bus_set_fd(link, owned, owned);
	sd_bus_set_server(link, true, id);
	sd_bus_set_sender(link, OUR_UNIQUE_NAME);
	if (connection_start(context, link, on_message, &connection) == 0)
		connection->uid = peer.uid;
	return 0;
}

static int open_listener(void)
{
	const struct sockaddr_un address = { AF_UNIX, DAEMON_SOCKET };

	if (sd_listen_fds(true) > 0)
		return SD_LISTEN_FDS_START;

	AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	unlink(DAEMON_SOCKET);
	if (fd < 0 || bind(fd, (const struct sockaddr *)&address, sizeof(address)) < 0 ||
	    chmod(DAEMON_SOCKET, 0666) < 0 || listen(fd, SOMAXCONN) < 0)
		return -errno;
	return TAKE(fd, -1);
}

int socket_listen(Bus *bus, Error *error)
{
	int r = open_listener();

	if (r < 0 ||
	    (r = sd_event_add_io(bus->manager->event, &bus->listener, r, EPOLLIN, on_client, bus)) < 0)
		return error_set(error, ERROR_FAILED, "cannot listen on " DAEMON_SOCKET ": %s", strerror(-r));
	sd_event_source_set_io_fd_own(bus->listener, true);
	return 0;
}
