/* Jobs on a mapping that stays: resize, remap and wait. */
#include "job/options.h"

enum {
	PHASE_START,
	PHASE_ASKING,
	PHASE_WRITING,
};

static int begin(Item *item)
{
	Mapping *mapping;

	if (device_text_check(item->subject, &item->error) < 0 ||
	    !(mapping = host_find_mapping(&item->job->manager->host, item->subject, &item->error)))
		return -1;

	item_set_name(item, mapping->spec.name);
	item->size_before = mapping->disk.size;
	item_claim(item, &mapping->object);
	return ITEM_PENDING;
}

/* Returns 1 once the mapping has nothing left to do. */
static int await_idle(Item *item)
{
	Mapping *mapping = (Mapping *)item->object;

	if (!mapping->disk.sequence)
		return error_set(&item->error, ERROR_NOT_FOUND, "it is not attached\nSee 'rnbd-tool list'.");
	if (!mapping_is_idle(mapping) || mapping->new_size || mapping->remap || mapping->refresh)
		return ITEM_PENDING;
	if (item->phase == PHASE_START)
		error_clear(&mapping->failure);
	return mapping->failure.code ? item_fail(item, &mapping->failure) : 1;
}

static int review_resize(Item *item)
{
	const JobOptions *options = &item->terms->options;
	Mapping *mapping = (Mapping *)item->object;
	int r = await_idle(item);

	item->changed = mapping->disk.size != item->size_before;
	if (r <= 0 || item->phase == PHASE_WRITING)
		return r;
	if (item->phase == PHASE_START && mapping->session->has_channel) {
		mapping->refresh = true;
		item->phase = PHASE_ASKING;
		return ITEM_PENDING;
	}

	uint64_t size = options->size ?: mapping->export_size;
	if (size == mapping->disk.size)
		return ITEM_DONE;
	if (mapping_check_resize(mapping, size, options->force, &item->error) < 0)
		return -1;

	mapping->new_size = size;
	item->phase = PHASE_WRITING;
	return ITEM_PENDING;
}

static int review_remap(Item *item)
{
	Mapping *mapping = (Mapping *)item->object;
	int r = await_idle(item);

	if (r > 0 && mapping->recovery.trust == TRUST_RESTORED)
		return ITEM_PENDING;
	if (r <= 0 || item->phase == PHASE_WRITING ||
	    (mapping->disk.open && mapping->recovery.trust == TRUST_FULL))
		return r;

	mapping->force = item->terms->options.force;

	item->changed = true;
	mapping->remap = true;
	item->phase = PHASE_WRITING;
	return ITEM_PENDING;
}

static int abandon(Item *item)
{
	Mapping *mapping = (Mapping *)item->object;

	mapping->new_size = 0;
	mapping->remap = mapping->force = false;
	return -1;
}

static int begin_wait(Item *item)
{
	const Host *host = &item->job->manager->host;

	if (device_text_check(item->subject, &item->error) < 0)
		return -1;

	/* With no time-out, a mistyped name would hang for ever. */
	const Mapping *mapping =
		host_find_mapping(host, item->subject, item->job->fixed_deadline ? nullptr : &item->error);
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
	"resize",           OPTIONS(OPTION(size, KEY_NUMBER), OPTION(force, KEY_FLAG)),
	.begin = begin,     .review = review_resize,
	.abandon = abandon,
};

const JobType job_remap = { "remap", OPTIONS(OPTION(force, KEY_FLAG)), .begin = begin, .review = review_remap,
			    .abandon = abandon };

const JobType job_wait = { "wait for", NO_OPTIONS, .harmless = true, .begin = begin_wait };
