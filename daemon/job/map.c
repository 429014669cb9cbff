#include "job/job.h"
#include "links.h"
#include "plan/bind.h"

enum {
	PHASE_FOUND,
	PHASE_CREATED,
};

static int prepare(Job *job, Error *error)
{
	if (job->count == 0)
		return error_set(error, ERROR_INVALID, "no remote device is named");
	if (job->count > 1 && json_get_text(job->terms.settings, "name"))
		return error_set(
			error, ERROR_INVALID,
			"one name cannot serve %zu devices\nLeave out --name, or map them one at a time.",
			job->count);
	return job_take_flag(job, "persist", &job->terms.options.persist, error);
}

static int read_spec(Item *item, MappingSpec *spec)
{
	json_object *settings = item->terms->settings;
	const char *name = json_get_text(settings, "name") ?: spec_default_name(item->subject);

	if (*name)
		item_set_name(item, SHOWN(name));
	json_object_object_add(settings, "remote", json_object_new_string(item->subject));
	return spec_from_json(settings, spec, &item->error);
}

/* It has a definition, but is parked or waits for its server. */
static int revive(Item *item, Mapping *mapping, MappingSpec *spec)
{
	if (!item->terms->declared && mapping_check_same(mapping, spec, &item->error) < 0)
		return -1;

	item->changed = true;
	item->phase = mapping->goal == MAPPING_DETACHED ? PHASE_CREATED : PHASE_FOUND;
	mapping_retry(mapping, item->terms->declared ? spec : nullptr);
	if (item->terms->declared && !item->terms->origin)
		item->former = TAKE(*spec, (MappingSpec){});
	return ITEM_PENDING;
}

static int begin(Item *item)
{
	CLEANUP(spec_clear) MappingSpec spec = {};
	Host *host = &item->job->manager->host;

	if (read_spec(item, &spec) < 0)
		return -1;

	Mapping *mapping = index_get(&host->mappings, spec.name);
	if (mapping && !item_claim(item, &mapping->object))
		return ITEM_PENDING;
	if (mapping && !mapping->session && mapping->object.keeping.origin)
		return revive(item, mapping, &spec);
	item->displacing = mapping && mapping->goal == MAPPING_DETACHED;
	if (mapping)
		return item->displacing ? ITEM_PENDING : mapping_check_same(mapping, &spec, &item->error);

	if (host_check_partition_names(host, spec.name, &item->error) < 0 ||
	    link_check_free(spec.name, &item->error) < 0)
		return -1;

	item->changed = true;
	item->phase = PHASE_CREATED;
	item_claim(item, &mapping_new(host, &spec)->object);
	object_set_origin(item->object, item->terms->origin);
	return ITEM_PENDING;
}

/* What a file declares goes on waiting for its server. */
static int give_up(Item *item)
{
	Mapping *mapping = (Mapping *)item->object;

	if (item->former.name && !mapping->session)
		mapping_retry(mapping, &item->former);
	if (item->phase == PHASE_CREATED && !item->terms->origin)
		mapping_withdraw(mapping);
	return -1;
}

static int succeed(Item *item)
{
	item->text = mapping_device((Mapping *)item->object);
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
	if ((mapping->goal == MAPPING_DETACHED || !session) && mapping->failure.code) {
		item_fail(item, &mapping->failure);
		return mapping->goal == MAPPING_ATTACHED ? give_up(item) : -1;
	}
	if (mapping->goal == MAPPING_DETACHED)
		return error_set(&item->error, ERROR_FAILED, "something else unmapped it at once");

	bool ready = mapping->link.made && link_is_settled(&mapping->link) && session_is_configured(session);
	return ready ? succeed(item) : ITEM_PENDING;
}

static int abandon(Item *item)
{
	Mapping *mapping = (Mapping *)item->object;

	/* Once there is a link, somebody may be using it. */
	if (mapping->link.made && mapping->goal == MAPPING_ATTACHED)
		return succeed(item);
	return give_up(item);
}

static void save(Item *item)
{
	object_resave(item->object, item->former.name ? KEPT_DEFINITION : 0);
	if (item->terms->options.persist && !item->object->keeping.origin) {
		item->changed = true;
		object_keep(item->object);
	}
}

const JobType job_map = {
	"map", .prepare = prepare, .begin = begin, .review = review, .abandon = abandon, .save = save
};
