#include "job/job.h"

#include "base/parse.h"
#include "bus/bus.h"
#include "log.h"
#include "worker/workers.h"

/* Well above the 30 s that the driver takes to give up on a server. */
#define DEFAULT_PATIENCE (2 * MINUTE)

struct Jobs {
	TAILQ_HEAD(, Job) all;
	ItemQueue ready, watching;
};

Jobs *jobs_new(void)
{
	Jobs *jobs = NEW(Jobs);

	TAILQ_INIT(&jobs->all);
	TAILQ_INIT(&jobs->ready);
	TAILQ_INIT(&jobs->watching);
	return jobs;
}

static void item_enqueue(Item *item, ItemQueue *queue)
{
	if (item->queue)
		TAILQ_REMOVE(item->queue, item, link);
	if (queue)
		TAILQ_INSERT_TAIL(queue, item, link);
	item->queue = queue;
}

static void move_all(ItemQueue *from, ItemQueue *to)
{
	while (!TAILQ_EMPTY(from))
		item_enqueue(TAILQ_FIRST(from), to);
}

static void terms_clear(Terms *terms)
{
	free(terms->options.path);
	text_list_clear(&terms->options.clients);
	json_object_put(terms->settings);
}

static int terms_read(Terms *terms, Error *error)
{
	terms->options.role = ROLE_UNSET;
	terms->options.settings = SESSION_SETTINGS_UNSET;
	return terms->type->keys ? json_read_keys(terms->settings, terms->type->keys, &terms->options, error)
				 : 0;
}

/* Returns whether it had delegated. */
static bool end_delegation(Item *item)
{
	if (item->terms == &item->job->terms)
		return false;
	terms_clear(item->terms);
	free(TAKE(item->terms, &item->job->terms));
	return true;
}

static void job_free(Job *job)
{
	TAILQ_REMOVE(&job->manager->jobs->all, job, link);
	object_clear(&job->object);
	for (size_t i = 0; i < job->count; i++) {
		end_delegation(job->items[i]);
		spec_clear(&job->items[i]->former);
		free(job->items[i]->subject);
		free(job->items[i]->name);
		free(job->items[i]->text);
		free(job->items[i]->outcome);
		free(job->items[i]);
	}
	free(job->items);
	terms_clear(&job->terms);
	if (job->state)
		job->free_state(job->state);
	json_object_put(job->result);
	free(job);
}

void jobs_free(Jobs *jobs)
{
	for (Job *job = jobs ? TAILQ_FIRST(&jobs->all) : NULL, *next; job; job = next) {
		next = TAILQ_NEXT(job, link);
		job_free(job);
	}
	free(jobs);
}

bool jobs_busy(const Jobs *jobs)
{
	return !TAILQ_EMPTY(&jobs->all);
}

Item *job_add_item(Job *job, const char *subject)
{
	Item *item = NEW(Item);

	item->job = job;
	item->terms = &job->terms;
	item->subject = text_duplicate(subject);
	item->name = text_duplicate(SHOWN(subject));
	TAILQ_INIT(&item->followers);
	job->items = must(reallocarray(job->items, job->count + 1, sizeof(Item *)));
	return job->items[job->count++] = item;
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

void item_set_name(Item *item, const char *name)
{
	free(item->name);
	item->name = text_escape(name);
}

bool item_claim(Item *item, Object *object)
{
	if (object->item) {
		item_enqueue(item, &object->item->followers);
		return false;
	}
	object->item = item;
	item->object = object;
	object_touch(object);
	return true;
}

int item_fail(Item *item, const Error *error)
{
	item->error = *error;
	return -1;
}

static void release(Item *item)
{
	if (item->object) {
		item->object->item = NULL;
		object_touch(TAKE(item->object, NULL));
	}
	move_all(&item->followers, &item->job->manager->jobs->ready);
}

int item_start_over(Item *item)
{
	item_enqueue(item, &item->job->manager->jobs->ready);
	release(item);
	return ITEM_PENDING;
}

int item_watch(Item *item)
{
	item_enqueue(item, &item->job->manager->jobs->watching);
	return ITEM_PENDING;
}

void item_enter_phase(Item *item, int phase)
{
	item->phase = phase;
	item->phase_began = clock_now();
}

static void on_step_done(void *owner, void *subject, const Step *step, const Outcome *outcome)
{
	Item *item = subject;

	item->task = NULL;
	item->outcome = NEW(Outcome);
	*item->outcome = *outcome;
	if (item->object)
		object_touch(item->object);
	else
		item_enqueue(item, &item->job->manager->jobs->ready);
}

int item_run_step(Item *item, const Step *step)
{
	free(TAKE(item->outcome, NULL));
	item->task = workers_submit(item->job->manager->workers, step, on_step_done, NULL, item);
	return ITEM_PENDING;
}

static void forget_progress(Item *item)
{
	if (item->task)
		task_abandon(TAKE(item->task, NULL));
	free(TAKE(item->outcome, NULL));
	item->phase = 0;
	item->saving = item->displacing = false;
}

int item_delegate(Item *item, const char *subject, const Terms *terms)
{
	free(TAKE(item->subject, text_duplicate(subject)));
	item->terms = NEW(Terms);
	*item->terms = *terms;
	item->changed = false;
	forget_progress(item);
	return terms_read(item->terms, &item->error) < 0 ? -1 : terms->type->begin(item);
}

void item_note_origin(Item *item, const Object *object)
{
	if (item->changed && !item->text && object->keeping.origin && !object_is_saved(object))
		item->text = text_format("%s is defined in %s, which brings back what it says at boot or "
					 "with 'rnbd-tool apply'",
					 object_name(object), object->keeping.origin);
}

static int check_saved(const Object *object, Error *error)
{
	int r = object_check_saved(object, error);

	if (object->kind == OBJECT_SESSION)
		INDEX_FOREACH(Mapping, mapping, &object->host->mappings)
			if (r > 0 && mapping_belongs_in(mapping, (const Session *)object))
				r = object_check_saved(&mapping->object, error);
	return r;
}

static int await_saving(Item *item)
{
	if (!item->object || !item->terms->type->save)
		return ITEM_DONE;
	if (!TAKE(item->saving, true))
		item->terms->type->save(item);
	return check_saved(item->object, &item->error);
}

static void item_settle(Item *item, int result)
{
	Job *job = item->job;

	if (result == ITEM_DONE)
		result = await_saving(item);
	if (result == ITEM_PENDING)
		return;

	if (result > 0)
		error_clear(&item->error);
	else if (item->saving)
		error_prefix(&item->error, "the change to %s holds, but is not saved", item->name);
	else
		error_prefix(&item->error, "cannot %s %s", item->terms->type->verb,
			     *item->name ? item->name : "''");
	item->changed &= result > 0 || item->saving;
	forget_progress(item);
	if (end_delegation(item) && result > 0) {
		item->partly_done |= item->changed;
		item_start_over(item);
		return;
	}

	if (result < 0)
		free(TAKE(item->text, NULL));
	item->changed |= item->partly_done;
	item_enqueue(item, NULL);
	release(item);
	item->done = true;
	job->done++;
	if (!job->fixed_deadline)
		job->deadline = clock_now() + DEFAULT_PATIENCE;
	object_touch(&job->object);
}

static int read_timeout(Job *job, Error *error)
{
	const char *text = json_get_text(job->terms.settings, "timeout");
	Usec timeout = job->terms.type->harmless ? FOREVER : DEFAULT_PATIENCE;

	if (text && parse_duration("timeout", text, &timeout, error) < 0)
		return -1;
	job->fixed_deadline = text != NULL;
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
		.watcher = watcher ? *watcher : (JobWatcher){ 0 },
	};
	object_init(&job->object, OBJECT_JOB, &manager->host);
	TAILQ_INSERT_TAIL(&manager->jobs->all, job, link);
	for (size_t i = 0; i < subjects->count; i++)
		job_add_item(job, subjects->items[i]);

	if (read_timeout(job, error) < 0 || terms_read(&job->terms, error) < 0 ||
	    (type->prepare && type->prepare(job, error) < 0)) {
		job_free(job);
		return NULL;
	}
	for (size_t i = 0; i < job->count; i++)
		item_enqueue(job->items[i], &manager->jobs->ready);
	return job;
}

static char *item_activity(const Item *item)
{
	const Host *host = &item->job->manager->host;
	const Object *object = item->object;
	char *reason = NULL;

	if (item->saving) {
		reason = text_duplicate("waiting for the disk that it is saved on");
	} else if (item->task) {
		reason = text_format("looking for %s", SHOWN(item->subject));
	} else if (!object && item->job->terms.type == &job_wait) {
		const Mapping *mapping = host_find_mapping(host, item->subject, NULL);

		reason = mapping ? mapping_reason(mapping) : text_duplicate("it is not mapped");
	} else if (!object) {
		reason = text_duplicate("waiting for an earlier request to finish");
	} else if (object->kind == OBJECT_MAPPING && !((const Mapping *)object)->disk.sequence) {
		reason = mapping_reason((const Mapping *)object);
	} else if (object->kind == OBJECT_SESSION) {
		PATH_FOREACH(path, (const Session *)object)
			if (path->transient && !reason)
				reason = path_reason(path);
	}
	return reason ?: text_duplicate("waiting for the driver");
}

char *job_activity(const Job *job)
{
	for (size_t i = 0; i < job->count; i++)
		if (!job->items[i]->done)
			return item_activity(job->items[i]);
	return NULL;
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
		item_enqueue(item, NULL);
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
	move_all(&jobs->watching, &jobs->ready);
	begin_all(&jobs->ready);

	for (Job *job = TAILQ_FIRST(&jobs->all), *next; job; job = next) {
		next = TAILQ_NEXT(job, link);
		if (job->done < job->count)
			continue;

		log_failures(job);
		bus_retract(job->manager->bus, &job->object);
		if (job->watcher.finished)
			job->watcher.finished(job, job->watcher.context);
		job_free(job);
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
	{ 0 },
};

const FieldTable job_fields = { "Job", "verb,done,total,activity", fields };
