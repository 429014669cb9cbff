#include "reconcile.h"

#include "binder.h"
#include "bus/bus.h"
#include "job/job.h"
#include "kernel/hold.h"
#include "links.h"
#include "log.h"
#include "observer.h"
#include "plan/plan.h"
#include "plan/progress.h"
#include "plan/trust.h"
#include "saver.h"
#include "server/folders.h"
#include "server/server.h"
#include "store.h"
#include "worker/workers.h"

/* LANE_COUNT for none: sessions have limits of their own, and a fence waits for nothing. */
static unsigned lane_of(const Step *step)
{
	if (step->kind == STEP_RESOLVE)
		return LANE_NAMES;
	return step->kind == STEP_OPEN_GATE || step->kind == STEP_IDENTIFY ? LANE_GATES : LANE_COUNT;
}

static void on_step_done(void *owner, void *subject, const Step *step, const Outcome *outcome)
{
	Manager *manager = owner;

	if (lane_of(step) < LANE_COUNT)
		manager->host.lanes[lane_of(step)].running--;
	observer_after_step(manager->observer, subject, step);
	step_end(subject, step, outcome, clock_now());
}

static Plan advance(Manager *manager, Object *object)
{
	Step step;
	Plan plan = plan_next(object, clock_now(), &step);

	if (plan != PLAN_STEP)
		return plan;

	if (lane_of(&step) < LANE_COUNT && !lane_enter(&manager->host.lanes[lane_of(&step)], object))
		return PLAN_WAIT;
	step_begin(object, &step, clock_now());
	workers_submit(manager->workers, &step, on_step_done, manager, object);
	return PLAN_STEP;
}

/* Returns whether it has to wait for its session. */
static bool advance_mapping(Manager *manager, Mapping *mapping)
{
	Session *session = mapping->session;
	bool waits = advance(manager, &mapping->object) == PLAN_WAIT;

	if (waits && !mapping->queue)
		object_touch(&session->object);
	mapping_enqueue(mapping, waits ? &session->waiting : nullptr);
	return waits;
}

/* Nothing reaches the kernel before its record is written, so that a new daemon can always carry on. */
static void save_mapping(Manager *manager, Mapping *mapping)
{
	Error error;

	if ((!mapping->session || store_save(manager->store, &mapping->session->object, &error) == 0) &&
	    store_save(manager->store, &mapping->object, &error) == 0)
		return;
	if (!mapping->object.recorded && mapping->session && !mapping->object.busy && mapping->managed &&
	    mapping->goal == MAPPING_ATTACHED)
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

/* Its step may be waiting for that very I/O, so this cannot be the next step. */
static void release_if_stuck(Mapping *mapping)
{
	const Item *item = mapping->object.item;
	bool forced =
		item && item->displacing && item->terms->type == &job_unmap && item->terms->options.force;

	if (mapping->object.busy && (mapping_must_release(mapping) || (forced && mapping->hold.queueing)) &&
	    hold_release(mapping->hold.uuid) == 0)
		mapping->hold.queueing = false;
}

static bool is_let_go(const Object *object)
{
	return !object->item && !object->keeping.origin && !object_is_saving(object);
}

static void reconcile_mapping(Manager *manager, Mapping *mapping)
{
	Object *object = &mapping->object;

	release_if_stuck(mapping);
	binder_bind(manager->binder, mapping);
	links_update(manager->links, mapping);
	log_mapping_state(mapping);
	if (mapping->session && mapping_is_gone(mapping) && object->keeping.origin) {
		links_forget(manager->links, mapping);
		mapping_leave(mapping);
	}
	save_mapping(manager, mapping);
	saver_update(manager, object);
	jobs_review(object);
	publish_if(manager, object, mapping->named);
	if (object->changed)
		return;

	if (mapping_is_gone(mapping) && is_let_go(object)) {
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
	store_save(manager->store, object, &(Error){});
	publish_if(manager, object, !session->retired);

	if (session->retired && TAILQ_EMPTY(&session->paths) && !object->busy && !session->watch.busy) {
		forget(manager, object);
		session_free(session);
		return;
	}

	/* A mapping that changed is not saved yet. Its own turn puts it back. */
	while ((first = TAILQ_FIRST(&session->waiting)))
		if (first->object.changed)
			mapping_enqueue(first, nullptr);
		else if (advance_mapping(manager, first))
			break;
	advance(manager, object);
	advance(manager, &session->watch);
	PATH_FOREACH(path, session) {
		advance(manager, &path->object);
		advance(manager, &path->pulse.object);
	}
}

static void reconcile_path(Manager *manager, Path *path)
{
	bool listed = path_is_listed(path) && !path->session->retired;

	publish_if(manager, &path->object, listed);
	log_path_state(path);
	if (!listed && !path->object.busy && !path->pulse.object.busy)
		path_free(path);
}

/* A gate that no record tells of would never be closed. */
static void save_export(Manager *manager, Export *export)
{
	Error error;

	if (store_save(manager->store, &export->object, &error) == 0)
		return;
	GRANT_FOREACH(grant, export)
		if (!grant->leaving && !grant->gate_open) {
			grant->failure = error;
			backoff_extend(&grant->backoff, SEC, SEC, clock_now());
		}
}

static void reconcile_export(Manager *manager, Export *export)
{
	Object *object = &export->object;

	save_export(manager, export);
	saver_update(manager, object);
	GRANT_FOREACH(grant, export)
		folders_update(grant);
	jobs_review(object);
	publish_if(manager, object, !TAILQ_EMPTY(&export->grants));
	if (object->changed)
		return;

	if (TAILQ_EMPTY(&export->grants) && is_let_go(object)) {
		forget(manager, object);
		export_free(export);
	} else {
		advance(manager, object);
	}
}

static void reconcile_namespace(Manager *manager, Namespace *namespace)
{
	Object *object = &namespace->object;

	if (namespace->references == 0 && !object->busy) {
		forget(manager, object);
		namespace_free(namespace);
		return;
	}
	store_save(manager->store, object, &(Error){});
	publish_if(manager, object, namespace->grants.count > 0);
	advance(manager, object);
}

static void reconcile_object(Manager *manager, Object *object)
{
	switch (object->kind) {
	case OBJECT_MAPPING:
		reconcile_mapping(manager, (Mapping *)object);
		break;
	case OBJECT_SESSION:
		reconcile_session(manager, (Session *)object);
		break;
	case OBJECT_PATH:
		reconcile_path(manager, (Path *)object);
		break;
	case OBJECT_EXPORT:
		reconcile_export(manager, (Export *)object);
		break;
	case OBJECT_NAMESPACE:
		reconcile_namespace(manager, (Namespace *)object);
		break;
	default:
		bus_publish(manager->bus, object);
	}
}

static Object *next_object(Host *host)
{
	for (Lane *lane = host->lanes; lane < host->lanes + LANE_COUNT; lane++) {
		Object *first = TAILQ_FIRST(&lane->waiting);

		if (first && TAILQ_EMPTY(&host->changed) && lane->running < LANE_STEPS_MAX) {
			TAILQ_REMOVE(&lane->waiting, first, queued_link);
			first->lane = nullptr;
			return first;
		}
	}
	return host_next_changed(host);
}

void reconcile(Manager *manager)
{
	do {
		for (Object *object; (object = next_object(&manager->host));)
			reconcile_object(manager, object);
		server_update(manager->server);
	} while (jobs_begin_items(manager->jobs) || !TAILQ_EMPTY(&manager->host.changed));

	jobs_conclude(manager->jobs);
}
