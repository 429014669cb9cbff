#include "job/errand.h"

#include <fcntl.h>
#include <stdio.h>

#include "base/file.h"
#include "store.h"

int errand_send(Item *item, ErrandKind kind, json_object *request)
{
	AUTO_JSON json_object *owned = request;
	Step step = { .kind = STEP_ERRAND, .errand.kind = kind };

	item->errand_file = text_format(STATE_DIRECTORY "/errand-%s", secret_new().text);
	TEXT_COPY(step.errand.file, item->errand_file);

	int r = file_replace(AT_FDCWD, item->errand_file,
			     json_object_to_json_string_ext(owned, JSON_COMPACT));
	if (r < 0)
		return error_set(&item->error, ERROR_FAILED,
				 "cannot write to " STATE_DIRECTORY ": %s\nMake room in /run.", strerror(-r));
	return item_run_step(item, &step);
}

json_object *errand_collect(Item *item)
{
	json_object *rows = item->outcome->error.code ? nullptr : json_object_from_file(item->errand_file);

	item->error = item->outcome->error;
	if (!rows && !item->error.code)
		error_set(&item->error, ERROR_FAILED, "its result was lost\nTry again.");
	return rows;
}

void errand_forget(Item *item)
{
	if (item->errand_file)
		unlink(item->errand_file);
	free(TAKE(item->errand_file, nullptr));
}
