#include "export/export.h"

#include <stdio.h>
#include <string.h>

/* Each session name that a client has used leaves a link. */
constexpr int GRANT_SESSIONS_MAX = 1024;

static char *format_source_key(const char *identity, const char *name)
{
	return text_format("%s\n%s", identity, name);
}

void export_set_identity(Export *export, const char *identity)
{
	Index *sources = &export->object.host->sources;

	if (export->source_key)
		index_remove(sources, export->source_key, export);
	free(TAKE(export->source_key, identity ? format_source_key(identity, export->spec.name) : nullptr));
	if (identity)
		index_put(sources, export->source_key, export);
	free(TAKE(export->spec.identity, text_duplicate(identity)));
}

void export_redefine(Export *export, const ExportSpec *spec, const char *identity)
{
	ExportSpec old = export->spec;

	export->spec = *spec;
	export->spec.name = TAKE(old.name, nullptr) ?: text_duplicate(spec->name);
	export->spec.source = text_duplicate(spec->source);
	export->spec.identity = nullptr;
	export_set_identity(export, identity);
	export->spec.clients = (TextList){};
	export->source = (Source){};
	free(TAKE(export->writer, nullptr));
	export_spec_clear(&old);
}

Export *export_new(Host *host, const ExportSpec *spec, const char *identity)
{
	Export *export = NEW(Export);

	object_init(&export->object, OBJECT_EXPORT, host);
	export_redefine(export, spec, identity);
	TAILQ_INIT(&export->grants);
	index_put(&host->exports, export->spec.name, export);
	return export;
}

void export_free(Export *export)
{
	for (Grant *grant = TAILQ_FIRST(&export->grants), *next; grant; grant = next) {
		next = TAILQ_NEXT(grant, link);
		grant_free(grant);
	}
	export_set_identity(export, nullptr);
	index_remove(&export->object.host->exports, export->spec.name, export);
	object_clear(&export->object);
	export_spec_clear(&export->spec);
	free(export->writer);
	free(export);
}

Export *host_find_export(const Host *host, const char *name, Error *error)
{
	Export *export = index_get(&host->exports, name);
	Suggestion suggestion = { .word = name };

	if (export && !TAILQ_EMPTY(&export->grants))
		return export;
	INDEX_FOREACH(Export, other, &host->exports)
		suggestion_consider(&suggestion, other->spec.name);
	error_set(error, ERROR_NOT_FOUND, "there is no export '%s'\n%sSee 'rnbd-tool export list'.",
		  SHOWN(name), DID_YOU_MEAN(&suggestion));
	return nullptr;
}

void export_inspect(Export *export)
{
	GRANT_FOREACH(grant, export) {
		grant->stale = true;
		grant->backoff = (Backoff){};
	}
	object_touch(&export->object);
}

bool export_is_settled(const Export *export)
{
	GRANT_FOREACH(grant, export)
		if (!grant->backoff.until &&
		    (grant->stale || grant->leaving || grant->gate_writable != grant_wants_writable(grant)))
			return false;
	return !export->object.busy;
}

bool export_is_ready(const Export *export)
{
	GRANT_FOREACH(grant, export)
		if (!grant->leaving && !grant->gate_open)
			return false;
	return export->spec.clients.count > 0;
}

const Error *export_failure(const Export *export)
{
	GRANT_FOREACH(grant, export)
		if (grant->failure.code)
			return &grant->failure;
	return nullptr;
}

Grant *export_find_grant(const Export *export, const char *client)
{
	const Namespace *namespace = index_get(&export->object.host->namespaces, client);

	return namespace ? index_get(&namespace->grants, export->spec.name) : nullptr;
}

char *export_difference(const Export *export, const ExportSpec *spec, const char *identity)
{
	if (identity && !text_equal(export->spec.identity, identity))
		return text_equal(export->spec.source, spec->source)
			       ? text_format("the disk or file that %s was then", spec->source)
			       : text_format("%s, not %s", export->spec.source, spec->source);
	if (export->spec.access != spec->access)
		return text_format("access %s, not %s", access_names[export->spec.access],
				   access_names[spec->access]);
	if (export->spec.bare != spec->bare)
		return text_format("the choice of clients %s rnbdd", export->spec.bare ? "without" : "with");
	return nullptr;
}

static int check_same(const Export *export, const ExportSpec *spec, const char *identity, Error *error)
{
	AUTO_FREE char *difference = export_difference(export, spec, identity);
	size_t client_count = export->spec.clients.count;

	if (difference)
		return error_set(error, ERROR_CONFLICT,
				 "the name is taken by an export of %s\nChoose another with --name, or "
				 "remove that export first.",
				 difference);

	for (size_t i = 0; i < spec->clients.count; i++)
		client_count += !export_find_grant(export, spec->clients.items[i]);
	if (client_count > EXPORT_CLIENTS_MAX)
		return error_set(error, ERROR_INVALID,
				 "it would have more than %d clients\nName their subnet instead.",
				 EXPORT_CLIENTS_MAX);
	return export_spec_check_clients(spec, client_count, error);
}

int host_check_export(const Host *host, const ExportSpec *spec, const char *identity, Error *error)
{
	const Export *namesake = index_get(&host->exports, spec->name);

	if (namesake && namesake->spec.clients.count > 0)
		return check_same(namesake, spec, identity, error);

	return identity ? host_check_writers(host, spec, identity, error) : 0;
}

/* Turns at writing are taken within one export only. */
int host_check_writers(const Host *host, const ExportSpec *spec, const char *identity, Error *error)
{
	AUTO_FREE char *prefix = format_source_key(identity, "");

	INDEX_FOREACH_WITH_PREFIX(Export, other, &host->sources, prefix)
		if (spec->access != ACCESS_RO && other->spec.access != ACCESS_RO &&
		    !TAILQ_EMPTY(&other->grants) && !text_equal(other->spec.name, spec->name))
			return error_set(error, ERROR_IN_USE,
					 "%s is already exported for writing, as %s\nAdd clients to that "
					 "with --name %s, or use --access ro.",
					 spec->source, other->spec.name, other->spec.name);
	return 0;
}

/* Numbers go round, so that a link that outlived its gate leads to no other for a long time. */
static unsigned next_gate_number(Host *host)
{
	for (;;) {
		unsigned number = GATE_NUMBER_FIRST + host->gates_made++ % GATE_NUMBER_COUNT;
		AUTO_FREE char *name = text_format("dm-%u", number),
			       *path = text_format("/sys/block/%s", name);

		/* A gate that fences a client outlives its grant. */
		if (!index_get(&host->gates, name) && access(path, F_OK) < 0)
			return number;
	}
}

Grant *grant_new(Export *export, const char *client, unsigned gate_number)
{
	Host *host = export->object.host;
	Grant *grant = NEW(Grant);

	grant->export = export;
	grant->namespace = namespace_get(host, client);
	grant->namespace->references++;
	grant->token = secret_new();
	grant->gate_number = gate_number ?: next_gate_number(host);
	snprintf(grant->gate_name, sizeof(grant->gate_name), "dm-%u", grant->gate_number);
	grant->may_write = export->spec.bare || TAILQ_EMPTY(&export->grants);
	grant->stale = true;

	TAILQ_INSERT_TAIL(&export->grants, grant, link);
	text_list_add(&export->spec.clients, client);
	index_put(&host->gates, grant->gate_name, grant);
	index_put(&grant->namespace->grants, export->spec.name, grant);
	object_touch(&grant->namespace->object);
	object_amend(&export->object);
	return grant;
}

void grant_leave(Grant *grant)
{
	Export *export = grant->export;

	if (TAKE(grant->leaving, true))
		return;
	grant->links_due = true;
	grant->backoff = (Backoff){};
	text_list_remove(&export->spec.clients, grant->namespace->client);
	index_remove(&grant->namespace->grants, export->spec.name, grant);
	object_touch(&grant->namespace->object);
	object_amend(&export->object);
}

void grant_free(Grant *grant)
{
	grant_leave(grant);
	TAILQ_REMOVE(&grant->export->grants, grant, link);
	index_remove(&grant->export->object.host->gates, grant->gate_name, grant);
	grant->namespace->references--;
	object_touch(&grant->namespace->object);
	object_amend(&grant->export->object);
	grant_clear_users(grant);
	text_list_clear(&grant->sessions);
	text_list_clear(&grant->dropped);
	free(grant);
}

bool grant_add_session(Grant *grant, const char *session)
{
	if (text_list_contains(&grant->sessions, session))
		return true;
	if (grant->sessions.count >= GRANT_SESSIONS_MAX)
		return false;
	text_list_add(&grant->sessions, session);
	grant->links_due = true;
	object_amend(&grant->export->object);
	return true;
}

void grant_drop_session(Grant *grant, const char *session)
{
	if (grant->export->spec.bare || !text_list_contains(&grant->sessions, session))
		return;
	text_list_add(&grant->dropped, session);
	text_list_remove(&grant->sessions, session);
	object_amend(&grant->export->object);
}

void grant_add_user(Grant *grant, const char *session, Access access)
{
	grant->users = must(reallocarray(grant->users, grant->user_count + 1, sizeof(User)));
	grant->users[grant->user_count++] = (User){ text_escape(session), access };
}

void grant_clear_users(Grant *grant)
{
	while (grant->user_count > 0)
		free(grant->users[--grant->user_count].session);
	free(TAKE(grant->users, nullptr));
}

bool grant_wants_writable(const Grant *grant)
{
	return grant->may_write && grant->export->spec.access != ACCESS_RO;
}

const char *grant_user_name(const Grant *grant, const User *user)
{
	return strchr(grant->namespace->client, '/') ? user->session : grant->namespace->client;
}
