#include "worker/workers.h"

#include <errno.h>

#include <string.h>
#include <sys/socket.h>

#include "log.h"
#include "worker/child.h"
#include "worker/worker.h"

constexpr Usec RESPAWN_PAUSE = 100 * MSEC;

typedef TAILQ_HEAD(TaskQueue, Task) TaskQueue;

struct Task {
	StepRequest request;
	StepDone done;
	void *owner, *subject;
	const sd_event_source *socket; /* Of the worker that runs it. */
	TAILQ_ENTRY(Task) link;
};

struct Workers {
	sd_event *event;
	sd_event_source *socket; /* nullptr while there is no worker. */
	sd_event_source *respawn;
	TaskQueue unsent, running;
	uint64_t last_id;
};

static void finish(Workers *workers, Task *task, const Outcome *outcome)
{
	TAILQ_REMOVE(&workers->running, task, link);
	if (task->done)
		task->done(task->owner, task->subject, &task->request.step, outcome);
	free(task);
}

static void send_requests(Workers *workers)
{
	Task *task;

	if (!workers->socket)
		return;

	int fd = sd_event_source_get_io_fd(workers->socket);
	while ((task = TAILQ_FIRST(&workers->unsent)) &&
	       send(fd, &task->request, sizeof(task->request), MSG_DONTWAIT | MSG_NOSIGNAL) > 0) {
		task->socket = workers->socket;
		TAILQ_REMOVE(&workers->unsent, task, link);
		TAILQ_INSERT_TAIL(&workers->running, task, link);
	}
	sd_event_source_set_io_events(workers->socket, task ? EPOLLIN | EPOLLOUT : EPOLLIN);
}

static void respawn_soon(Workers *workers)
{
	sd_event_source_set_time_relative(workers->respawn, RESPAWN_PAUSE);
	sd_event_source_set_enabled(workers->respawn, SD_EVENT_ONESHOT);
}

static void on_worker_ended(Workers *workers, sd_event_source *socket)
{
	Outcome unknown = { .transient = true, .list = "" };

	if (socket == workers->socket) {
		log_message(LOG_WARNING, "The worker process ended; starting another.");
		workers->socket = nullptr;
		respawn_soon(workers);
	} else {
		sd_event_source_set_floating(sd_event_source_ref(socket), false);
	}

	error_set(&unknown.error, ERROR_FAILED,
		  "rnbdd's worker process was killed\nCheck the state, and try again.");
	for (Task *task = TAILQ_FIRST(&workers->running), *next; task; task = next) {
		next = TAILQ_NEXT(task, link);
		if (task->socket == socket)
			finish(workers, task, &unknown);
	}
	sd_event_source_disable_unref(socket);
}

static int on_socket(sd_event_source *source, int fd, uint32_t events, void *context)
{
	Workers *workers = context;
	StepReply reply;
	ssize_t length;
	Task *task;

	while ((length = recv(fd, &reply, sizeof(reply), MSG_DONTWAIT)) == sizeof(reply))
		TAILQ_FOREACH(task, &workers->running, link)
			/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it cannot follow TAILQ_REMOVE. */
			if (task->request.id == reply.id) {
				finish(workers, task, &reply.outcome);
				break;
			}

	if (length < 0 && errno == EAGAIN)
		send_requests(workers);
	else
		on_worker_ended(workers, source);
	return 0;
}

static int spawn(Workers *workers, Error *error)
{
	if (child_spawn(workers->event, "rnbdd-worker", worker_main, on_socket, workers, &workers->socket,
			error) < 0)
		return -1;
	send_requests(workers);
	return 0;
}

static int on_respawn(sd_event_source *source, uint64_t scheduled, void *context)
{
	Error error;

	if (spawn(context, &error) < 0) {
		log_message(LOG_ERR, "%s", error.text);
		respawn_soon(context);
	}
	return 0;
}

int workers_new(sd_event *event, Workers **result, Error *error)
{
	Workers *workers = *result = NEW(Workers);

	workers->event = event;
	TAILQ_INIT(&workers->unsent);
	TAILQ_INIT(&workers->running);

	int r = sd_event_add_time(event, &workers->respawn, CLOCK_MONOTONIC, FOREVER, MSEC, on_respawn,
				  workers);
	if (r < 0)
		return error_set(error, ERROR_FAILED, "cannot set up a timer: %s", strerror(-r));
	return spawn(workers, error);
}

void workers_free(Workers *workers)
{
	if (!workers)
		return;

	TAILQ_CONCAT(&workers->running, &workers->unsent, link);
	for (Task *task = TAILQ_FIRST(&workers->running), *next; task; task = next) {
		next = TAILQ_NEXT(task, link);
		free(task);
	}
	sd_event_source_disable_unref(workers->socket);
	sd_event_source_disable_unref(workers->respawn);
	free(workers);
}

void workers_replace(Workers *workers)
{
	sd_event_source *old = TAKE(workers->socket, nullptr);

	if (!old)
		return;
	shutdown(sd_event_source_get_io_fd(old), SHUT_WR);
	sd_event_source_set_io_events(old, EPOLLIN);
	sd_event_source_set_floating(old, true);
	sd_event_source_unref(old);
	respawn_soon(workers);
}

bool workers_busy(const Workers *workers)
{
	return !TAILQ_EMPTY(&workers->running) || !TAILQ_EMPTY(&workers->unsent);
}

Task *workers_submit(Workers *workers, const Step *step, StepDone done, void *owner, void *subject)
{
	Task *task = NEW(Task);

	task->request.id = ++workers->last_id;
	task->request.step = *step;
	task->request.step.daemon = getpid();
	task->done = done;
	task->owner = owner;
	task->subject = subject;
	TAILQ_INSERT_TAIL(&workers->unsent, task, link);
	send_requests(workers);
	return task;
}

void task_abandon(Task *task)
{
	task->done = nullptr;
}
