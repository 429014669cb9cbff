#include "saver.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "config/dump.h"
#include "log.h"
#include "store.h"
#include "worker/workers.h"

static void end_save(Object *object, const Error *error)
{
	Session *session = object->kind == OBJECT_MAPPING ? ((Mapping *)object)->session : nullptr;

	object->host->lanes[LANE_SAVES].running--;
	if (error->code)
		log_message(LOG_ERR, "%s is not saved: %.*s.", object_name(object), error_cause_length(error),
			    error->text);
	object_end_save(object, error, clock_now());
	if (session)
		object_touch(&session->object);
}

static void on_saved(void *owner, void *object, const Step *step, const Outcome *outcome)
{
	end_save(object, &outcome->error);
}

/* A step has a fixed size, so the content goes by way of /run. */
static int write_draft(const Object *object, json_object *json, SaveOrder *order, Error *error)
{
	AUTO_FREE char *content = text_format("%s\n", json_object_to_json_string_ext(json, JSON_PRETTY));

	snprintf(order->draft, sizeof(order->draft), STATE_DIRECTORY "/draft-%" PRIu64 ".%d", object->id,
		 getpid());

	int r = file_replace(AT_FDCWD, order->draft, content);
	return r < 0 ? error_set(error, ERROR_FAILED,
				 "cannot write to " STATE_DIRECTORY ": %s\nMake room in /run.", strerror(-r))
		     : 0;
}

void saver_update(Manager *manager, Object *object)
{
	Keeping *keeping = &object->keeping;

	if (!keeping->due || keeping->running || !lane_enter(&manager->host.lanes[LANE_SAVES], object))
		return;

	keeping->running = keeping->due & KEPT_BINDING ? KEPT_BINDING : KEPT_DEFINITION;
	keeping->due &= ~keeping->running;

	AUTO_JSON json_object *json = dump_kept_file(object, keeping->running);
	AUTO_FREE char *path = kept_path(object, keeping->running);
	Step step = { .kind = STEP_SAVE, .save.file = keeping->running };
	Error error;

	TEXT_COPY(step.save.path, path);
	if (json && write_draft(object, json, &step.save, &error) < 0)
		end_save(object, &error);
	else
		workers_submit(manager->workers, &step, on_saved, manager, object);
}
