#include "job/job.h"
#include "links.h"
#include "plan/bind.h"

static int prepare(Job *job, Error *error)
{
	if (job->count == 0)
		return error_set(error, ERROR_INVALID, "no remote device is named");
	if (job->count > 1 && json_get_text(job->settings, "name"))
		return error_set(
			error, ERROR_INVALID,
			"one name cannot serve %zu devices\nLeave out --name, or map them one at a time.",
			job->count);
	return 0;
}

static int read_spec(Item *item, MappingSpec *spec)
{
	json_object *settings = item->job->settings;
	const char *name = json_get_text(settings, "name") ?: spec_default_name(item->subject);

	if (*name)
		item_set_name(item, SHOWN(name));
	json_object_object_add(settings, "remote", json_object_new_string(item->subject));
	return spec_from_json(settings, spec, &item->error);
}

static int begin(Item *item)
{
	CLEANUP(spec_clear) MappingSpec spec = { 0 };
	Host *host = &item->job->manager->host;

	if (read_spec(item, &spec) < 0)
		return -1;

	Mapping *mapping = index_get(&host->mappings, spec.name);
	if (mapping && !item_claim(item, &mapping->object))
		return ITEM_PENDING;
	item->displacing = mapping && mapping->goal == MAPPING_DETACHED;
	if (mapping)
		return item->displacing ? ITEM_PENDING : mapping_check_same(mapping, &spec, &item->error);

	if (host_check_partition_names(host, spec.name, &item->error) < 0 ||
	    link_check_free(spec.name, &item->error) < 0)
		return -1;

	item->changed = true;
	item_claim(item, &mapping_new(host, &spec)->object);
	return ITEM_PENDING;
}

static int succeed(Item *item)
{
	item->device = mapping_device((Mapping *)item->object);
	return ITEM_DONE;
}

static int review(Item *item)
{
	const Mapping *mapping = (Mapping *)item->object;
	const Session *session = mapping->session;

	if (mapping->goal == MAPPING_DETACHED && !item->changed)
		return mapping_is_gone(mapping) ? item_start_over(item) : ITEM_PENDING;
	if (mapping->goal == MAPPING_ATTACHED && item->displacing)
		return item_start_over(item);
	if (mapping->goal == MAPPING_DETACHED && mapping->failure.code)
		return item_fail(item, &mapping->failure);
	if (mapping->goal == MAPPING_DETACHED)
		return error_set(&item->error, ERROR_FAILED, "something else unmapped it at once");

	bool ready = mapping->link.made && link_is_settled(&mapping->link) && !mapping->object.busy &&
		     session_is_configured(session);
	return ready ? succeed(item) : ITEM_PENDING;
}

static int abandon(Item *item)
{
	Mapping *mapping = (Mapping *)item->object;

	/* Once there is a link, somebody may be using it. */
	if (mapping->link.made && mapping->goal == MAPPING_ATTACHED)
		return succeed(item);
	if (item->changed)
		mapping_withdraw(mapping);
	return -1;
}

const JobType job_map = { "map", .prepare = prepare, .begin = begin, .review = review, .abandon = abandon };
