#include "steps/save.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "base/file.h"
#include "config/config.h"
#include "export/gate.h"
#include "steps/succession.h"

/* The administrator may have defined it, and not applied that yet. At boot, neither would count. */
static int check_undefined(const char *content, Error *error)
{
	CLEANUP(config_clear) Config own = {}, others = {};

	config_add_text(&own, "", content, strlen(content));
	config_add_folder(&others, CONFIG_DIRECTORY);
	INDEX_FOREACH(Entry, entry,
		      own.mappings.count  ? &own.mappings
		      : own.exports.count ? &own.exports
					  : &own.links) {
		const Entry *other = index_get(config_entries(&others, entry->kind), entry->name);

		if (other)
			return error_set(error, ERROR_CONFLICT,
					 "%s defines it already\nRun 'rnbd-tool apply' to go by that.",
					 other->file);
	}
	return 0;
}

int save_check_replaceable(const char *path, const char *content, Error *error)
{
	CLEANUP(config_clear) Config config = {};

	if (access(path, F_OK) < 0)
		return content ? check_undefined(content, error) : 0;
	config_add_file(&config, path);
	if (config.fault_count > 0)
		return error_set(error, ERROR_CONFLICT,
				 "%s has an error, and is left as it is: %.*s\nRepair or remove that file, "
				 "and run this again.",
				 path, error_cause_length(config.faults[0].error),
				 config.faults[0].error->text);
	if (config.mappings.count + config.exports.count + config.links.count > 1 || config.server_file)
		return error_set(
			error, ERROR_CONFLICT,
			"%s defines several items, and is left as it is\nMove it to " CONFIG_DIRECTORY ".",
			path);
	return 0;
}

int save_file(const Step *step, Outcome *outcome)
{
	const SaveOrder *order = &step->save;
	AUTO_CLOSE int draft = *order->draft ? open(order->draft, O_RDONLY | O_CLOEXEC) : -1;
	AUTO_FREE char *content = nullptr;
	int r = !*order->draft ? 0
		: draft < 0    ? -errno
			       : file_read_whole(draft, CONFIG_SIZE_MAX, &content, &(size_t){});

	unlink(order->draft);

	/* Files that share a number only take turns needlessly. */
	AUTO_CLOSE int turn = succession_enter(
		step, bytes_hash(order->path, strlen(order->path)) % GATE_NUMBER_FIRST, &outcome->error);
	if (turn < 0 || (order->file == KEPT_DEFINITION &&
			 save_check_replaceable(order->path, content, &outcome->error) < 0))
		return -1;
	if (r < 0 || (r = file_commit(order->path, content, order->file == KEPT_BINDING ? 0600 : 0644)) < 0)
		return error_set(&outcome->error, ERROR_FAILED,
				 "cannot %s %s: %s\nPut that right, and run this again.",
				 *order->draft ? "write" : "remove", order->path, strerror(-r));
	return 0;
}
