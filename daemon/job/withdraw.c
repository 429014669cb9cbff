/* Jobs that take an export away from clients, for good or to give it back under new tokens. */
#include "job/export.h"
#include "observer.h"
#include "plan/exports.h"

static bool is_meant(const Item *item, const Grant *grant)
{
	const TextList *clients = &item->terms->options.clients;

	return !grant->leaving && !grant->fresh &&
	       (clients->count == 0 || text_list_contains(clients, grant->namespace->client));
}

/* Takes the export away from the clients that are meant, and lists them. */
static int withdraw(Item *item, Export *export, TextList *clients)
{
	observer_read_users(export);
	GRANT_FOREACH(grant, export)
		if (is_meant(item, grant) && grant->user_count > 0 && !item->terms->options.force)
			return error_set(&item->error, ERROR_IN_USE,
					 "%s has it open (%s)\nUnmap it there first, or use --force to fail "
					 "that client's I/O for good.",
					 grant_user_name(grant, &grant->users[0]),
					 access_names[grant->users[0].access]);

	GRANT_FOREACH(grant, export)
		if (is_meant(item, grant)) {
			text_list_add(clients, grant->namespace->client);
			grant_leave(grant);
			item->changed = true;
		}
	export->object.host->generation++;
	return 0;
}

/* Else a fence could succeed, and leave its host writing under another entry. */
static int check_not_covered(Item *item, const Export *export, const Namespace *client)
{
	bool listed = export_find_grant(export, client->client);

	GRANT_FOREACH(grant, export)
		if (!grant->leaving && !is_meant(item, grant) && namespace_covers(grant->namespace, client) &&
		    (!listed || grant->user_count > 0))
			return error_set(&item->error, ERROR_CONFLICT,
					 "%s would keep it as %s\nName that with --from%s.", client->client,
					 grant->namespace->client, listed ? " too" : "");
	return 0;
}

/* Returns 1 once each client that is named has been checked. The item's phase counts them. */
static int check_named_clients(Item *item, Export *export)
{
	const TextList *clients = &item->terms->options.clients;

	observer_read_users(export);
	for (; (size_t)item->phase < clients->count; item->phase++) {
		Namespace unlisted = { .client = clients->items[item->phase] };
		const Namespace *listed = index_get(&export->object.host->namespaces, unlisted.client);
		AUTO_FREE Outcome *outcome = TAKE(item->outcome, nullptr);
		Step step;

		unlisted.named = !subnet_parse(unlisted.client, &unlisted.subnet);
		unlisted.resolve = unlisted.named && !listed && !outcome;
		if (plan_namespace(&unlisted, &step) == PLAN_STEP)
			return item_run_step(item, &step);
		if (outcome)
			unlisted.addresses = outcome->addresses;
		if (check_not_covered(item, export, listed ?: &unlisted) < 0)
			return -1;
	}
	return 1;
}

static int begin_remove(Item *item)
{
	CLEANUP(text_list_clear) TextList clients = {};
	Export *export = index_get(&item->job->manager->host.exports, item->subject);

	if (name_check(item->subject, &item->error) < 0)
		return error_set(&item->error, ERROR_INVALID,
				 "%.*s\nGive its name, as in 'rnbd-tool export list'.",
				 error_cause_length(&item->error), item->error.text);
	if (!export)
		return ITEM_DONE;

	int r = item->terms->declared ? 1 : check_named_clients(item, export);
	if (r <= 0)
		return r;
	if (!item_claim(item, &export->object))
		return ITEM_PENDING;

	GRANT_FOREACH(grant, export)
		if (grant->leaving)
			grant->backoff = (Backoff){};
	if (withdraw(item, export, &clients) < 0)
		return -1;

	/* At once: a fence holds through a reboot even if its command is cut short. */
	if (item->terms->declared && (item->terms->origin || export->spec.clients.count == 0))
		object_resave(&export->object, KEPT_BINDING);
	else if (export->spec.clients.count == 0)
		object_forget(&export->object);
	else
		object_resave(&export->object, item->changed ? KEPT_BINDING | KEPT_DEFINITION : 0);
	return ITEM_PENDING;
}

/* Until the gate is closed, a write can still land. */
static int review_remove(Item *item)
{
	const Export *export = (Export *)item->object;

	GRANT_FOREACH(grant, export)
		if (grant->leaving)
			return grant->backoff.until ? item_fail(item, &grant->failure) : ITEM_PENDING;
	return ITEM_DONE;
}

static int begin_rotate(Item *item)
{
	CLEANUP(text_list_clear) TextList clients = {};
	Export *export = host_find_export(&item->job->manager->host, item->subject, &item->error);
	const TextList *named = &item->terms->options.clients;

	if (!export)
		return -1;
	if (!item_claim(item, &export->object))
		return ITEM_PENDING;
	for (size_t i = 0; i < named->count; i++)
		if (!export_find_grant(export, named->items[i]))
			return error_set(&item->error, ERROR_NOT_FOUND,
					 "it is not exported to %s\nSee 'rnbd-tool export list'.",
					 named->items[i]);
	if (withdraw(item, export, &clients) < 0)
		return -1;

	for (size_t i = 0; i < clients.count; i++)
		export_add_grant(item, export, clients.items[i], nullptr);
	/* If the new gates fail, the clients are still meant to have the export. */
	GRANT_FOREACH(grant, export)
		grant->fresh = false;
	object_resave(&export->object, KEPT_BINDING);
	return ITEM_PENDING;
}

static int review_rotate(Item *item)
{
	int r = review_remove(item);

	return r == ITEM_DONE ? export_await_ready(item) : r;
}

static void save_remove(Item *item)
{
	item_note_origin(item, item->object);
}

/* Its save is under way already. */
static void save_rotate(Item *item)
{
}

#define WITHDRAWAL_OPTIONS OPTIONS(OPTION(clients, KEY_LIST), OPTION(force, KEY_FLAG))

const JobType job_remove_export = {
	"remove the export",     WITHDRAWAL_OPTIONS,  .begin = begin_remove,
	.review = review_remove, .save = save_remove,
};
const JobType job_rotate_export = {
	"rotate", WITHDRAWAL_OPTIONS, .begin = begin_rotate, .review = review_rotate, .save = save_rotate,
};
