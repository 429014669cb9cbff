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
	return message_get_error(message, &outcome->error);
}

int channel_open_export(Step *step, Outcome *outcome)
{
	Message message = { TOPIC_OPEN };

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

int channel_describe(const Step *step, Outcome *outcome)
{
	return ask(step, &(Message){ TOPIC_DESCRIBE }, outcome);
}

int channel_hear_news(const Step *step, Outcome *outcome)
{
	return ask(step, &(Message){ TOPIC_NEWS, .generation = step->generation }, outcome);
}

int channel_list_offers(const Step *step, Outcome *outcome)
{
	return ask(step, &(Message){ TOPIC_LIST }, outcome);
}
