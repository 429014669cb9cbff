#include "server/server.h"

#include <errno.h>
#include <sys/socket.h>

#include "export/export.h"
#include "log.h"
#include "server/answer.h"
#include "worker/child.h"

/* Long enough for the clients of the last export to hear that they were fenced. */
constexpr Usec LINGER = 6 * SEC;
/* An earlier daemon's listener may still have the port for a moment. */
constexpr Usec PORT_PATIENCE = SEC;

typedef struct Call {
	Question question;
	bool answered;
	Frame answer;
	TAILQ_ENTRY(Call) link;
} Call;

struct Server {
	Manager *manager;
	Secret name;
	sd_event_source *socket; /* nullptr while there is no listener. */
	bool listening;
	Error failure;
	Backoff backoff;
	TAILQ_HEAD(, Call) calls;
};

Server *server_new(Manager *manager)
{
	Server *server = NEW(Server);

	server->manager = manager;
	server->name = secret_new();
	TAILQ_INIT(&server->calls);
	return server;
}

static void stop(Server *server)
{
	for (Call *call = TAILQ_FIRST(&server->calls), *next; call; call = next) {
		next = TAILQ_NEXT(call, link);
		free(call);
	}
	TAILQ_INIT(&server->calls);
	server->socket = sd_event_source_disable_unref(server->socket);
	server->listening = false;
}

void server_free(Server *server)
{
	if (server)
		stop(server);
	free(server);
}

void server_restart(Server *server)
{
	stop(server);
	server->backoff = (Backoff){};
}

void server_notice_links(Server *server)
{
	server->name = secret_new();
}

static void fail(Server *server, const Error *error)
{
	stop(server);
	backoff_extend(&server->backoff, 50 * MSEC, 10 * SEC, clock_now());
	if (error->code == ERROR_IN_USE && server->backoff.delay < PORT_PATIENCE)
		return;
	if (!text_equal(error->text, server->failure.text))
		log_message(LOG_WARNING, "Clients cannot reach this server: %.*s.", error_cause_length(error),
			    error->text);
	server->failure = *error;
}

static int on_frame(sd_event_source *source, int fd, uint32_t events, void *context)
{
	Server *server = context;
	AUTO_FREE Call *call = NEW(Call);
	Frame *frame = &call->question.frame;
	ssize_t length = recv(fd, frame, sizeof(*frame), MSG_DONTWAIT);
	Error error;

	if (length < 0 && errno == EAGAIN)
		return 0;
	if (length != sizeof(*frame)) {
		error_set(&error, ERROR_FAILED, "the listening process ended");
		fail(server, &error);
	} else if (frame->connection) {
		call->question.asked_at = clock_now();
		TAILQ_INSERT_TAIL(&server->calls, call, link);
		call = nullptr;
	} else if (message_get_error(&frame->message, &error) < 0) {
		fail(server, &error);
	} else {
		server->listening = true;
		server->backoff = (Backoff){};
		error_clear(&server->failure);
		INDEX_FOREACH(Export, export, &server->manager->host.exports)
			if (export->object.item)
				object_touch(&export->object);
	}
	return 0;
}

/* Questions on one export take turns, or two writers could take the turn from each other for ever. */
static bool has_to_queue(const Server *server, const Call *call)
{
	const char *export = call->question.frame.message.export;

	for (const Call *earlier = TAILQ_FIRST(&server->calls); *export && earlier != call;
	     earlier = TAILQ_NEXT(earlier, link))
		/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it cannot follow TAILQ_REMOVE. */
		if (!earlier->answered && text_equal(earlier->question.frame.message.export, export))
			return true;
	return false;
}

static void answer_calls(Server *server)
{
	for (Call *call = TAILQ_FIRST(&server->calls), *next; call; call = next) {
		next = TAILQ_NEXT(call, link);
		if (!call->answered && !has_to_queue(server, call))
			call->answered =
				answer_question(server->manager, &call->question, &call->answer.message);

		call->answer.connection = call->question.frame.connection;
		call->answer.message.server = server->name;
		if (call->answered && send(sd_event_source_get_io_fd(server->socket), &call->answer,
					   sizeof(Frame), MSG_DONTWAIT | MSG_NOSIGNAL) > 0) {
			TAILQ_REMOVE(&server->calls, call, link);
			free(call);
		}
	}
}

static bool is_wanted(const Server *server)
{
	const Host *host = &server->manager->host;

	return !host->leaving &&
	       (host->gates.count > 0 || (host->fenced_at && clock_now() - host->fenced_at < LINGER));
}

void server_update(Server *server)
{
	Error error;

	if (!is_wanted(server)) {
		server_restart(server);
		error_clear(&server->failure);
	} else if (server->socket) {
		answer_calls(server);
	} else if (clock_now() >= server->backoff.until &&
		   child_spawn(server->manager->event, "rnbdd-listener", listener_main, on_frame, server,
			       &server->socket, &error) < 0) {
		fail(server, &error);
	}
}

bool server_busy(const Server *server)
{
	return !TAILQ_EMPTY(&server->calls) || (server->socket && server->manager->host.gates.count == 0) ||
	       (server->backoff.until && !server->failure.code);
}

int server_check_listening(const Server *server, Error *error)
{
	if (!server->failure.code)
		return server->listening;
	*error = server->failure;
	return -1;
}
