#include "job/internal.h"

#include <malloc.h>

#include "base/parse.h"
#include "bus/bus.h"
#include "log.h"

constexpr int LARGE_JOB = 100; /* Items. What they took is worth giving back. */

Jobs *jobs_new(void)
{
	Jobs *jobs = NEW(Jobs);

	TAILQ_INIT(&jobs->all);
	TAILQ_INIT(&jobs->ready);
	TAILQ_INIT(&jobs->watching);
	return jobs;
}

static void job_free(Job *job)
{
	TAILQ_REMOVE(&job->manager->jobs->all, job, link);
	object_clear(&job->object);
	for (size_t i = 0; i < job->count; i++)
		item_free(job->items[i]);
	free(job->items);
	terms_clear(&job->terms);
	if (job->state)
		job->free_state(job->state);
	json_object_put(job->result);
	free(job);
}

void jobs_free(Jobs *jobs)
{
	for (Job *job = jobs ? TAILQ_FIRST(&jobs->all) : nullptr, *next; job; job = next) {
		next = TAILQ_NEXT(job, link);
		job_free(job);
	}
	free(jobs);
}

bool jobs_busy(const Jobs *jobs)
{
	return !TAILQ_EMPTY(&jobs->all);
}

bool jobs_take_batch_progress(Jobs *jobs)
{
	return TAKE(jobs->batch_progressed, false);
}

int job_take_flag(Job *job, const char *key, bool *flag, Error *error)
{
	json_object *value = json_object_object_get(job->terms.settings, key);

	if (value && !json_object_is_type(value, json_type_boolean))
		return error_set(error, ERROR_INVALID, "'%s' must be true or false", key);
	*flag = json_object_get_boolean(value);
	json_object_object_del(job->terms.settings, key);
	return 0;
}

static int read_timeout(Job *job, Error *error)
{
	const char *text = json_get_text(job->terms.settings, "timeout");
	Usec timeout = job->terms.type->harmless ? FOREVER : DEFAULT_PATIENCE;

	if (text && parse_duration("timeout", text, &timeout, error) < 0)
		return -1;
	job->fixed_deadline = text != nullptr;
	job->deadline = timeout == FOREVER ? FOREVER : clock_now() + timeout;
	json_object_object_del(job->terms.settings, "timeout");
	return 0;
}

Job *job_start(Manager *manager, const JobType *type, const TextList *subjects, json_object *settings,
	       const JobWatcher *watcher, Error *error)
{
	Job *job = NEW(Job);

	*job = (Job){
		.manager = manager,
		.terms = { type, json_object_get(settings) },
		.watcher = watcher ? *watcher : (JobWatcher){},
	};
	object_init(&job->object, OBJECT_JOB, &manager->host);
	TAILQ_INSERT_TAIL(&manager->jobs->all, job, link);
	for (size_t i = 0; i < subjects->count; i++)
		job_add_item(job, subjects->items[i]);

	if (read_timeout(job, error) < 0 || terms_read(&job->terms, error) < 0 ||
	    (type->prepare && type->prepare(job, error) < 0)) {
		job_free(job);
		return nullptr;
	}
	for (size_t i = 0; i < job->count; i++)
		item_enqueue(job->items[i], &manager->jobs->ready);
	return job;
}

char *job_activity(const Job *job)
{
	for (size_t i = 0; i < job->count; i++)
		if (!job->items[i]->done)
			return item_activity(job->items[i]);
	return nullptr;
}

static void job_stop(Job *job, ErrorCode code)
{
	for (size_t i = 0; i < job->count; i++) {
		Item *item = job->items[i];

		if (item->done)
			continue;

		AUTO_FREE char *activity = item_activity(item);
		if (code == ERROR_CANCELLED)
			error_set(&item->error, code, "it was cancelled");
		else
			error_set(&item->error, code,
				  "the time is up: %s\nCheck the server, or allow more with --timeout.",
				  activity);

		const JobType *type = item->terms->type;
		bool done = item->object && !item->saving && type->abandon &&
			    type->abandon(item) == ITEM_DONE && type == job->terms.type;
		item_settle(item, done ? ITEM_DONE : -1);
	}
}

void job_cancel(Job *job)
{
	job_stop(job, ERROR_CANCELLED);
}

void jobs_review(Object *object)
{
	Item *item = object->item;

	if (item)
		item_settle(item, item->saving ? ITEM_DONE : item->terms->type->review(item));
}

static void begin_all(ItemQueue *queue)
{
	for (Item *item; (item = TAILQ_FIRST(queue));) {
		item_enqueue(item, nullptr);
		item_settle(item, item->terms->type->begin(item));
	}
}

bool jobs_begin_items(Jobs *jobs)
{
	bool any = !TAILQ_EMPTY(&jobs->ready);

	begin_all(&jobs->ready);
	return any;
}

static void log_failures(const Job *job)
{
	for (size_t i = 0; i < job->count && !job->terms.type->harmless; i++) {
		const Error *error = &job->items[i]->error;

		if (error->code)
			log_message(LOG_NOTICE, "%s: %.*s.",
				    job->watcher.finished ? "Request failed" : "Configuration",
				    error_cause_length(error), error->text);
	}
}

void jobs_conclude(Jobs *jobs)
{
	items_move_all(&jobs->watching, &jobs->ready);
	begin_all(&jobs->ready);

	for (Job *job = TAILQ_FIRST(&jobs->all), *next; job; job = next) {
		next = TAILQ_NEXT(job, link);
		if (job->done < job->count)
			continue;

		log_failures(job);
		log_flush();
		bus_retract(job->manager->bus, &job->object);
		if (job->watcher.finished)
			job->watcher.finished(job, job->watcher.context);

		bool large = job->count >= LARGE_JOB;
		job_free(job);
		if (large)
			malloc_trim(0);
	}
}

void jobs_tick(Jobs *jobs, Usec now)
{
	Job *job;

	TAILQ_FOREACH(job, &jobs->all, link) {
		for (size_t i = 0; i < job->count; i++)
			if (job->items[i]->object &&
			    (job->count == 1 || job->items[i]->object->kind == OBJECT_SESSION))
				object_touch(job->items[i]->object);
		if (now >= job->deadline)
			job_stop(job, ERROR_TIMED_OUT);
		else if (job->watcher.progress)
			job->watcher.progress(job, job->watcher.context);
	}
}

#define GET(name, value) DEFINE_GETTER(Job, job, name, value)

GET(verb, json_text(job->terms.type->verb))
GET(done, json_object_new_uint64(job->done))
GET(total, json_object_new_uint64(job->count))
GET(activity, field_take_text(job_activity(job)))

static const Field fields[] = {
	{ "verb", FIELD_TEXT, get_verb, "what was asked" },
	{ "done", FIELD_NUMBER, get_done, "items that have ended" },
	{ "total", FIELD_NUMBER, get_total, "all items" },
	{ "activity", FIELD_TEXT, get_activity, "what it waits for", .counter = true },
	{},
};

const FieldTable job_fields = { "Job", "verb,done,total,activity", fields };
