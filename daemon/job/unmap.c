#include "config/config.h"
#include "job/options.h"

enum {
	PHASE_USUAL,
	PHASE_SERVER_AWAY,
};

static int prepare(Job *job, Error *error)
{
	if (job->terms.options.all == (job->count > 0))
		return error_set(error, ERROR_INVALID,
				 "name the devices to unmap, or use --all, but not both");

	INDEX_FOREACH(Mapping, mapping, &job->manager->host.mappings)
		if (job->terms.options.all && mapping->managed &&
		    (job->terms.options.forget || !mapping_is_parked(mapping)))
			job_add_item(job, mapping->spec.name);
	return 0;
}

static void ask_to_detach(const Item *item, Mapping *mapping)
{
	mapping->force = item->terms->options.force;
	error_clear(&mapping->failure);
	if (mapping->sequence)
		mapping_set_goal(mapping, MAPPING_DETACHED);
	else
		mapping_withdraw(mapping);
}

static int begin(Item *item)
{
	Mapping *mapping;

	if (device_text_check(item->subject, &item->error) < 0)
		return -1;
	if (!(mapping = host_find_mapping(&item->job->manager->host, item->subject, nullptr)))
		return ITEM_DONE;

	/* Follow the name from here on: while it waits for its turn, the kernel's number may be reused. */
	item_set_name(item, mapping->spec.name);
	free(item->subject);
	item->subject = text_duplicate(mapping->spec.name);
	if (!item_claim(item, &mapping->object))
		return ITEM_PENDING;

	if (item->terms->options.forget && origin_still_defines(&mapping->object))
		return error_set(&item->error, ERROR_CONFLICT,
				 "it is defined in %s, which rnbd-tool never rewrites\nRemove it there "
				 "first, or leave out --forget.",
				 mapping->object.keeping.origin);

	item->changed = mapping->goal == MAPPING_ATTACHED || mapping->disk.sequence;
	if (mapping->disk.sequence && session_count_paths(mapping->session).up == 0)
		item->phase = PHASE_SERVER_AWAY;
	item->displacing = mapping->disk.sequence && mapping->object.busy;
	if (!item->displacing)
		ask_to_detach(item, mapping);
	return ITEM_PENDING;
}

static int abandon(Item *item)
{
	Mapping *mapping = (Mapping *)item->object;

	/* The device is gone from this host. Only the server's goodbye is missing. */
	if (!mapping->disk.sequence) {
		mapping_release_name(mapping);
		return ITEM_DONE;
	}
	if (!mapping->object.busy) {
		mapping->force = false;
		mapping_set_goal(mapping, MAPPING_ATTACHED);
	}
	return -1;
}

static int review(Item *item)
{
	Mapping *mapping = (Mapping *)item->object;

	/* The end of an earlier step would undo the request. */
	if (item->displacing && mapping->object.busy)
		return ITEM_PENDING;
	if (TAKE(item->displacing, false))
		ask_to_detach(item, mapping);

	if (mapping->goal == MAPPING_ATTACHED && mapping->failure.code)
		return item_fail(item, &mapping->failure);
	if (mapping->goal == MAPPING_ATTACHED)
		return error_set(&item->error, ERROR_IN_USE, "another process is unmapping it");

	/* The driver would wait a minute and more for a server that is away to say goodbye. */
	if (mapping->session && !mapping->disk.sequence && !*mapping->hold.name &&
	    link_is_settled(&mapping->link) && item->phase == PHASE_SERVER_AWAY)
		return abandon(item);
	return mapping_is_gone(mapping) ? ITEM_DONE : ITEM_PENDING;
}

static void save(Item *item)
{
	Object *object = item->object;

	if (!item->terms->options.forget) {
		free(TAKE(object->keeping.failure, nullptr));
		return;
	}
	item->changed |= object->keeping.origin != nullptr;
	if (object_is_saved(object))
		object_forget(object);
	else
		object_set_origin(object, nullptr);
}

const JobType job_unmap = {
	"unmap",
	OPTIONS(OPTION(force, KEY_FLAG), OPTION(all, KEY_FLAG), OPTION(forget, KEY_FLAG)),
	.prepare = prepare,
	.begin = begin,
	.review = review,
	.abandon = abandon,
	.save = save,
};
