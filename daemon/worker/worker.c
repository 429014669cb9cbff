#include "worker/worker.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>

#include <sys/socket.h>

#include "base/bus-names.h"
#include "channel/call.h"
#include "steps/run.h"
#include "worker/child.h"

#define WORKERS_LOCK RUNTIME_DIRECTORY "/workers"
constexpr int IDLE_SECONDS = 5;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t thread_ended = PTHREAD_COND_INITIALIZER;
static unsigned threads, idle_threads;

static void *serve(void *unused);

/* With the lock held. If it fails, requests wait for a thread to come free. */
static void add_thread(void)
{
	pthread_t thread;

	if (pthread_create(&thread, nullptr, serve, nullptr) != 0)
		return;
	pthread_detach(thread);
	threads++;
	idle_threads++;
}

/* Returns false if this thread should end. One is always left to listen, however many are stuck. */
static bool take_request(StepRequest *request)
{
	for (;;) {
		ssize_t length = recv(CHILD_SOCKET, request, sizeof(*request), 0);
		bool quiet = length < 0 && (errno == EAGAIN || errno == EINTR);
		bool taken = length == sizeof(*request);

		pthread_mutex_lock(&lock);
		bool keep_listening = quiet && idle_threads == 1;
		if (!keep_listening && --idle_threads == 0 && taken)
			add_thread();
		pthread_mutex_unlock(&lock);

		if (!keep_listening)
			return taken;
		calls_hang_up_idle();
	}
}

static void *serve(void *unused)
{
	StepRequest request;
	StepReply reply = {};

	while (take_request(&request)) {
		reply.id = request.id;
		step_run(&request.step, &reply.outcome);

		pthread_mutex_lock(&lock);
		idle_threads++;
		pthread_mutex_unlock(&lock);
		send(CHILD_SOCKET, &reply, sizeof(reply), MSG_NOSIGNAL);
	}

	pthread_mutex_lock(&lock);
	threads--;
	pthread_cond_signal(&thread_ended);
	pthread_mutex_unlock(&lock);
	return nullptr;
}

/* Each worker locks the byte whose number is its daemon's process ID, for as long as it lives. */
static void show_presence(pid_t daemon)
{
	fcntl(open(WORKERS_LOCK, O_RDWR | O_CREAT | O_CLOEXEC, 0600), F_SETLK,
	      &(struct flock){ .l_type = F_RDLCK, .l_start = daemon, .l_len = 1 });
}

bool worker_of_earlier_daemon_lives(void)
{
	struct flock below = { .l_type = F_WRLCK, .l_len = getpid() },
		     above = { .l_type = F_WRLCK, .l_start = getpid() + 1 };
	AUTO_CLOSE int fd = open(WORKERS_LOCK, O_RDWR | O_CLOEXEC);

	return fcntl(fd, F_GETLK, &below) == 0 && fcntl(fd, F_GETLK, &above) == 0 &&
	       (below.l_type != F_UNLCK || above.l_type != F_UNLCK);
}

void worker_main(pid_t daemon)
{
	/* Closing a path to a dead server takes the driver 30 s. With this mark, no shutdown waits for it. */
	program_invocation_name[0] = '@';

	show_presence(daemon);
	setsockopt(CHILD_SOCKET, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){ .tv_sec = IDLE_SECONDS },
		   sizeof(struct timeval));

	mallopt(M_ARENA_MAX, 1);

	pthread_mutex_lock(&lock);
	add_thread();
	while (threads > 0)
		pthread_cond_wait(&thread_ended, &lock);
	pthread_mutex_unlock(&lock);
	exit(EXIT_SUCCESS);
}
