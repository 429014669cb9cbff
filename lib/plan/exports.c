#include "plan/exports.h"

#include <sys/param.h>

constexpr Usec NAME_LIFETIME = MINUTE;
/* Nothing tells when a file or a partition grows. A few are looked at each time, so that many cost no more.
 */
constexpr Usec SIZE_LIFETIME = 2 * SEC;
constexpr int SOURCES_AT_ONCE = 4;
/* Devices come in bursts, and each search for a missing source reads them all. */
constexpr Usec ARRIVAL_PAUSE = 100 * MSEC;

Plan plan_gate(const Grant *grant, StepKind kind, Step *step)
{
	const Export *export = grant->export;

	plan_identify(&export->spec, step);
	step->kind = kind;
	step->gate.number = grant->gate_number;
	step->gate.writable = grant_wants_writable(grant);

	GRANT_FOREACH(other, export)
		step->gate.claimed |= other != grant && other->gate_open;
	return PLAN_STEP;
}

Plan plan_export(const Export *export, Step *step)
{
	const Grant *next = nullptr;

	/* What takes access away comes before what gives it. */
	GRANT_FOREACH(grant, export) {
		if (grant->backoff.until)
			continue;
		if (grant->leaving)
			return plan_gate(grant, STEP_CLOSE_GATE, step);
		if ((grant->stale || grant->gate_writable != grant_wants_writable(grant)) &&
		    (!next || !grant_wants_writable(grant)))
			next = grant;
	}
	if (!next || export->object.host->leaving)
		return PLAN_NOTHING;
	return plan_gate(next, export->unbound ? STEP_IDENTIFY : STEP_OPEN_GATE, step);
}

Plan plan_namespace(const Namespace *namespace, Step *step)
{
	if (!namespace->resolve)
		return PLAN_NOTHING;
	*step = (Step){ .kind = STEP_RESOLVE };
	TEXT_COPY(step->server, namespace->client);
	return PLAN_STEP;
}

void plan_identify(const ExportSpec *spec, Step *step)
{
	*step = (Step){ .kind = STEP_IDENTIFY, .transport = spec->transport, .role = ROLE_SERVER };
	step->gate.read_only = spec->access == ACCESS_RO;
	TEXT_COPY(step->gate.source, spec->source);
	TEXT_COPY(step->gate.identity, spec->identity ?: "");
}

static Grant *find_grant(const Export *export, const Step *step)
{
	Grant *grant = TAILQ_FIRST(&export->grants);

	while (grant->gate_number != step->gate.number)
		grant = TAILQ_NEXT(grant, link);
	return grant;
}

void export_begin_step(Export *export, const Step *step)
{
	find_grant(export, step)->stale = false;
}

static int bind_to_source(Export *export, const char *identity, Error *error)
{
	if (!text_equal(export->spec.identity, identity)) {
		if (host_check_writers(export->object.host, &export->spec, identity, error) < 0)
			return -1;

		/* A client that still has it mapped must not be handed the empty one. */
		GRANT_FOREACH(grant, export)
			if (strstr(identity, IDENTITY_OF_MEMORY))
				grant->token = secret_new();
		export_set_identity(export, identity);
		object_resave(&export->object, KEPT_BINDING);
	}
	export->unbound = false;
	object_amend(&export->object);
	export_inspect(export);
	return 0;
}

/* A client's driver must not reopen it before its rnbdd has asked whether writes were lost. */
static void note_loss(Grant *grant)
{
	grant->export->losses++;
	object_resave(&grant->export->object, KEPT_BINDING);
	grant->export->generation = ++grant->export->object.host->generation;
	while (grant->sessions.count > 0 && !grant->export->spec.bare)
		grant_drop_session(grant, grant->sessions.items[0]);
	object_amend(&grant->export->object);
}

void export_end_step(Export *export, const Step *step, const Outcome *outcome, Usec now)
{
	const GateReport *report = &outcome->gate;
	Grant *grant = find_grant(export, step);
	bool was_open = grant->gate_open;

	export->inspected_at = now;
	grant->failure = outcome->error;
	if (report->known) {
		grant->links_due |= grant->gate_open != report->open || !report->open;
		grant->gate_open = report->open;
		grant->gate_writable = report->writable;
	}

	if (report->lost)
		note_loss(grant);
	/* A client that does not have it open learns of a withdrawal when it next asks for the export. */
	if (report->fenced) {
		export->object.host->sweeping_generation = ++export->object.host->generation;
		export->object.host->fenced_at = now;
	}
	if (step->kind == STEP_IDENTIFY && !outcome->error.code &&
	    bind_to_source(export, report->identity, &grant->failure) == 0)
		return;

	if (grant->failure.code) {
		grant->stale = true;
		if (step->kind == STEP_CLOSE_GATE || !grant->leaving)
			backoff_extend(&grant->backoff, SEC, 30 * SEC, now);
	} else if (step->kind == STEP_CLOSE_GATE) {
		grant_free(grant);
	} else {
		if (export->source.size != report->source.size || !was_open)
			export->generation = ++export->object.host->generation;
		export->source = report->source;
		grant->backoff = (Backoff){};
	}
}

void namespace_end_step(Namespace *namespace, const Outcome *outcome, Usec now)
{
	namespace->resolve = false;
	namespace->resolved_at = now;

	/* A name server that does not answer says nothing about the name. */
	if (!outcome->error.code || outcome->error.code == ERROR_NOT_FOUND)
		namespace_set_addresses(namespace, &outcome->addresses);
}

static void inspect_oldest_quiet(Host *host, Usec now)
{
	Export *oldest = nullptr;

	INDEX_FOREACH(Export, export, &host->exports)
		if (export->source.quiet && !export_failure(export) &&
		    now - export->inspected_at >= SIZE_LIFETIME &&
		    (!oldest || export->inspected_at < oldest->inspected_at))
			oldest = export;
	if (oldest) {
		oldest->inspected_at = now;
		export_inspect(oldest);
	}
}

void exports_advance(Host *host, Usec now)
{
	INDEX_FOREACH(Grant, grant, &host->gates)
		if (backoff_expire(&grant->backoff, now))
			object_touch(&grant->export->object);

	INDEX_FOREACH(Namespace, namespace, &host->namespaces)
		if (namespace->named && now - namespace->resolved_at >= NAME_LIFETIME &&
		    !TAKE(namespace->resolve, true))
			object_touch(&namespace->object);

	for (int i = 0; i < SOURCES_AT_ONCE && host->sessions[ROLE_SERVER].count > 0; i++)
		inspect_oldest_quiet(host, now);
}

void exports_notice_device(Host *host, const char *kernel_name, bool removed, Usec now)
{
	if (is_gate_device(kernel_name)) {
		const Grant *grant = index_get(&host->gates, kernel_name);

		if (grant && removed && !grant->leaving)
			export_inspect(grant->export);
		return;
	}

	INDEX_FOREACH(Export, export, &host->exports)
		if (text_equal(export->source.kernel_name, kernel_name))
			export_inspect(export);
		else if (!removed && export_failure(export))
			GRANT_FOREACH(grant, export)
				grant->backoff.until = MIN(grant->backoff.until, now + ARRIVAL_PAUSE);
}
