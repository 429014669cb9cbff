/* Jobs on a mapping that stays: resize, remap and wait. */
#include "job/options.h"

/* Returns 1 once the item has the mapping to itself. */
static int claim_mapping(Item *item, Mapping **mapping)
{
	if (device_text_check(item->subject, &item->error) < 0 ||
	    !(*mapping = host_find_mapping(&item->job->manager->host, item->subject, &item->error)))
		return -1;

	item_set_name(item, (*mapping)->spec.name);
	if (!item_claim(item, &(*mapping)->object))
		return ITEM_PENDING;
	if (!(*mapping)->disk.sequence || (*mapping)->object.busy)
		return error_set(&item->error, ERROR_CONFLICT,
				 "the driver is still busy with an earlier request for it\nTry again later.");

	error_clear(&(*mapping)->failure);
	return 1;
}

static int begin_resize(Item *item)
{
	const JobOptions *options = &item->job->options;
	Mapping *mapping;
	int r = claim_mapping(item, &mapping);

	if (r <= 0)
		return r;
	if (options->size == mapping->disk.size)
		return ITEM_DONE;
	if (mapping_check_resize(mapping, options->size, options->force, &item->error) < 0)
		return -1;

	item->changed = true;
	mapping->new_size = options->size;
	return ITEM_PENDING;
}

static int begin_remap(Item *item)
{
	Mapping *mapping;
	int r = claim_mapping(item, &mapping);

	if (r <= 0)
		return r;
	if (mapping->disk.open)
		return ITEM_DONE;

	item->changed = true;
	mapping->remap = true;
	return ITEM_PENDING;
}

static int review(Item *item)
{
	const Mapping *mapping = (Mapping *)item->object;

	if (!mapping->disk.sequence)
		return error_set(&item->error, ERROR_NOT_FOUND, "it was unmapped meanwhile");
	if (mapping->new_size || mapping->remap)
		return ITEM_PENDING;
	return mapping->failure.code ? item_fail(item, &mapping->failure) : ITEM_DONE;
}

static int abandon(Item *item)
{
	Mapping *mapping = (Mapping *)item->object;

	mapping->new_size = 0;
	mapping->remap = false;
	return -1;
}

static int begin_wait(Item *item)
{
	const Host *host = &item->job->manager->host;

	if (device_text_check(item->subject, &item->error) < 0)
		return -1;

	/* With no time-out, a mistyped name would hang for ever. */
	const Mapping *mapping =
		host_find_mapping(host, item->subject, item->job->fixed_deadline ? NULL : &item->error);
	if (!mapping)
		return item->job->fixed_deadline ? item_watch(item) : -1;

	MappingState state = mapping_state(mapping);
	item_set_name(item, mapping->spec.name);
	if ((state != STATE_READY && state != STATE_DEGRADED) || mapping->goal != MAPPING_ATTACHED ||
	    !link_is_settled(&mapping->link))
		return item_watch(item);
	return ITEM_DONE;
}

const JobType job_resize = {
	"resize",
	OPTIONS(OPTION(size, KEY_NUMBER), OPTION(force, KEY_FLAG)),
	.begin = begin_resize,
	.review = review,
	.abandon = abandon,
};

const JobType job_remap = { "remap", NO_OPTIONS, .begin = begin_remap, .review = review, .abandon = abandon };

const JobType job_wait = { "wait for", NO_OPTIONS, .harmless = true, .begin = begin_wait };
