#include "watch/fio.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "base/file.h"

constexpr int REPORT_SIZE_MAX = 16 << 20;

/* The disk is its standard input, so that it cannot become another meanwhile. */
static int spawn_and_wait(char **arguments, int disk, int output, Error *error)
{
	posix_spawn_file_actions_t actions;
	int status;
	pid_t pid;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, disk, STDIN_FILENO);
	posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);

	int r = posix_spawnp(&pid, arguments[0], &actions, nullptr, arguments, environ);
	posix_spawn_file_actions_destroy(&actions);
	if (r != 0)
		return error_set(error, ERROR_UNSUPPORTED,
				 "cannot run fio: %s\nInstall it, on Debian with 'apt-get install fio'.",
				 strerror(r));
	if (waitpid(pid, &status, 0) < 0 || status != 0)
		return error_set(error, ERROR_FAILED, "fio failed\nIt says why above.");
	return 0;
}

json_object *fio_run(int disk, const char *options, Usec runtime, Error *error)
{
	AUTO_FREE char *line = text_format("fio --name=bench --filename=/proc/self/fd/0 "
					   "--allow_file_create=0 --direct=1 --ioengine=libaio "
					   "--time_based --runtime=%" PRIu64
					   "ms --group_reporting --norandommap --output-format=json %s",
					   runtime / MSEC, options);
	CLEANUP(text_list_clear) TextList arguments = {};
	AUTO_CLOSE int output = memfd_create("fio", MFD_CLOEXEC);
	AUTO_FREE char *text = nullptr;

	LIST_FOREACH_WORD(word, line)
		text_list_add(&arguments, word);
	text_list_add(&arguments, nullptr);
	if (spawn_and_wait(arguments.items, disk, output, error) < 0)
		return nullptr;

	lseek(output, 0, SEEK_SET);
	file_read_whole(output, REPORT_SIZE_MAX, &text, &(size_t){});

	/* Notes may come before the report. */
	AUTO_JSON json_object *report = json_tokener_parse(strchrnul(text, '{'));
	json_object *job = nullptr;
	if (json_pointer_get(report, "/jobs/0", &job) < 0)
		error_set(error, ERROR_FAILED, "fio's report cannot be read");
	return json_object_get(job);
}
