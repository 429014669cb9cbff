#include "worker/child.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#include "base/memory.h"

int child_spawn(sd_event *event, const char *name, void (*run)(pid_t daemon), sd_event_io_handler_t handler,
		void *context, sd_event_source **source, Error *error)
{
	int pair[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) < 0)
		return error_set(error, ERROR_FAILED, "cannot start %s: %m", name);

	/* The socket tells of its end, so there is nothing to wait for. */
	signal(SIGCHLD, SIG_IGN);

	AUTO_CLOSE int ours = pair[0], theirs = pair[1];
	pid_t daemon = getpid(), pid = fork();
	if (pid == 0) {
		/* Keep nothing of the daemon's open: its lock and its sockets must go with it. */
		dup2(theirs, CHILD_SOCKET);
		closefrom(CHILD_SOCKET + 1);
		prctl(PR_SET_NAME, name);
		signal(SIGCHLD, SIG_DFL);
		run(daemon);
	}

	int r = pid < 0 ? -errno : sd_event_add_io(event, source, ours, EPOLLIN, handler, context);
	if (r < 0)
		return error_set(error, ERROR_FAILED, "cannot start %s: %s", name, strerror(-r));
	return sd_event_source_set_io_fd_own(*source, TAKE(ours, -1) >= 0);
}
