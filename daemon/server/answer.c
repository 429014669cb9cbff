#include "server/answer.h"

#include <string.h>

#include "base/parse.h"
#include "config/binding.h"
#include "export/turns.h"
#include "observer.h"
#include "transport/transport.h"
#include "worker/workers.h"

constexpr Usec PATIENCE = 5 * SEC;
constexpr Usec RESOLVER_PATIENCE = 1500 * MSEC;
/* So that a stranger cannot have names looked up without end. */
constexpr Usec RESOLVE_PAUSE = SEC;
/* The driver pauses this long before it reconnects. */
constexpr Usec DROP_LIFETIME = SEC;

enum {
	ANSWER_LATER,
	ANSWERED,
};

typedef struct Exchange {
	Manager *manager;
	Host *host;
	Question *question;
	const Message *asked;
	Message *answer;
	const Namespace *proven; /* The one whose pass the caller shows. */
	Error error;
} Exchange;

static bool admits(const Exchange *exchange, const Namespace *namespace)
{
	return namespace_admits(namespace, &exchange->question->frame.caller) ||
	       (exchange->proven && namespace_covers(namespace, exchange->proven));
}

/* A host may be listed by name, by address and by subnet. The narrowest counts. */
static bool is_narrower(const Namespace *a, const Namespace *b)
{
	return !b || (!b->named && (a->named || a->subnet.prefix > b->subnet.prefix));
}

static const Namespace *find_namespace(const Exchange *exchange)
{
	const Namespace *best = nullptr;

	INDEX_FOREACH(Namespace, namespace, &exchange->host->namespaces)
		if (namespace->grants.count > 0 && admits(exchange, namespace) &&
		    is_narrower(namespace, best))
			best = namespace;
	return best;
}

/* Whoever has a grant's token can open its gate anyway, so the token counts from any address. */
static Grant *find_grant(const Exchange *exchange, const Export *export)
{
	const Secret *token = &exchange->asked->token;
	Grant *best = nullptr;

	GRANT_FOREACH(grant, export)
		if (!grant->leaving &&
		    (*token->text ? secret_matches(token, &grant->token)
				  : admits(exchange, grant->namespace)) &&
		    is_narrower(grant->namespace, best ? best->namespace : nullptr))
			best = grant;
	return best;
}

/* Before a caller is turned away: its name may have got a new address. Returns whether that is done. */
static bool refresh_names(const Exchange *exchange)
{
	Question *question = exchange->question;
	bool first = !TAKE(question->resolved, true), pending = false;

	INDEX_FOREACH(Namespace, namespace, &exchange->host->namespaces) {
		if (first && namespace->named &&
		    namespace->resolved_at + RESOLVE_PAUSE < question->asked_at) {
			namespace->resolve = true;
			object_touch(&namespace->object);
		}
		pending |= namespace->resolve;
	}
	return !pending || clock_now() - question->asked_at > RESOLVER_PATIENCE;
}

static int answer_hello(Exchange *exchange)
{
	const Namespace *namespace = find_namespace(exchange);
	Message *answer = exchange->answer;

	if (!namespace && !refresh_names(exchange))
		return ANSWER_LATER;

	answer->port = transports[TRANSPORT_RNBD]->read_port();
	if (namespace) {
		AUTO_FREE char *session = namespace_session(
			namespace, *exchange->asked->host ? exchange->asked->host : nullptr);

		TEXT_COPY(answer->session, session);
		answer->pass = namespace->pass;
		answer->generation = exchange->host->generation;
	}
	return ANSWERED;
}

static int answer_list(Exchange *exchange)
{
	const Index *exports = &exchange->host->exports;
	const char *after = exchange->asked->export;

	for (size_t at = index_position(exports, after); at < exports->count; at++) {
		const Export *export = exports->entries[at].value;
		Offer offer = { "", export->spec.transport, export->spec.access,
				export_is_ready(export) ? export->source.size : 0 };

		if (text_equal(export->spec.name, after) || !find_grant(exchange, export))
			continue;
		TEXT_COPY(offer.name, export->spec.name);

		AUTO_FREE char *word = offer_format(&offer);
		if (!message_add_word(exchange->answer, word))
			break;
	}
	return ANSWERED;
}

static SessionReport *read_session(const Exchange *exchange)
{
	AUTO_FREE SessionReport *report = NEW(SessionReport);
	const char *name = exchange->asked->session;

	return *name && transports[TRANSPORT_RNBD]->read_session(ROLE_SERVER, name, false, report) == 0
		       ? TAKE(report, nullptr)
		       : nullptr;
}

/* The driver takes any session name, so go by the addresses that its paths come from. */
static bool is_callers(const Exchange *exchange, const SessionReport *report)
{
	const Namespace *proven = exchange->proven;

	for (size_t i = 0; report && i < report->path_count; i++) {
		const Address *source = &report->paths[i].pair.source;

		if (address_equal(source, &exchange->question->frame.caller) ||
		    (proven && !strchr(proven->client, '/') && namespace_admits(proven, source)))
			return true;
	}
	return false;
}

static int answer_drop(Exchange *exchange)
{
	AUTO_FREE SessionReport *report = read_session(exchange);
	bool all = text_equal(exchange->asked->list, NEWS_OF_ALL);
	Step step = { .kind = STEP_DISCONNECT_PATH, .role = ROLE_SERVER, .force = true };
	AddressPair pair;

	if (!is_callers(exchange, report) || (!all && !pair_parse(exchange->asked->list, &pair)))
		return error_set(&exchange->error, ERROR_NOT_FOUND, "this host has no such session here");

	step.expires = exchange->question->frame.received_at + DROP_LIFETIME;
	TEXT_COPY(step.session, exchange->asked->session);
	for (size_t i = 0; i < report->path_count; i++)
		if (all || pair_matches(&report->paths[i].pair, &pair)) {
			TEXT_COPY(step.path_name, report->paths[i].kernel_name);
			workers_submit(exchange->manager->workers, &step, nullptr, nullptr, nullptr);
		}
	return ANSWERED;
}

static int answer_news(Exchange *exchange)
{
	const Host *host = exchange->host;
	uint64_t since = exchange->asked->generation;
	bool all = since < host->sweeping_generation || since > host->generation;

	AUTO_FREE SessionReport *session = read_session(exchange);

	if (session)
		TEXT_COPY(exchange->answer->session, exchange->asked->session);
	exchange->answer->generation = host->generation;
	if (since == host->generation)
		return ANSWERED;

	/* A caller that is not known by this address may still hold tokens. */
	all |= !find_namespace(exchange);
	INDEX_FOREACH(Export, export, &host->exports)
		if (!all && export->generation > since && find_grant(exchange, export))
			all = !message_add_word(exchange->answer, export->spec.name);
	if (all)
		TEXT_COPY(exchange->answer->list, NEWS_OF_ALL);
	return ANSWERED;
}

/* The same words whether or not the export exists, which is not the caller's business. */
static int not_exported(Exchange *exchange)
{
	const Message *asked = exchange->asked;
	const Namespace *known = find_namespace(exchange);
	const char *address = ADDRESS_TEXT(&exchange->question->frame.caller);
	const char *name = known && known->named ? known->client : *asked->host ? asked->host : address;
	Suggestion suggestion = { .word = asked->export };

	if (*asked->token.text && !index_get(&exchange->host->exports, asked->export) &&
	    binding_has_token(asked->export, &asked->token))
		return error_set(&exchange->error, ERROR_UNREACHABLE,
				 "the server has not brought %s back since it booted\nRun 'rnbd-tool config "
				 "check' there.",
				 asked->export);
	if (*asked->token.text)
		return error_set(&exchange->error, ERROR_NOT_FOUND,
				 "the server has withdrawn %s from this host\nUnmap it. If it is exported "
				 "again, map it anew.",
				 SHOWN(asked->export));
	if (!refresh_names(exchange))
		return ANSWER_LATER;

	if (known)
		INDEX_FOREACH(Grant, grant, &known->grants)
			suggestion_consider(&suggestion, grant->export->spec.name);
	return error_set(&exchange->error, ERROR_NOT_FOUND,
			 "%s is not exported to %s (%s)\n%s'rnbd-tool discover' lists what is, and "
			 "'rnbd-tool export add' on the server adds to it.",
			 SHOWN(asked->export), SHOWN(name), address, DID_YOU_MEAN(&suggestion));
}

/* Returns 1 once GRANT is the caller's, and what is known of its export is true. */
static int find_ready_grant(Exchange *exchange, Grant **grant)
{
	Export *export = index_get(&exchange->host->exports, exchange->asked->export);

	if (!export || !(*grant = find_grant(exchange, export)))
		return not_exported(exchange) < 0 ? -1 : ANSWER_LATER;

	if (!TAKE(exchange->question->inspected, true) && (export->source.quiet || !(*grant)->gate_open))
		export_inspect(export);
	if (!export_is_settled(export))
		return ANSWER_LATER;
	if (!(*grant)->gate_open)
		return error_set(
			&exchange->error, ERROR_UNREACHABLE,
			"the server is waiting for the disk of %s\n'rnbd-tool export list' there says why.",
			export->spec.name);
	exchange->answer->size = export->source.size;
	exchange->answer->life = exchange->host->life + export->losses;
	return 1;
}

static int answer_describe(Exchange *exchange)
{
	Grant *grant;

	return find_ready_grant(exchange, &grant);
}

static int choose_access(Exchange *exchange, const Export *export)
{
	const char *asked = exchange->asked->access;
	Access offered = export->spec.access;
	int access = *asked ? parse_choice("access mode", asked, access_names, &exchange->error)
		     : offered == ACCESS_RO ? ACCESS_RO
					    : ACCESS_RW;

	if (access < 0 || access_writers(access) <= access_writers(offered))
		return access;
	if (offered == ACCESS_RO)
		return error_set(&exchange->error, ERROR_DENIED, "%s is exported read-only\nUse --access ro.",
				 export->spec.name);
	return error_set(
		&exchange->error, ERROR_DENIED,
		"%s is exported to one writer at a time\nFor two, export it with --access migration.",
		export->spec.name);
}

static int check_unbroken(Exchange *exchange, const Export *export, Access access)
{
	const Message *asked = exchange->asked;

	if (access == ACCESS_RW && export->spec.access == ACCESS_RW && export->writer &&
	    !text_equal(export->writer, asked->session))
		return error_set(
			&exchange->error, ERROR_UNSAFE,
			"%s was given to another writer, %s, while this host was cut off\n"
			"Unmount and unmap it, and map it anew; or go on with 'rnbd-tool remap --force'.",
			export->spec.name, export->writer);
	if (asked->life && asked->life != exchange->answer->life)
		return error_set(
			&exchange->error, ERROR_UNSAFE,
			"the server or its disk crashed, and may have lost writes that it had acknowledged\n"
			"Unmount and unmap it, map it anew and check it; or go on with 'rnbd-tool remap "
			"--force'.");
	return 0;
}

/* Returns 1 once the last writer cannot come back unnoticed, not even after a crash here. */
static int note_writer(Exchange *exchange, Export *export)
{
	const char *session = exchange->asked->session;

	if (!text_equal(export->writer, session)) {
		GRANT_FOREACH(grant, export)
			if (export->writer && export->spec.access == ACCESS_RW)
				grant_drop_session(grant, export->writer);
		exchange->question->saving = export->writer;
		free(TAKE(export->writer, text_duplicate(session)));
		object_amend(&export->object);
		object_resave(&export->object, KEPT_BINDING);
	}
	return !exchange->question->saving || !object_is_saving(&export->object);
}

static int answer_open(Exchange *exchange)
{
	const char *session = exchange->asked->session;
	Grant *grant;
	int r, access;

	if (!*session)
		return error_set(&exchange->error, ERROR_INVALID, "no session is named");
	if ((r = find_ready_grant(exchange, &grant)) <= 0)
		return r;
	if ((access = choose_access(exchange, grant->export)) < 0)
		return -1;

	if (text_equal(exchange->asked->topic, TOPIC_RESUME) &&
	    check_unbroken(exchange, grant->export, access) < 0)
		return -1;

	if (access != ACCESS_RO) {
		observer_read_users(grant->export);
		if ((r = grant_take_turn(grant, session, access, &exchange->error)) <= 0 ||
		    (r = note_writer(exchange, grant->export)) <= 0)
			return r;
	}
	if (!grant_add_session(grant, session))
		return error_set(&exchange->error, ERROR_DENIED,
				 "%s has been opened under too many session names\nUse one of those, or "
				 "rotate the export.",
				 grant->export->spec.name);
	if (grant->links_due)
		return ANSWER_LATER;

	exchange->answer->token = grant->token;
	TEXT_COPY(exchange->answer->access, access_names[access]);
	return ANSWERED;
}

static int dispatch(Exchange *exchange)
{
	static const struct {
		const char *topic;
		int (*answer)(Exchange *exchange);
	} topics[] = {
		{ TOPIC_HELLO, answer_hello }, { TOPIC_LIST, answer_list },
		{ TOPIC_OPEN, answer_open },   { TOPIC_DESCRIBE, answer_describe },
		{ TOPIC_NEWS, answer_news },   { TOPIC_RESUME, answer_open },
		{ TOPIC_DROP, answer_drop },
	};

	for (size_t i = 0; i < ELEMENTS(topics); i++)
		if (text_equal(topics[i].topic, exchange->asked->topic))
			return topics[i].answer(exchange);
	return error_set(&exchange->error, ERROR_UNSUPPORTED,
			 "the server's rnbdd is too old for this\nUpgrade it.");
}

bool answer_question(Manager *manager, Question *question, Message *answer)
{
	Exchange exchange = { manager, &manager->host, question, &question->frame.message, answer };

	exchange.proven = host_find_pass(exchange.host, &exchange.asked->pass);
	TEXT_COPY(answer->topic, exchange.asked->topic);

	int r = dispatch(&exchange);
	if (r == ANSWER_LATER && clock_now() - question->asked_at > PATIENCE)
		r = error_set(&exchange.error, ERROR_TIMED_OUT,
			      "the server's disk does not answer\nSee 'rnbd-tool export list' there.");
	if (r < 0)
		message_set_error(answer, &exchange.error);
	return r != ANSWER_LATER;
}
