#include "steps/channel.h"

#include "base/parse.h"
#include "channel/call.h"

static int ask(const Step *step, Message *message, Outcome *outcome)
{
	message->pass = step->pass;
	message->token = step->disk.token;
	TEXT_COPY(message->export, step->remote);
	if (call_server(*step->session ? step->session : step->server, &step->pairs, message,
			&outcome->error) < 0)
		return -1;

	outcome->heard = true;
	outcome->server = message->server;
	outcome->size = message->size;
	outcome->generation = message->generation;
	TEXT_COPY(outcome->list, message->list);
	outcome->witness.life = message->life ?: outcome->witness.life;
	outcome->session_known = *message->session;

	int r = message_get_error(message, &outcome->error);
	outcome->final = *step->disk.token.text &&
			 (outcome->error.code == ERROR_NOT_FOUND || outcome->error.code == ERROR_UNSAFE);
	return r;
}

static int open_export(Step *step, const char *topic, uint64_t life, Outcome *outcome)
{
	Message message = { .life = life };

	TEXT_COPY(message.topic, topic);

	TEXT_COPY(message.session, step->session);
	TEXT_COPY(message.access, step->access == ACCESS_DEFAULT ? "" : access_names[step->access]);
	if (ask(step, &message, outcome) < 0)
		return -1;

	Access granted =
		parse_choice("access mode from the server", message.access, access_names, &outcome->error);
	AUTO_FREE char *ticket = ticket_format(step->remote, &message.token);

	if (step->access == ACCESS_DEFAULT)
		step->access = granted == ACCESS_RO ? ACCESS_RO : ACCESS_RW;
	TEXT_COPY(step->remote, ticket);
	return granted == ACCESS_DEFAULT ? -1 : 0;
}

int channel_open_export(Step *step, Outcome *outcome)
{
	return open_export(step, TOPIC_OPEN, 0, outcome);
}

int channel_resume_export(Step *step, bool at_risk, Outcome *outcome)
{
	if (step->force)
		return channel_open_export(step, outcome);
	return open_export(step, TOPIC_RESUME, at_risk ? step->witness.life ?: 1 : 0, outcome);
}

int channel_hide_token(const Step *step, Outcome *outcome)
{
	if (!outcome->answered)
		return -1;
	return error_set(
		&outcome->error, ERROR_IN_USE,
		"another client took %s for writing, or the server withdrew it, just now\nTry again.",
		step->remote);
}

void channel_drop_paths(const Step *step, const AddressPair *pair, bool all)
{
	Message message = { TOPIC_DROP, .pass = step->pass };

	TEXT_COPY(message.session, step->session);
	TEXT_COPY(message.list, all ? NEWS_OF_ALL : PAIR_TEXT(pair));
	call_once(pair, &message, &(Error){});
}

int channel_describe(const Step *step, Outcome *outcome)
{
	return ask(step, &(Message){ TOPIC_DESCRIBE }, outcome);
}

int channel_hear_news(const Step *step, Outcome *outcome)
{
	Message message = { TOPIC_NEWS, .generation = step->generation };

	TEXT_COPY(message.session, step->session);
	return ask(step, &message, outcome);
}

int channel_list_offers(const Step *step, Outcome *outcome)
{
	return ask(step, &(Message){ TOPIC_LIST }, outcome);
}

int channel_check_life(const Step *step, Outcome *outcome)
{
	if (channel_describe(step, outcome) < 0)
		return -1;
	if (step->witness.life && outcome->witness.life != step->witness.life)
		return error_set(&outcome->error, ERROR_UNREACHABLE,
				 "the server has lost its disk meanwhile");
	return 0;
}
