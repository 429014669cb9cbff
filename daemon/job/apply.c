/* The job that makes the host match files. Each item hands its differences to other job types, one by one. */
#include "config/changes.h"
#include "job/fabric.h"
#include "job/options.h"
#include "observer.h"
#include "plan/exports.h"

typedef struct Duty {
	ObjectKind kind;
	const Entry *entry; /* nullptr for what is to be pruned. */
	const Error *fault;
	unsigned tried; /* A set of Change. */
	char *identity; /* Of the entry's source, if that had to be found. */
	char *words;
	SLIST_ENTRY(Duty) link;
} Duty;

typedef struct Application {
	Config config;
	bool whole; /* It has all of the host's files. */
	Usec read_at;
	size_t first_entry; /* The items before it make room, and so come first. */
	SLIST_HEAD(, Duty) duties;
} Application;

static void application_free(void *state)
{
	Application *application = state;

	for (Duty *duty = SLIST_FIRST(&application->duties), *next; duty; duty = next) {
		next = SLIST_NEXT(duty, link);
		free(duty->identity);
		free(duty->words);
		free(duty);
	}
	config_clear(&application->config);
	free(application);
}

static void add_duty(Job *job, const char *name, Duty model)
{
	Application *application = job->state;
	Item *item = job_add_item(job, name);

	item_set_name(item, name);
	item->duty = NEW(Duty);
	*item->duty = model;
	SLIST_INSERT_HEAD(&application->duties, item->duty, link);
}

/* For a mapping or an export that no file which was read defines. */
static void consider_unlisted(Job *job, Object *object)
{
	const Application *application = job->state;
	const JobOptions *options = &job->terms.options;
	const char *origin = object->keeping.origin;
	Mapping *mapping = object->kind == OBJECT_MAPPING ? (Mapping *)object : nullptr;
	bool runs = mapping ? mapping->managed && mapping->goal == MAPPING_ATTACHED
			    : ((Export *)object)->spec.clients.count > 0;

	if (config_find(&application->config, object) || object_is_saving(object))
		return;
	if (options->prune && runs)
		add_duty(job, object_name(object), (Duty){ object->kind });

	/* It may have moved to the file that is broken. */
	if (options->dry_run || !origin || application->config.fault_count > 0 ||
	    !(application->whole || text_list_contains(&application->config.files, origin)))
		return;
	object_set_origin(object, nullptr);
	if (mapping && !mapping->session && !options->prune)
		mapping_withdraw(mapping);
}

static void read_files(Job *job)
{
	Application *application = job->state = NEW(Application);
	json_object *files = json_object_object_get(job->terms.settings, "files");
	Config *config = &application->config;

	job->free_state = application_free;
	application->read_at = clock_now();
	application->whole = json_list_length(files) == 0;
	if (application->whole)
		config_add_host(config);
	for (size_t i = 0; i + 1 < json_list_length(files); i += 2) {
		json_object *content = json_object_array_get_idx(files, i + 1);

		config_add_text(config, json_object_get_string(json_object_array_get_idx(files, i)),
				json_object_get_string(content), json_object_get_string_len(content));
	}
	config_settle_sessions(config);
}

static void add_links(Job *job)
{
	const Application *application = job->state;

	INDEX_FOREACH(Entry, entry, &application->config.links)
		if (!entry->disputed)
			add_duty(job, entry->name, (Duty){ OBJECT_LINK, entry });
}

static int prepare_links(Job *job, Error *error)
{
	read_files(job);
	add_links(job);
	return 0;
}

static int prepare(Job *job, Error *error)
{
	read_files(job);

	Application *application = job->state;
	const Config *config = &application->config;
	Host *host = &job->manager->host;

	if (config->server_file && !config_is_host_file(config->server_file))
		return error_set(error, ERROR_INVALID,
				 "'server' takes effect only in " CONFIG_DIRECTORY "\nMove it there from %s.",
				 SHOWN(config->server_file));

	for (const Fault *fault = config->faults; fault < config->faults + config->fault_count; fault++)
		add_duty(job, fault->file, (Duty){ .fault = fault->error });
	add_links(job);
	INDEX_FOREACH_REVERSE(Object, object, &host->mappings)
		consider_unlisted(job, object);
	INDEX_FOREACH(Object, object, &host->exports)
		consider_unlisted(job, object);

	application->first_entry = job->count;
	INDEX_FOREACH(Entry, entry, &config->exports)
		if (!entry->disputed)
			add_duty(job, entry->name, (Duty){ OBJECT_EXPORT, entry });
	INDEX_FOREACH(Entry, entry, &config->mappings)
		if (!entry->disputed)
			add_duty(job, entry->name, (Duty){ OBJECT_MAPPING, entry });
	return 0;
}

static const char *origin_of(const Duty *duty)
{
	return duty->entry && config_is_host_file(duty->entry->file) ? duty->entry->file : nullptr;
}

static json_object *object_with(const char *key, json_object *value)
{
	json_object *settings = must(json_object_new_object());

	json_add(settings, key, value);
	return settings;
}

static int change_mapping(Item *item, Mapping *mapping, Change change, Terms *terms)
{
	const MappingSpec *spec = item->duty->entry ? &item->duty->entry->mapping : nullptr;

	if (spec && (!mapping || change == CHANGE_CREATE)) {
		terms->type = &job_map;
		terms->settings = spec_to_json(spec);
		return item_delegate(item, spec->remote, terms);
	}
	if (!spec || change == CHANGE_REMOVE) {
		terms->type = &job_unmap;
		terms->settings = object_with(
			"forget", json_object_new_boolean(!spec && object_is_saved(&mapping->object)));
		return item_delegate(item, item->name, terms);
	}

	if (change == CHANGE_HOLD || change == CHANGE_TUNING) {
		mapping->spec.tuned |= spec->tuned;
		mapping->spec.hold = change == CHANGE_HOLD ? spec->hold : mapping->spec.hold;
		mapping->spec.has_hold |= change == CHANGE_HOLD;
		object_amend(&mapping->object);
		object_resave(&mapping->object, terms->origin ? 0 : KEPT_DEFINITION);
		return item_start_over(item);
	}

	terms->type = change == CHANGE_PATHS ? &job_set_paths : &job_set_session;
	terms->settings = must(json_object_new_object());
	if (change == CHANGE_PATHS)
		terms->options.path = text_list_join(&spec->paths, " ");
	else
		settings_to_json(&spec->settings, terms->settings);
	return item_delegate(item, mapping->session->name, terms);
}

static int change_export(Item *item, const Export *export, const Changes *changes, Change change,
			 Terms *terms)
{
	Duty *duty = item->duty;
	const Entry *entry = duty->entry;

	/* It stays with its disk, wherever its source leads by now. */
	if (export && export->spec.clients.count > 0 && !duty->identity)
		duty->identity = text_duplicate(export->spec.identity);

	if (!entry || change != CHANGE_CREATE) {
		terms->type = &job_remove_export;
		terms->declared = entry != nullptr;
		terms->settings = object_with("clients", json_text_list(&changes->surplus));
		return item_delegate(item, item->name, terms);
	}
	terms->type = &job_add_export;
	terms->settings = export_spec_to_json(&entry->export);
	json_add(terms->settings, "identity", json_text(duty->identity ?: entry->export.identity));
	return item_delegate(item, entry->export.source, terms);
}

/* Returns 1 once it is known whether the entry's source is the export's. */
static int identify(Item *item, Export *export)
{
	Duty *duty = item->duty;
	Step step;

	if (!export || !duty->entry || duty->identity || !export_needs_identity(export, &duty->entry->export))
		return 1;
	if (!item->outcome) {
		plan_identify(&duty->entry->export, &step);
		return item_run_step(item, &step);
	}
	if (item->outcome->error.code)
		return item_fail(item, &item->outcome->error);
	duty->identity = text_duplicate(item->outcome->gate.identity);

	/* Another name for the same disk. At boot, the binding is found by it. */
	if (origin_of(duty) && text_equal(duty->identity, export->spec.identity) &&
	    !item->terms->options.dry_run) {
		free(TAKE(export->spec.source, text_duplicate(duty->entry->export.source)));
		object_amend(&export->object);
		object_resave(&export->object, KEPT_BINDING);
	}
	return 1;
}

/* The real thing finds out for itself, and more. */
static int foresee_refusal(Item *item, Object *object, const Changes *changes)
{
	if (!object || !(changes->set & (CHANGE_REMOVE | CHANGE_DROP_CLIENTS)))
		return 0;
	if (object->kind == OBJECT_MAPPING) {
		const TextList *mountpoints = &((Mapping *)object)->mountpoints;

		return mountpoints->count == 0
			       ? 0
			       : error_set(&item->error, ERROR_IN_USE,
					   "it would be unmapped, but is mounted on %s\nUnmount it first.",
					   SHOWN(mountpoints->items[0]));
	}

	observer_read_users((Export *)object);
	GRANT_FOREACH(grant, (Export *)object)
		if (grant->user_count > 0 &&
		    (changes->set & CHANGE_REMOVE ||
		     text_list_contains(&changes->surplus, grant->namespace->client)))
			return error_set(&item->error, ERROR_IN_USE,
					 "it would be withdrawn, but %s has it open\nUnmap it there first.",
					 grant_user_name(grant, grant->users));
	return 0;
}

/* A command may have saved or removed it since the files were read. */
static bool is_outdated(const Item *item, const Object *object)
{
	const Application *application = item->job->state;
	const char *origin = origin_of(item->duty);

	if (!origin || !text_after(origin, SAVED_DIRECTORY "/") || item->duty->tried)
		return false;
	return object ? object_is_saving(object) || object->keeping.ended_at > application->read_at
		      : access(origin, F_OK) < 0;
}

/* Makes the entry's file the object's origin, unless the old one may still define it. */
static int take_over(Item *item, Object *object)
{
	const Application *application = item->job->state;
	const char *origin = origin_of(item->duty), *old = object->keeping.origin;

	if (!origin || text_equal(origin, old))
		return 0;
	if (old && !text_list_contains(&application->config.files, old) &&
	    (object_is_saved(object) ? access(old, F_OK) == 0 : origin_still_defines(object)))
		return error_set(&item->error, ERROR_INVALID,
				 "it is defined in %s and in %s\nRemove one of the two.", old, origin);
	if (old && !object_is_saved(object) && config_has_fault_in(&application->config, old))
		return error_set(&item->error, ERROR_UNSAFE,
				 "it came from %s, which has an error\nRepair that first.", old);

	if (!item->terms->options.dry_run) {
		object_set_origin(object, origin);
		object_resave(object, KEPT_BINDING);
	}
	return 0;
}

static int finish(Item *item)
{
	free(TAKE(item->text, text_duplicate(item->duty->words)));
	item->changed = item->text != nullptr;
	return ITEM_DONE;
}

static int make_changes(Item *item, Object *object)
{
	CLEANUP(changes_clear) Changes changes = {};
	Duty *duty = item->duty;
	const Entry *entry = duty->entry;
	Terms terms = { .declared = true, .origin = origin_of(duty) };

	if (duty->kind == OBJECT_MAPPING)
		mapping_changes((Mapping *)object, entry ? &entry->mapping : nullptr, &changes);
	else
		export_changes((Export *)object, entry ? &entry->export : nullptr, duty->identity, &changes);
	if (changes.set && !duty->words)
		duty->words = text_list_join(&changes.words, "; ");
	if (item->terms->options.dry_run)
		return foresee_refusal(item, object, &changes) < 0 ? -1 : finish(item);

	unsigned untried = changes.set & ~duty->tried;
	if (!untried)
		return finish(item);

	Change change = untried & -untried;
	duty->tried |= change;
	return duty->kind == OBJECT_MAPPING ? change_mapping(item, (Mapping *)object, change, &terms)
					    : change_export(item, (Export *)object, &changes, change, &terms);
}

static int begin(Item *item)
{
	const Application *application = item->job->state;
	const Host *host = &item->job->manager->host;
	Duty *duty = item->duty;

	if (duty->fault)
		return item_fail(item, duty->fault);
	/* A daemon that starts takes back no command, so it sets a link up only once in a boot. */
	if (duty->kind == OBJECT_LINK)
		return link_apply(item, &duty->entry->link, item->terms->type != &job_apply);
	if (!duty->entry && application->config.fault_count > 0)
		return error_set(
			&item->error, ERROR_UNSAFE,
			"it is not pruned, as %s has an error and may mean to list it\nRepair that first.",
			application->config.faults[0].file);
	if (duty->entry && item->job->done < application->first_entry)
		return item_watch(item);

	Object *object =
		index_get(duty->kind == OBJECT_MAPPING ? &host->mappings : &host->exports, item->name);
	Session *session = object && duty->kind == OBJECT_MAPPING ? ((Mapping *)object)->session : nullptr;
	Object *busy = object && object->item            ? object
		       : session && session->object.item ? &session->object
							 : nullptr;
	if (busy && !item->terms->options.dry_run && !item_claim(item, busy))
		return ITEM_PENDING;
	if (is_outdated(item, object))
		return finish(item);

	if (object && take_over(item, object) < 0)
		return -1;
	/* A daemon that starts unmaps nothing, and takes back no command. */
	if (object && item->terms->type == &job_restore)
		return finish(item);

	int r = duty->kind == OBJECT_EXPORT ? identify(item, (Export *)object) : 1;
	return r <= 0 ? r : make_changes(item, object);
}

const JobType job_apply = {
	"apply",
	OPTIONS(OPTION(dry_run, KEY_FLAG), OPTION(prune, KEY_FLAG), { "files" }),
	.prepare = prepare,
	.begin = begin,
};

const JobType job_restore = { "restore", NO_OPTIONS, .prepare = prepare, .begin = begin };
const JobType job_restore_links = { "restore", NO_OPTIONS, .prepare = prepare_links, .begin = begin };
