#include "binder.h"

#include <sys/utsname.h>

#include "plan/bind.h"
#include "plan/plan.h"
#include "worker/workers.h"

typedef struct Lookup {
	char *key;
	MappingQueue waiting;
} Lookup;

struct Binder {
	Manager *manager;
	Index lookups;
	MappingQueue postponed;
};

Binder *binder_new(Manager *manager)
{
	Binder *binder = NEW(Binder);

	binder->manager = manager;
	TAILQ_INIT(&binder->postponed);
	return binder;
}

static Mapping *take_first(MappingQueue *queue)
{
	Mapping *mapping = TAILQ_FIRST(queue);

	if (mapping) {
		mapping_enqueue(mapping, nullptr);
		object_touch(&mapping->object);
	}
	return mapping;
}

static void release_all(MappingQueue *queue)
{
	while (take_first(queue))
		continue;
}

static void lookup_free(Binder *binder, Lookup *lookup)
{
	release_all(&lookup->waiting);
	index_remove(&binder->lookups, lookup->key, lookup);
	free(lookup->key);
	free(lookup);
}

void binder_free(Binder *binder)
{
	if (!binder)
		return;
	INDEX_FOREACH_REVERSE(Lookup, lookup, &binder->lookups)
		lookup_free(binder, lookup);
	index_clear(&binder->lookups);
	release_all(&binder->postponed);
	free(binder);
}

static int try_bind(Binder *binder, Mapping *mapping, const Contact *contact)
{
	struct utsname host;
	Error error;

	/* Asked each time: at boot, the name may be set after we start. */
	uname(&host);

	int binding = mapping_bind(mapping, host.nodename, contact, &error);
	if (binding < 0)
		mapping_fail(mapping, &error);
	else if (binding == BINDING_LATER)
		mapping_enqueue(mapping, &binder->postponed);
	return binding;
}

static void on_looked_up(void *owner, void *subject, const Step *step, const Outcome *outcome)
{
	Lookup *lookup = subject;

	for (Mapping *mapping; (mapping = take_first(&lookup->waiting));)
		if (outcome->error.code)
			mapping_fail(mapping, &outcome->error);
		else if (mapping->goal == MAPPING_ATTACHED)
			try_bind(owner, mapping, &outcome->contact);
	lookup_free(owner, lookup);
}

void binder_bind(Binder *binder, Mapping *mapping)
{
	const MappingSpec *spec = &mapping->spec;
	Step step;

	if (mapping->goal != MAPPING_ATTACHED && !mapping->session)
		mapping_enqueue(mapping, nullptr);
	if (mapping->session || mapping->queue || mapping->goal != MAPPING_ATTACHED)
		return;
	if (clock_now() < mapping->backoff.until) {
		mapping_enqueue(mapping, &binder->postponed);
		return;
	}
	if (try_bind(binder, mapping, nullptr) != BINDING_NEEDS_LOOKUP)
		return;

	AUTO_FREE char *paths = text_list_join(&spec->paths, " ");
	AUTO_FREE char *key = text_format("%s %s %s", transport_names[spec->transport], spec->server, paths);
	Lookup *lookup = index_get(&binder->lookups, key);

	if (!lookup) {
		lookup = NEW(Lookup);
		lookup->key = TAKE(key, nullptr);
		TAILQ_INIT(&lookup->waiting);
		index_put(&binder->lookups, lookup->key, lookup);
		plan_look_up(spec->transport, spec->server, paths, &step);
		workers_submit(binder->manager->workers, &step, on_looked_up, binder, lookup);
	}
	mapping_enqueue(mapping, &lookup->waiting);
}

void binder_tick(Binder *binder, Usec now)
{
	for (Mapping *mapping = TAILQ_FIRST(&binder->postponed), *next; mapping; mapping = next) {
		next = TAILQ_NEXT(mapping, queue_link);
		if (now >= mapping->backoff.until) {
			mapping_enqueue(mapping, nullptr);
			object_touch(&mapping->object);
		}
	}
}
