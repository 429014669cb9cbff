#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <systemd/sd-daemon.h>

#include "boot/departure.h"
#include "boot/follower.h"
#include "log.h"
#include "manager.h"
#include "server/udev-query.h"

static const char help[] =
	"Usage: rnbdd\n"
	"\n"
	"The daemon behind rnbd-tool. It runs in the foreground, and unmaps nothing when it stops.\n"
	"\n"
	"  -h, --help     show this help\n"
	"      --version  show the version\n"
	"\n"
	"Example:\n"
	"  systemctl enable --now rnbdd\n";

static int run(bool leaving, Error *error)
{
	CLEANUP(manager_free_pointer) Manager *manager = manager_new();
	sigset_t stop_signals;

	if (geteuid() != 0)
		return error_set(error, ERROR_DENIED, "only root can run rnbdd");

	umask(0022);
	sigemptyset(&stop_signals);
	sigaddset(&stop_signals, SIGTERM);
	sigaddset(&stop_signals, SIGINT);
	sigaddset(&stop_signals, SIGHUP);
	sigprocmask(SIG_BLOCK, &stop_signals, nullptr);
	signal(SIGPIPE, SIG_IGN);

	manager->host.leaving = leaving;
	if (manager_start(manager, error) < 0)
		return -1;
	if (leaving)
		return depart(manager, error);

	log_message(LOG_INFO, "Ready, with %zu mappings.", manager->host.mappings.count);
	sd_notify(false, "READY=1");
	int r = sd_event_loop(manager->event);
	sd_notify(false, "STOPPING=1");
	return r < 0 ? error_set(error, ERROR_FAILED, "the event loop failed: %s", strerror(-r)) : 0;
}

int main(int argc, char **argv)
{
	Error error = {};

	/* At once: in udev's sandbox, what a sanitizer does at exit fails. */
	if (argc == 3 && text_equal(argv[1], "--is-exported"))
		_exit(device_is_exported(argv[2]) ? EXIT_SUCCESS : EXIT_FAILURE);
	if (argc == 1)
		run(false, &error);
	else if (text_equal(argv[1], "--shut-down"))
		run(true, &error);
	else if (text_equal(argv[1], "--follow-boot"))
		follow_boot(&error);
	else if (text_equal(argv[1], "--help") || text_equal(argv[1], "-h"))
		fputs(help, stdout);
	else if (text_equal(argv[1], "--version"))
		puts("rnbdd " PROJECT_VERSION);
	else
		error_set(&error, ERROR_INVALID, "unexpected argument '%s'\nSee 'rnbdd --help'.",
			  SHOWN(argv[1]));

	/* LeakSanitizer waits for a child of its own at exit. */
	signal(SIGCHLD, SIG_DFL);
	if (error.code)
		log_message(LOG_ERR, "%s", error.text);
	return error_exit_status(error.code);
}
