/* The verbs on configuration files. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

#include "config/config.h"
#include "verb/verbs.h"

#define FILES_HELP                                                                                           \
	"With no FILE, read " CONFIG_DIRECTORY "/*.json and what is saved. The FILE - is standard input."

typedef struct File {
	char *name;
	char *bytes;
	size_t size;
} File;

/* Read once: a pipe cannot be read again for a second try on the system bus. */
static struct {
	File *items;
	size_t count;
} files;

static char *name_file(const char *typed)
{
	AUTO_FREE char *path = realpath(typed, nullptr);

	if (text_equal(typed, "-"))
		return text_duplicate("standard input");
	return text_duplicate(path && !config_is_host_file(typed) && config_is_host_file(path) ? path
											       : typed);
}

static void report_fault(Report *report, const char *file, const Error *error)
{
	Result result = { file, .error = *error };

	error_prefix(&result.error, "%s", SHOWN(file));
	report_add(report, &result);
}

static void read_files(const TextList *names, Report *report)
{
	files.items = must(calloc(names->count + 1, sizeof(File)));
	for (size_t i = 0; i < names->count; i++) {
		const char *typed = names->items[i];
		AUTO_FREE char *name = name_file(typed), *bytes = nullptr;
		AUTO_CLOSE int fd =
			text_equal(typed, "-") ? dup(STDIN_FILENO) : open(typed, O_RDONLY | O_CLOEXEC);
		size_t size = 0;
		Error error;

		if (config_read_bytes(fd < 0 ? -errno : fd, &bytes, &size, &error) < 0)
			report_fault(report, name, &error);
		else
			files.items[files.count++] =
				(File){ TAKE(name, nullptr), TAKE(bytes, nullptr), size };
	}
}

static int write_files(sd_bus_message *call, const Command *command)
{
	int r = sd_bus_message_open_container(call, SD_BUS_TYPE_ARRAY, "(say)");

	for (const File *file = files.items; r >= 0 && file < files.items + files.count; file++)
		if ((r = sd_bus_message_open_container(call, SD_BUS_TYPE_STRUCT, "say")) >= 0 &&
		    (r = sd_bus_message_append(call, "s", file->name)) >= 0 &&
		    (r = sd_bus_message_append_array(call, SD_BUS_TYPE_BYTE, file->bytes, file->size)) >= 0)
			r = sd_bus_message_close_container(call);
	return r < 0 ? r : sd_bus_message_close_container(call);
}

static int run_apply(const Command *command, Error *error)
{
	Command careful = *command;
	Report report = { &careful };

	read_files(&command->arguments, &report);
	/* A file that cannot be read may list anything. */
	if (report.status != 0)
		careful.values[OPTION_PRUNE] = (TextList){};
	if ((report.status == 0 || files.count > 0) && report_change(&report, write_files, error) < 0) {
		json_object_put(report.json);
		return -1;
	}
	return report_finish(&report);
}

const Verb verb_apply = {
	.name = "apply",
	.arguments = "[FILE...]",
	.summary = "make this host match its configuration",
	.details = "Map and export what the files list, and change only what differs. See "
		   "rnbd.json(5).\n" FILES_HELP,
	.examples = "apply --dry-run\napply --prune\napply staging.json",
	.options = WITH(DRY_RUN) | WITH(PRUNE) | WITH(TIMEOUT),
	.run = run_apply,
	.method = "Apply",
	.result_key = "action",
};

static int run_check(const Command *command, Error *error)
{
	CLEANUP(config_clear) Config config = {};
	Report report = { command };

	read_files(&command->arguments, &report);
	if (command->arguments.count == 0)
		config_add_host(&config);
	for (const File *file = files.items; file < files.items + files.count; file++)
		config_add_text(&config, file->name, file->bytes, file->size);
	config_settle_sessions(&config);

	for (const Fault *fault = config.faults; fault < config.faults + config.fault_count; fault++)
		report_fault(&report, fault->file, fault->error);
	if (report.status == 0 && !command_option(command, OPTION_JSON))
		printf("No errors. Files: %zu, mappings: %zu, exports: %zu, links: %zu.\n",
		       config.files.count, config.mappings.count, config.exports.count, config.links.count);
	return report_finish(&report);
}

const Verb verb_config_check = {
	.name = "config check",
	.arguments = "[FILE...]",
	.summary = "look for errors in configuration files",
	.details = "Check files as 'apply' would read them. This needs neither root nor rnbdd.\n" FILES_HELP,
	.examples = "config check\nconfig check staging.json",
	.run = run_check,
};

static int run_dump(const Command *command, Error *error)
{
	AUTO_FREE char *json = nullptr;

	if (client_dump(&json, error) < 0)
		return -1;
	puts(json);
	return 0;
}

const Verb verb_config_dump = {
	.name = "config dump",
	.arguments = "",
	.summary = "print what runs as a configuration file",
	.details = "Print the mappings and exports in the form that 'apply' reads, also those mapped by "
		   "other means.",
	.examples = "config dump",
	.run = run_dump,
	.reads_only = true,
};
