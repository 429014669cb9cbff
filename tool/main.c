#include <signal.h>
#include <stdio.h>

#include "client.h"
#include "complete.h"
#include "print/help.h"
#include "print/result.h"

static int run(int argc, char **argv, Command *command, Error *error)
{
	if (command_parse(argc, argv, command, error) < 0) {
		if (argc == 1)
			help_print(stderr, command);
		return -1;
	}
	if (command_option(command, OPTION_HELP))
		help_print(stdout, command);
	else if (command_option(command, OPTION_VERSION))
		puts("rnbd-tool " PROJECT_VERSION);
	else
		return command->verb->run(command, error);
	return 0;
}

int main(int argc, char **argv)
{
	CLEANUP(command_clear) Command command = {};
	Error error = {};

	if (argc > 1 && text_equal(argv[1], COMPLETE_OPTION))
		return complete(argc - 1, argv + 1);

	int status = run(argc, argv, &command, &error);
	if (status < 0)
		status = result_print_failure(&command, &error);
	if (fflush(stdout) != 0 || ferror(stdout)) {
		perror("rnbd-tool: cannot write the output");
		status = status ?: EXIT_FAILURE;
	}
	if (client_was_interrupted() && status != 0) {
		/* A shell stops its script only if we die of the signal. */
		raise(SIGINT);
		return 128 + SIGINT;
	}
	return status;
}
