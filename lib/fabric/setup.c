/* Turns a link's knobs, reads each back, and turns all back if one fails. */
#include <errno.h>
#include <fcntl.h>

#include "base/file.h"
#include "config/config.h"
#include "fabric/errand.h"
#include "fabric/knobs.h"
#include "kernel/module.h"
#include "steps/save.h"

typedef struct Setup {
	Site site;
	Netdevs former;
	int before[KNOBS_MAX]; /* Of those that were written. */
	bool written[KNOBS_MAX];
} Setup;

static void setup_clear(Setup *setup)
{
	fabric_clear(&setup->site.fabric);
	netdevs_clear(&setup->former);
}

static char *format_value(const Site *site, const Knob *knob, int value)
{
	return value < 0 ? nullptr : knob->format ? knob->format(site, value) : text_format("%d", value);
}

static int check_possible(const Site *site, const Knob *knob, int has, Error *error)
{
	if (has == -EOPNOTSUPP)
		return error_set(error, ERROR_UNSUPPORTED,
				 "its adapter does not support the setting %s\nLeave that out. RoCE's "
				 "settings also need configfs mounted.",
				 knob->name);
	if (has == -ENODEV && !knob->of_manager && !site->spec->soft)
		return error_set(
			error, ERROR_NOT_FOUND,
			"it has no RDMA device to set %s on\nLoad its adapter's driver, or add --soft.",
			knob->name);
	if (site->manager && knob->of_manager && !site->force)
		return error_set(error, ERROR_CONFLICT,
				 "%s configures it, and would undo a change of %s\nMake that change there, "
				 "or use --force.",
				 site->manager, knob->name);
	return 0;
}

/* Refuses what it can before anything is changed. */
static int plan(const Site *site, json_object *rows, Error *error)
{
	for (const Knob *knob = knobs; knob->name; knob++) {
		int wanted = knob->wanted(site), has = wanted == UNASKED ? wanted : knob->read(site);
		bool lacking = has == -EOPNOTSUPP && knob->optional;
		AUTO_FREE char *before = format_value(site, knob, has),
			       *after = format_value(site, knob, wanted);

		if (has != wanted && !lacking && check_possible(site, knob, has, error) < 0)
			return -1;
		if (wanted != UNASKED)
			row_add_setting(
				rows, site->spec->name, knob->name, before, lacking ? nullptr : after,
				lacking ? "its adapter does not support PFC, so the traffic is not lossless"
					: nullptr);
	}
	return 0;
}

static int refusal(const Site *site, const Knob *knob, int wanted, int r, Error *error)
{
	AUTO_FREE char *value = format_value(site, knob, wanted);
	const char *cause = r == -ENOPKG                   ? "it lacks the module for that"
			    : r == -EEXIST                 ? "something else is there already"
			    : r == -EINVAL || r == -ERANGE ? "the adapter does not support that value"
			    : r < 0                        ? strerror(-r)
							   : "it reads otherwise afterwards";

	return error_set(error, r == -EEXIST ? ERROR_CONFLICT : ERROR_UNSUPPORTED,
			 "the kernel did not set %s to %s: %s", knob->name, value, cause);
}

static int turn(Setup *setup, const Knob *knob, Error *error)
{
	Site *site = &setup->site;
	int wanted = knob->wanted(site), has = wanted == UNASKED ? wanted : knob->read(site);

	if (has == wanted || (has == -EOPNOTSUPP && knob->optional))
		return 0;

	int r = has < 0 ? has : knob->write(site, wanted);
	setup->before[knob - knobs] = has;
	setup->written[knob - knobs] = r >= 0;
	if (site_read(site, error) < 0)
		return -1;
	return r < 0 || knob->read(site) != wanted ? refusal(site, knob, wanted, r, error) : 0;
}

static int turn_back(Setup *setup, Error *error)
{
	Site *site = &setup->site;
	bool whole = true;

	for (size_t i = KNOBS_MAX; i-- > 0;)
		if (setup->written[i] && site_read(site, &(Error){}) == 0 && knobs[i].read(site) >= 0 &&
		    knobs[i].read(site) != setup->before[i])
			whole &= knobs[i].write(site, setup->before[i]) >= 0;
	/* The kernel lowers a VLAN's MTU with its link's, but does not raise it. */
	NETDEV_FOREACH(netdev, &setup->former)
		if (site->netdev && netdev->parent == site->netdev->index)
			whole &= netdev_set_mtu(netdev->index, netdev->mtu) >= 0;
	return error_set(error, error->code, "%.*s\n%s", error_cause_length(error), error->text,
			 whole ? "Nothing was changed. The kernel log may say more."
			       : "Not all could be set back. See 'rnbd-tool fabric list'.");
}

/* What was saved before stays, unless it is asked for anew. */
static int format_saved(const char *path, const LinkSpec *spec, char **content, Error *error)
{
	CLEANUP(config_clear) Config saved = {}, all = {};
	LinkSpec whole;
	AUTO_JSON json_object *document = config_document_new(), *asked = link_spec_to_json(spec);

	config_add_file(&saved, path);
	config_add_host(&all);

	const Entry *earlier = index_get(&saved.links, spec->name);
	json_object *merged = link_spec_to_json(earlier ? &earlier->link : spec);
	json_object_array_add(config_document_list(document, OBJECT_LINK), merged);
	if (spec->priority != UNASKED)
		json_object_object_del(merged, "tos");
	json_object_object_foreach(asked, key, value)
		json_object_object_add(merged, key, json_object_get(value));

	*content = text_format("%s\n", json_object_to_json_string_ext(document, JSON_PRETTY));
	return link_spec_from_json(merged, &whole, error) < 0 ? -1 : config_check_link(&all, &whole, error);
}

/* CONTENT is nullptr to remove the file. */
static int save(const char *path, const char *content, const char *name, bool dry_run, json_object *rows,
		Error *error)
{
	char old[4096];
	bool existed = FILE_READ(-1, path, old) == 0,
	     same = content ? existed && text_equal(text_after(content, old), "\n") : !existed;
	int r = dry_run || same ? 0 : file_commit(path, content, 0644);

	if (r < 0)
		return error_set(error, ERROR_FAILED, "cannot write %s: %s", path, strerror(-r));
	row_add_setting(rows, name, "saved",
			!existed           ? "no"
			: same || !content ? "yes"
					   : "otherwise",
			content ? "yes" : "no", nullptr);
	return 0;
}

int errand_set_up(json_object *request, json_object *rows, Error *error)
{
	LinkSpec spec;
	CLEANUP(setup_clear)
	Setup setup = { .site = { .spec = &spec, .force = json_get_flag(request, "force") } };
	bool dry_run = json_get_flag(request, "dry_run"), persist = json_get_flag(request, "persist");

	if (link_spec_from_json(json_object_object_get(request, "link"), &spec, error) < 0)
		return -1;

	AUTO_FREE char *path = text_format(SAVED_DIRECTORY "/link-%s.json", spec.name), *content = nullptr;
	if (json_get_flag(request, "forget"))
		return save_check_replaceable(path, nullptr, error) < 0
			       ? -1
			       : save(path, nullptr, spec.name, dry_run, rows, error);

	/* RoCE's settings appear with it. */
	module_load("rdma_ucm", "", &(Error){});
	if (site_read(&setup.site, error) < 0 || plan(&setup.site, rows, error) < 0 ||
	    (persist && (format_saved(path, &spec, &content, error) < 0 ||
			 save_check_replaceable(path, content, error) < 0)))
		return -1;

	netdevs_read(&setup.former);
	for (const Knob *knob = knobs; knob->name && !dry_run; knob++)
		if (turn(&setup, knob, error) < 0)
			return turn_back(&setup, error);
	if (persist && save(path, content, spec.name, dry_run, rows, error) < 0)
		return turn_back(&setup, error);

	AUTO_FREE char *mark = text_format(LINK_MARK, spec.name);
	if (!dry_run)
		file_replace(AT_FDCWD, mark, "");
	return 0;
}
