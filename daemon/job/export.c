/* The job that makes an export, or adds clients to it. */
#include "job/export.h"

#include "config/binding.h"
#include "config/config.h"
#include "plan/exports.h"
#include "server/server.h"
#include "transport/transport.h"

enum {
	PHASE_START,
	PHASE_OPENING,
	PHASE_UNDOING,
	PHASE_DESCRIBING,
};

static bool is_idle(const Export *export)
{
	return TAILQ_EMPTY(&export->grants) && !object_is_saving(&export->object);
}

static int read_spec(Item *item, ExportSpec *spec)
{
	json_object *settings = item->terms->settings;
	const char *name = json_get_text(settings, "name") ?: spec_default_name(item->subject);

	if (*name)
		item_set_name(item, SHOWN(name));
	json_object_object_add(settings, "source", json_object_new_string(item->subject));
	if (export_spec_from_json(settings, spec, &item->error) < 0)
		return -1;
	if (spec->clients.count == 0)
		return error_set(&item->error, ERROR_INVALID,
				 "no client is named\nSay who may map it with --to.");
	return 0;
}

void export_add_grant(Item *item, Export *export, const char *client, json_object *binding)
{
	Grant *grant = grant_new(export, client, 0);
	AUTO_FREE char *session = namespace_session(grant->namespace, nullptr);
	bool restored = binding_restore_token(binding, grant);

	/* After a reboot, a client's driver must find nothing to reopen until its rnbdd has asked. */
	if ((grant->namespace->named && !restored) || export->spec.bare)
		grant_add_session(grant, session);
	/* The likely writer from the start, so that its first map needs no write to the disk. */
	if (!export->writer && (restored || grant->namespace->named))
		export->writer = text_duplicate(restored ? json_get_text(binding, "writer") : session);
	grant->fresh = !item->terms->origin;
	item->changed = true;
}

static int prepare_add(Job *job, Error *error)
{
	bool transient;

	if (job_take_flag(job, "transient", &transient, error) < 0)
		return -1;
	job->terms.options.persist = !transient;
	return 0;
}

/* Refuses a change that would not last as long as the user expects. */
static int check_lasting(Item *item, Export *export, const ExportSpec *spec)
{
	bool adds = false;

	for (size_t i = 0; export && i < spec->clients.count; i++)
		adds |= !export_find_grant(export, spec->clients.items[i]);
	if (!adds || item->terms->declared)
		return 0;

	if (object_is_saved(&export->object))
		return item->terms->options.persist || export->spec.clients.count == 0
			       ? 0
			       : error_set(&item->error, ERROR_CONFLICT,
					   "it is saved, with all its clients\nLeave out --transient.");
	if (!origin_still_defines(&export->object))
		object_set_origin(&export->object, nullptr);
	else if (item->terms->options.persist)
		return error_set(&item->error, ERROR_CONFLICT,
				 "it is defined in %s, which rnbd-tool never rewrites\nEdit that and run "
				 "'rnbd-tool apply', or use --transient.",
				 export->object.keeping.origin);
	return 0;
}

static int grant_all(Item *item, Export *export, const ExportSpec *spec)
{
	Host *host = &item->job->manager->host;
	bool anew = !export || TAILQ_EMPTY(&export->grants);
	AUTO_JSON json_object *binding = nullptr;

	if (anew && item->terms->origin && binding_read(spec, &binding, &item->error) < 0)
		return -1;

	const char *identity = item->outcome ? item->outcome->gate.identity
			       : anew        ? binding_identity(binding, spec)
					     : nullptr;
	if (host_check_export(host, spec, identity, &item->error) < 0 ||
	    check_lasting(item, export, spec) < 0)
		return -1;

	if (!export)
		item_claim(item, &(export = export_new(host, spec, identity))->object);
	else if (anew)
		export_redefine(export, spec, identity);
	if (anew) {
		export->unbound = !item->outcome && (!identity || text_after(identity, IDENTITY_OF_BOOT));
		export->losses = json_get_number(binding, "losses");
	}
	for (size_t i = 0; i < spec->clients.count; i++)
		if (!export_find_grant(export, spec->clients.items[i]))
			export_add_grant(item, export, spec->clients.items[i], binding);

	if (item->terms->origin) {
		AUTO_JSON json_object *now = binding_from_export(export);

		object_set_origin(&export->object, item->terms->origin);
		object_resave(&export->object,
			      json_object_equal(binding, now) || !export->spec.identity ? 0 : KEPT_BINDING);
	}
	if (!export_is_ready(export))
		export_inspect(export);
	item->phase = PHASE_OPENING;
	return ITEM_PENDING;
}

static int begin_add(Item *item)
{
	CLEANUP(export_spec_clear) ExportSpec spec = {};
	Step step;

	if (read_spec(item, &spec) < 0)
		return -1;

	/* What is read at boot waits for its source. */
	if (!item->outcome && !item->terms->origin) {
		plan_identify(&spec, &step);
		return item_run_step(item, &step);
	}
	if (item->outcome && item->outcome->error.code)
		return item_fail(item, &item->outcome->error);

	Export *export = index_get(&item->job->manager->host.exports, spec.name);
	if (export && !item_claim(item, &export->object))
		return ITEM_PENDING;
	item->displacing = export && export->spec.clients.count == 0 && !is_idle(export);
	return item->displacing ? ITEM_PENDING : grant_all(item, export, &spec);
}

static int abandon_add(Item *item)
{
	GRANT_FOREACH(grant, (Export *)item->object)
		if (TAKE(grant->fresh, false))
			grant_leave(grant);
	return -1;
}

/* Those of our addresses that are in a subnet with the client. One dead path would fail its whole session. */
static void choose_addresses(const EndpointList *endpoints, const Namespace *namespace, PairList *pairs)
{
	const Address *known = namespace->named ? namespace->addresses.items : &namespace->subnet.address;
	size_t count = namespace->named ? namespace->addresses.count : 1;

	for (const Endpoint *endpoint = endpoints->items; endpoint < endpoints->items + endpoints->count;
	     endpoint++)
		for (size_t i = 0; i < count; i++)
			if (subnet_contains(&endpoint->subnet, &known[i]) &&
			    (pairs->count == 0 || pairs->items[0].destination.kind == known[i].kind))
				pair_list_add(pairs,
					      &(AddressPair){ .destination = endpoint->subnet.address });
	if (pairs->count == 0 && endpoints->count > 0)
		pair_list_add(pairs, &(AddressPair){ .destination = endpoints->items[0].subnet.address });
}

static char *bare_command(const Grant *grant, const EndpointList *endpoints)
{
	const ExportSpec *spec = &grant->export->spec;
	const Transport *transport = transports[spec->transport];
	AUTO_FREE char *ticket = ticket_format(spec->name, &grant->token);
	Step step = { .port = transport->read_port(), .access = spec->access };

	TEXT_COPY(step.session, grant->sessions.items[0]);
	TEXT_COPY(step.remote, ticket);
	choose_addresses(endpoints, grant->namespace, &step.pairs);
	return transport->format_attach_command(&step);
}

static int describe_bare(Item *item, const Export *export)
{
	CLEANUP(text_list_clear) TextList commands = {};

	if (item->phase != PHASE_DESCRIBING) {
		item->phase = PHASE_DESCRIBING;
		return item_run_step(item, &(Step){ .kind = STEP_LIST_ENDPOINTS });
	}
	GRANT_FOREACH(grant, export) {
		if (!item->outcome || grant->namespace->resolve)
			return ITEM_PENDING;

		AUTO_FREE char *command = bare_command(grant, &item->outcome->endpoints);
		text_list_add(&commands, command);
	}
	item->text = text_list_join(&commands, "\n");
	return ITEM_DONE;
}

int export_await_ready(Item *item)
{
	Export *export = (Export *)item->object;

	if (item->displacing)
		return is_idle(export) ? item_start_over(item) : ITEM_PENDING;
	if (!export_is_settled(export))
		return ITEM_PENDING;
	if (item->phase == PHASE_UNDOING)
		return -1;

	int r = export_is_ready(export) ? server_check_listening(item->job->manager->server, &item->error)
		: export_failure(export)
			? item_fail(item, export_failure(export))
			: error_set(&item->error, ERROR_FAILED, "something else took it away at once");
	if (r < 0) {
		abandon_add(item);
		item->phase = PHASE_UNDOING;
		object_touch(item->object);
	}
	if (r <= 0)
		return ITEM_PENDING;

	GRANT_FOREACH(grant, export)
		grant->fresh = false;
	return export->spec.bare ? describe_bare(item, export) : ITEM_DONE;
}

static void save_add(Item *item)
{
	Object *object = item->object;

	object_resave(object, item->changed && !item->terms->origin ? KEPT_BINDING | KEPT_DEFINITION : 0);
	if (item->terms->options.persist && !object->keeping.origin) {
		item->changed = true;
		object_keep(object);
	}
}

const JobType job_add_export = {
	"export",
	.prepare = prepare_add,
	.begin = begin_add,
	.review = export_await_ready,
	.abandon = abandon_add,
	.save = save_add,
};
