#include "fabric/errand.h"

#include <fcntl.h>

#include "steps/succession.h"

/* Above the numbers of gates and files. */
#define FABRIC_TURN (GATE_NUMBER_FIRST + GATE_NUMBER_COUNT)

static const struct {
	int (*run)(json_object *request, json_object *rows, Error *error);
	bool changes;
} errands[] = {
	[ERRAND_LIST] = { errand_list },       [ERRAND_CHECK] = { errand_check },
	[ERRAND_PING] = { errand_ping },       [ERRAND_SET_UP] = { errand_set_up, true },
	[ERRAND_TUNE] = { errand_tune, true },
};

int errand_run(const Step *step, Outcome *outcome)
{
	const ErrandOrder *order = &step->errand;
	AUTO_CLOSE int turn =
		errands[order->kind].changes ? succession_enter(step, FABRIC_TURN, &outcome->error) : -1;
	AUTO_CLOSE int fd = open(order->file, O_RDWR | O_APPEND | O_CLOEXEC);
	AUTO_JSON json_object *request = json_object_from_fd(fd), *rows = must(json_object_new_array());

	/* The daemon removes the file when nobody waits any more. */
	if (!request)
		return error_set(&outcome->error, ERROR_CANCELLED, "it was cancelled");
	if (outcome->error.code || errands[order->kind].run(request, rows, &outcome->error) < 0)
		return -1;
	if (ftruncate(fd, 0) < 0 || json_object_to_fd(fd, rows, JSON_COMPACT) < 0)
		return error_set(&outcome->error, ERROR_FAILED,
				 "it was done, but its result cannot be written\nMake room in /run.");
	return 0;
}

json_object *row_add(json_object *rows)
{
	json_object *row = must(json_object_new_object());

	json_object_array_add(rows, row);
	return row;
}

void row_add_setting(json_object *rows, const char *name, const char *setting, const char *before,
		     const char *after, const char *notice)
{
	json_object *row = row_add(rows);

	json_add(row, "name", json_text(name));
	json_add(row, "setting", json_text(setting));
	json_add(row, "before", json_text(before));
	json_add(row, "after", json_text(after));
	json_add(row, "changed", json_object_new_boolean(!text_equal(before, after)));
	json_add(row, "reason", json_text(notice));
	json_add(row, "error", nullptr);
}
