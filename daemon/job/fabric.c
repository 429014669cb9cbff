/* Jobs on ports and links. A worker does each as one errand. */
#include "job/fabric.h"

#include <fcntl.h>
#include <inttypes.h>

#include "export/export.h"
#include "fabric/errand.h"
#include "job/errand.h"
#include "job/options.h"

static int finish(Item *item)
{
	return (item->job->result = errand_collect(item)) ? ITEM_DONE : -1;
}

static int add_sole_item(Job *job, Error *error)
{
	item_set_name(job_add_item(job, ""), "the fabric");
	return 0;
}

static int begin_list(Item *item)
{
	return item->outcome ? finish(item) : errand_send(item, ERRAND_LIST, must(json_object_new_object()));
}

/* Takes over REQUEST. */
static int ask_about_server(Item *item, ErrandKind kind, json_object *request)
{
	AUTO_JSON json_object *owned = request;
	AUTO_FREE char *server = nullptr;

	if ((*item->subject || kind == ERRAND_PING) &&
	    host_text_parse("server", item->subject, &server, &item->error) < 0)
		return -1;
	json_add(owned, "server", json_text(server));
	return errand_send(item, kind, TAKE(owned, nullptr));
}

static int begin_ping(Item *item)
{
	return item->outcome ? finish(item)
			     : ask_about_server(item, ERRAND_PING, must(json_object_new_object()));
}

static json_object *describe_paths(const Host *host)
{
	json_object *paths = must(json_object_new_array());

	INDEX_FOREACH(Session, session, &host->sessions[ROLE_CLIENT])
		PATH_FOREACH(path, session) {
			if (path->goal != PATH_UP)
				continue;

			json_object *entry = must(json_object_new_object());
			json_add(entry, "session", json_text(session->name));
			json_add(entry, "server", json_text(SESSION_SERVER(session)));
			json_add(entry, "path", json_text(PAIR_TEXT(&path->pair)));
			if (*path->details.hca)
				json_add(entry, "port",
					 field_take_text(text_format("%s port %" PRId64, path->details.hca,
								     path->details.hca_port)));
			json_object_array_add(paths, entry);
		}
	return paths;
}

static int begin_check(Item *item)
{
	const Host *host = &item->job->manager->host;

	if (item->outcome)
		return finish(item);
	if (!*item->subject)
		item_set_name(item, "the fabric");

	json_object *request = must(json_object_new_object());
	json_add(request, "paths", describe_paths(host));
	json_add(request, "absent_clients",
		 json_object_new_int64((int64_t)host->namespaces.count -
				       (int64_t)host->sessions[ROLE_SERVER].count));
	return ask_about_server(item, ERRAND_CHECK, request);
}

static int set_up(Item *item, const LinkSpec *spec, bool force)
{
	const JobOptions *options = &item->terms->options;
	json_object *request = must(json_object_new_object());

	json_add(request, "link", link_spec_to_json(spec));
	json_add(request, "dry_run", json_object_new_boolean(options->dry_run));
	json_add(request, "persist", json_object_new_boolean(options->persist));
	json_add(request, "forget", json_object_new_boolean(options->forget));
	json_add(request, "force", json_object_new_boolean(force));
	return errand_send(item, ERRAND_SET_UP, request);
}

static int prepare_setup(Job *job, Error *error)
{
	JobOptions *options = &job->terms.options;

	if (job_take_flag(job, "dry_run", &options->dry_run, error) < 0 ||
	    job_take_flag(job, "force", &options->force, error) < 0 ||
	    job_take_flag(job, "persist", &options->persist, error) < 0 ||
	    job_take_flag(job, "forget", &options->forget, error) < 0)
		return -1;

	json_object *settings = job->terms.settings;
	if (options->forget &&
	    (options->persist || json_object_object_length(settings) > !!json_get_text(settings, "vlan")))
		return error_set(error, ERROR_INVALID,
				 "--forget sets nothing up\nGive it alone, or with --vlan.");
	json_object_object_add(settings, "netdev", json_object_new_string(job->items[0]->subject));
	return 0;
}

static int begin_setup(Item *item)
{
	LinkSpec spec;

	if (item->outcome)
		return finish(item);
	return link_spec_from_json(item->terms->settings, &spec, &item->error) < 0
		       ? -1
		       : set_up(item, &spec, item->terms->options.force);
}

static char *summarize(json_object *rows)
{
	CLEANUP(text_list_clear) TextList words = {};

	JSON_FOREACH(row, rows)
		if (json_get_flag(row, "changed"))
			text_list_take(&words, text_format("set %s to %s", json_get_text(row, "setting"),
							   json_get_text(row, "after")));
	return words.count > 0 ? text_list_join(&words, "; ") : nullptr;
}

int link_apply(Item *item, const LinkSpec *spec, bool unless_done)
{
	AUTO_FREE char *mark = text_format(LINK_MARK, spec->name);
	Manager *manager = item->job->manager;

	if (!item->outcome && unless_done && access(mark, F_OK) == 0)
		return ITEM_DONE;

	/* It, or its RDMA device, may be late. */
	bool missing = item->outcome && item->outcome->error.code == ERROR_NOT_FOUND;
	if (!item->outcome || (missing && item->link_changes != manager->link_changes)) {
		errand_forget(item);
		item->link_changes = manager->link_changes;
		return set_up(item, spec, true);
	}
	manager->links_awaited |= missing && !item->terms->options.dry_run;

	AUTO_JSON json_object *rows = errand_collect(item);
	if (!rows)
		return -1;
	item->text = summarize(rows);
	item->changed = item->text != nullptr;
	return ITEM_DONE;
}

const JobType job_list_fabric = { "list", NO_OPTIONS, .harmless = true, .prepare = add_sole_item,
				  .begin = begin_list };
const JobType job_check_fabric = { "check", NO_OPTIONS, .harmless = true, .begin = begin_check };
const JobType job_ping = { "ping", NO_OPTIONS, .harmless = true, .begin = begin_ping };
const JobType job_set_up_link = { "set up", .prepare = prepare_setup, .begin = begin_setup };
