#include "server/listener.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/queue.h>
#include <sys/socket.h>

#include "channel/limits.h"
#include "channel/wire.h"
#include "fabric/fabric.h"
#include "kernel/route.h"
#include "worker/child.h"

constexpr int BACKLOG = 256;
constexpr Usec SILENCE_MAX = 15 * SEC;
constexpr Usec READING_LIFETIME = SEC;

typedef struct Caller {
	uint64_t number;
	Address address;
	Wire wire;
	sd_event_source *incoming, *silence;
	TAILQ_ENTRY(Caller) link;
} Caller;

static struct {
	sd_event *event;
	struct rdma_event_channel *events;
	struct rdma_cm_id *id;
	TAILQ_HEAD(, Caller) callers;
	uint64_t last_number;
	Limits limits;
	EndpointList endpoints;
	Fabric fabric;
	Usec endpoints_read_at, fabric_read_at;
} listener = { .callers = TAILQ_HEAD_INITIALIZER(listener.callers) };

static void drop(Caller *caller)
{
	limits_release(&listener.limits, &caller->address);
	TAILQ_REMOVE(&listener.callers, caller, link);
	sd_event_source_disable_unref(caller->incoming);
	sd_event_source_disable_unref(caller->silence);
	wire_close(&caller->wire);
	free(caller);
}

static int on_silence(sd_event_source *source, uint64_t scheduled, void *caller)
{
	drop(caller);
	return 0;
}

static int refuse(Caller *caller, const Error *error)
{
	Message answer = {};

	message_set_error(&answer, error);
	return wire_send(&caller->wire, &answer);
}

static void describe_end(const Caller *caller, Message *answer)
{
	Address own;

	if (clock_now() - listener.fabric_read_at > READING_LIFETIME) {
		fabric_read(&listener.fabric);
		listener.fabric_read_at = clock_now();
	}
	address_from_socket(rdma_get_local_addr(caller->wire.id), &own);

	AUTO_JSON json_object *end = fabric_describe_end(&listener.fabric, &own);
	TEXT_COPY(answer->list, json_object_to_json_string_ext(end, JSON_COMPACT));
}

/* Returns whether MESSAGE was about the path, and is now the answer. */
static bool answer_on_path(Caller *caller, Message *message)
{
	if (text_equal(message->topic, TOPIC_END))
		describe_end(caller, message);
	else if (text_equal(message->topic, TOPIC_BALLAST))
		message->size = wire_add_ballast(&caller->wire, true) < 0 ? 0 : caller->wire.ballast->rkey;
	else
		return text_equal(message->topic, TOPIC_ECHO);
	return true;
}

static int pass_on(Caller *caller, size_t size)
{
	Frame frame = { caller->number, caller->address, clock_now() };
	Error error;

	if (!limits_take_message(&listener.limits, &caller->address, clock_now()))
		return -EBUSY;
	if (message_decode(caller->wire.buffers.incoming, size, &frame.message, &error) < 0)
		return refuse(caller, &error);

	/* Reads of the ballast pass no limit, so a connection that has it is not kept. */
	if (!caller->wire.ballast)
		sd_event_source_set_time_relative(caller->silence, SILENCE_MAX);
	if (answer_on_path(caller, &frame.message))
		return wire_send(&caller->wire, &frame.message);
	return send(CHILD_SOCKET, &frame, sizeof(frame), MSG_NOSIGNAL) < 0 ? -errno : 0;
}

static int on_incoming(sd_event_source *source, int fd, uint32_t events, void *context)
{
	Caller *caller = context;
	int size = wire_receive(&caller->wire);

	if (size != -EAGAIN && (size < 0 || pass_on(caller, size) < 0))
		drop(caller);
	return 0;
}

static void admit(struct rdma_cm_id *id, bool greeted)
{
	struct rdma_conn_param parameters = wire_parameters();
	Address address;

	/* Any user of a listed host can connect, but only its root from a low port. */
	address_from_socket(rdma_get_peer_addr(id), &address);
	if (!greeted || ntohs(rdma_get_dst_port(id)) >= PRIVILEGED_PORTS ||
	    !limits_take_connection(&listener.limits, &address, clock_now())) {
		rdma_reject(id, nullptr, 0);
		rdma_destroy_id(id);
		return;
	}

	Caller *caller = id->context = NEW(Caller);
	caller->number = ++listener.last_number;
	caller->address = address;
	caller->wire.id = id;
	TAILQ_INSERT_TAIL(&listener.callers, caller, link);

	if (wire_open(&caller->wire) < 0 || wire_expect(&caller->wire) < 0 ||
	    sd_event_add_io(listener.event, &caller->incoming, caller->wire.completions->fd, EPOLLIN,
			    on_incoming, caller) < 0 ||
	    sd_event_add_time_relative(listener.event, &caller->silence, CLOCK_MONOTONIC, SILENCE_MAX, SEC,
				       on_silence, caller) < 0 ||
	    rdma_accept(id, &parameters) < 0)
		drop(caller);
}

static int on_connection_event(sd_event_source *source, int fd, uint32_t events, void *unused)
{
	struct rdma_cm_event *event;

	if (rdma_get_cm_event(listener.events, &event) < 0)
		return 0;

	const struct rdma_conn_param *parameters = &event->param.conn;
	enum rdma_cm_event_type type = event->event;
	struct rdma_cm_id *id = event->id;
	bool greeted = parameters->private_data_len >= sizeof(WIRE_GREETING) &&
		       memcmp(parameters->private_data, WIRE_GREETING, sizeof(WIRE_GREETING)) == 0;

	rdma_ack_cm_event(event);
	if (type == RDMA_CM_EVENT_CONNECT_REQUEST)
		admit(id, greeted);
	else if (type != RDMA_CM_EVENT_ESTABLISHED && id->context)
		drop(id->context);
	return 0;
}

/* Only a process that has the RDMA devices open can tell which addresses they serve. */
static void add_endpoints(Message *answer)
{
	if (clock_now() - listener.endpoints_read_at > READING_LIFETIME) {
		route_list_endpoints(&listener.endpoints);
		listener.endpoints_read_at = clock_now();
	}
	for (size_t i = 0; i < listener.endpoints.count; i++) {
		AUTO_FREE char *word = endpoint_format(&listener.endpoints.items[i]);

		message_add_word(answer, word);
	}
}

static int on_answer(sd_event_source *source, int fd, uint32_t events, void *unused)
{
	Caller *caller;
	Frame frame;

	if (recv(fd, &frame, sizeof(frame), 0) != sizeof(frame))
		return sd_event_exit(listener.event, 0);
	if (text_equal(frame.message.topic, TOPIC_HELLO))
		add_endpoints(&frame.message);

	TAILQ_FOREACH(caller, &listener.callers, link)
		if (caller->number == frame.connection)
			break;
	if (caller && wire_send(&caller->wire, &frame.message) < 0)
		drop(caller);
	return 0;
}

static int start(Error *error)
{
	struct sockaddr_storage any = address_to_socket(&(Address){ .kind = ADDRESS_IPV6 }, CHANNEL_PORT);

	if (rdma_require(error) < 0)
		return -1;
	if (!(listener.events = rdma_create_event_channel()) ||
	    fcntl(listener.events->fd, F_SETFL, O_NONBLOCK) < 0 ||
	    rdma_create_id(listener.events, &listener.id, nullptr, RDMA_PS_TCP) < 0 ||
	    rdma_set_option(listener.id, RDMA_OPTION_ID, RDMA_OPTION_ID_AFONLY, &(int){ false },
			    sizeof(int)) < 0 ||
	    rdma_bind_addr(listener.id, (struct sockaddr *)&any) < 0 || rdma_listen(listener.id, BACKLOG) < 0)
		return error_set(
			error, errno == EADDRINUSE ? ERROR_IN_USE : ERROR_FAILED,
			"cannot listen on RDMA port %d: %m\n'rdma resource show cm_id' lists who does.",
			CHANNEL_PORT);

	int r;
	if ((r = sd_event_new(&listener.event)) < 0 ||
	    (r = sd_event_add_io(listener.event, nullptr, listener.events->fd, EPOLLIN, on_connection_event,
				 nullptr)) < 0 ||
	    (r = sd_event_add_io(listener.event, nullptr, CHILD_SOCKET, EPOLLIN, on_answer, nullptr)) < 0)
		return error_set(error, ERROR_FAILED, "cannot set up the event loop: %s", strerror(-r));
	return 0;
}

void listener_main(pid_t daemon)
{
	Error error = {};
	Frame first = {};

	if (start(&error) < 0)
		message_set_error(&first.message, &error);
	send(CHILD_SOCKET, &first, sizeof(first), MSG_NOSIGNAL);
	if (!error.code)
		sd_event_loop(listener.event);

	/* At once: the next daemon needs the port. */
	_exit(EXIT_SUCCESS);
}
