/* One item of a job: its turn on an object, its steps, and its end. */
#include "job/errand.h"
#include "job/internal.h"
#include "worker/workers.h"

void item_enqueue(Item *item, ItemQueue *queue)
{
	if (item->queue)
		TAILQ_REMOVE(item->queue, item, link);
	if (queue)
		TAILQ_INSERT_TAIL(queue, item, link);
	item->queue = queue;
}

void items_move_all(ItemQueue *from, ItemQueue *to)
{
	while (!TAILQ_EMPTY(from))
		item_enqueue(TAILQ_FIRST(from), to);
}

void terms_clear(Terms *terms)
{
	free(terms->options.path);
	text_list_clear(&terms->options.clients);
	json_object_put(terms->settings);
}

int terms_read(Terms *terms, Error *error)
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
		item->object->item = nullptr;
		object_touch(TAKE(item->object, nullptr));
	}
	items_move_all(&item->followers, &item->job->manager->jobs->ready);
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

	item->task = nullptr;
	item->outcome = NEW(Outcome);
	*item->outcome = *outcome;
	if (item->object)
		object_touch(item->object);
	else
		item_enqueue(item, &item->job->manager->jobs->ready);
}

int item_run_step(Item *item, const Step *step)
{
	free(TAKE(item->outcome, nullptr));
	item->task = workers_submit(item->job->manager->workers, step, on_step_done, nullptr, item);
	return ITEM_PENDING;
}

static void forget_progress(Item *item)
{
	if (item->task)
		task_abandon(TAKE(item->task, nullptr));
	free(TAKE(item->outcome, nullptr));
	errand_forget(item);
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

void item_settle(Item *item, int result)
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
		free(TAKE(item->text, nullptr));
	item->changed |= item->partly_done;
	item_enqueue(item, nullptr);
	release(item);
	item->done = true;
	job->done++;
	job->manager->jobs->batch_progressed |= job->count > 1 && job->done < job->count;
	if (!job->fixed_deadline)
		job->deadline = clock_now() + DEFAULT_PATIENCE;
	object_touch(&job->object);
}

char *item_activity(const Item *item)
{
	const Host *host = &item->job->manager->host;
	const Object *object = item->object;
	char *reason = nullptr;

	if (item->saving) {
		reason = text_duplicate("waiting for the disk that it is saved on");
	} else if (item->task) {
		reason = text_format("looking for %s", SHOWN(item->subject));
	} else if (!object && item->job->terms.type == &job_wait) {
		const Mapping *mapping = host_find_mapping(host, item->subject, nullptr);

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

void item_free(Item *item)
{
	end_delegation(item);
	errand_forget(item);
	spec_clear(&item->former);
	free(item->subject);
	free(item->name);
	free(item->text);
	free(item->outcome);
	free(item);
}
