#include "reconcile.h"

#include "binder.h"
#include "bus/bus.h"
#include "job/job.h"
#include "links.h"
#include "log.h"
#include "observer.h"
#include "plan/plan.h"
#include "plan/progress.h"
#include "store.h"
#include "worker/workers.h"

static void on_step_done(void *owner, void *subject, const Step *step, const Outcome *outcome)
{
	Manager *manager = owner;

	observer_after_step(manager->observer, subject, step);
	step_end(subject, step, outcome, clock_now());
}

static Plan advance(Manager *manager, Object *object)
{
	Step step;
	Plan plan = plan_next(object, clock_now(), &step);

	if (plan == PLAN_STEP) {
		step_begin(object, &step);
		workers_submit(manager->workers, &step, on_step_done, manager, object);
	}
	return plan;
}

/* Returns whether it has to wait for its session. */
static bool advance_mapping(Manager *manager, Mapping *mapping)
{
	Session *session = mapping->session;
	bool waits = advance(manager, &mapping->object) == PLAN_WAIT;

	if (waits && !mapping->queue)
		object_touch(&session->object);
	mapping_enqueue(mapping, waits ? &session->waiting : NULL);
	return waits;
}

/* Nothing reaches the kernel before its record is written, so that a new daemon can always carry on. */
static void save_mapping(Manager *manager, Mapping *mapping)
{
	Error error;

	if (store_save(manager->store, &mapping->session->object, &error) == 0 &&
	    store_save(manager->store, &mapping->object, &error) == 0)
		return;
	if (!mapping->object.recorded && mapping->managed && mapping->goal == MAPPING_ATTACHED)
		mapping_fail(mapping, &error);
}

static void publish_if(Manager *manager, Object *object, bool visible)
{
	if (visible)
		bus_publish(manager->bus, object);
	else
		bus_retract(manager->bus, object);
}

static void forget(Manager *manager, Object *object)
{
	store_remove(manager->store, object);
	bus_retract(manager->bus, object);
}

static void reconcile_mapping(Manager *manager, Mapping *mapping)
{
	Object *object = &mapping->object;

	binder_bind(manager->binder, mapping);
	links_update(manager->links, mapping);
	if (mapping->session)
		save_mapping(manager, mapping);
	log_mapping_state(mapping);
	jobs_review(object);
	publish_if(manager, object, mapping->named);
	if (object->changed)
		return;

	if (mapping_is_gone(mapping) && !object->item) {
		links_forget(manager->links, mapping);
		forget(manager, object);
		mapping_free(mapping);
	} else if (mapping->session) {
		advance_mapping(manager, mapping);
	}
}

static void reconcile_session(Manager *manager, Session *session)
{
	Object *object = &session->object;
	Mapping *first;

	jobs_review(object);
	if (!session->present && session->members == 0 && !object->item && !session->retired)
		session_retire(session);
	store_save(manager->store, object, &(Error){ 0 });
	publish_if(manager, object, !session->retired);

	if (session->retired && TAILQ_EMPTY(&session->paths) && !object->busy) {
		forget(manager, object);
		session_free(session);
		return;
	}

	/* A mapping that changed is not saved yet. Its own turn puts it back. */
	while ((first = TAILQ_FIRST(&session->waiting)))
		if (first->object.changed)
			mapping_enqueue(first, NULL);
		else if (advance_mapping(manager, first))
			break;
	advance(manager, object);
	PATH_FOREACH(path, session)
		advance(manager, &path->object);
}

static void reconcile_path(Manager *manager, Path *path)
{
	bool listed = path_is_listed(path) && !path->session->retired;

	publish_if(manager, &path->object, listed);
	if (!listed && !path->object.busy)
		path_free(path);
}

void reconcile(Manager *manager)
{
	Object *object;

	do {
		while ((object = host_next_changed(&manager->host)))
			if (object->kind == OBJECT_MAPPING)
				reconcile_mapping(manager, (Mapping *)object);
			else if (object->kind == OBJECT_SESSION)
				reconcile_session(manager, (Session *)object);
			else if (object->kind == OBJECT_PATH)
				reconcile_path(manager, (Path *)object);
			else
				bus_publish(manager->bus, object);
	} while (jobs_begin_items(manager->jobs));

	jobs_conclude(manager->jobs);
}
