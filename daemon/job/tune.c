/* The job that tunes one mapping or all, and has that saved with them. */
#include "job/errand.h"
#include "job/options.h"

static void add_disk(json_object *disks, const Mapping *mapping)
{
	json_object *entry = must(json_object_new_object());

	json_add(entry, "name", json_text(mapping->spec.name));
	json_add(entry, "disk", json_text(mapping->disk.name));
	json_add(entry, "sequence", json_object_new_uint64(mapping->disk.sequence));
	json_object_array_add(disks, entry);
}

static int start(Item *item)
{
	const Host *host = &item->job->manager->host;
	const Mapping *named = nullptr;

	if (!*item->subject)
		item_set_name(item, "this host");
	else if (device_text_check(item->subject, &item->error) < 0 ||
		 !(named = host_find_mapping(host, item->subject, &item->error)))
		return -1;
	if (named && !named->disk.sequence)
		return error_set(&item->error, ERROR_NOT_FOUND, "it is not attached\nSee 'rnbd-tool list'.");

	json_object *request = must(json_object_new_object()), *disks = must(json_object_new_array());
	INDEX_FOREACH(Mapping, mapping, &host->mappings)
		if (named ? mapping == named : mapping->managed && mapping->disk.sequence)
			add_disk(disks, mapping);
	json_add(request, "disks", disks);
	json_add(request, "dry_run", json_object_new_boolean(item->terms->options.dry_run));
	return errand_send(item, ERRAND_TUNE, request);
}

/* Returns 1 once all that were tuned are saved so. */
static int remember(Item *item)
{
	int result = 1;

	JSON_FOREACH(row, item->job->result) {
		Mapping *mapping = index_get(&item->job->manager->host.mappings, json_get_text(row, "name"));

		if (!mapping || !mapping->managed || !text_equal(json_get_text(row, "setting"), "scheduler"))
			continue;
		if (!TAKE(mapping->spec.tuned, true)) {
			mapping->tuned_sequence = mapping->disk.sequence;
			object_amend(&mapping->object);
		}
		if (item->phase == 0)
			object_resave(&mapping->object, KEPT_DEFINITION);

		int r = object_check_saved(&mapping->object, &item->error);
		if (r < 0)
			return error_prefix(&item->error, "%s is tuned, but that is not saved",
					    mapping->spec.name);
		result &= r;
	}
	item->phase = 1;
	return result;
}

static int begin(Item *item)
{
	if (!item->outcome)
		return start(item);
	if (!item->job->result && !(item->job->result = errand_collect(item)))
		return -1;
	return item->terms->options.dry_run ? ITEM_DONE : remember(item) ?: item_watch(item);
}

const JobType job_tune = { "tune", OPTIONS(OPTION(dry_run, KEY_FLAG)), .begin = begin };
