/* The life of a call that is answered later, and who may make one. */
#include "bus/internal.h"

constexpr int REQUESTS_PER_USER = 256;
#define UID_UNKNOWN ((uid_t) - 1)

void request_free(Request *request)
{
	TAILQ_REMOVE(&request->bus->requests, request, entry);
	sd_bus_slot_unref(request->question);
	sd_bus_message_unref(request->call);
	free(request->progress);
	free(request);
}

static int check_permitted(const Request *request, bool permitted, Error *error)
{
	const Request *other;
	unsigned count = 0;

	if (!permitted)
		return error_set(
			error, ERROR_DENIED,
			"only root may change this\nUse sudo, or grant the polkit action org.rnbd.manage.");

	TAILQ_FOREACH(other, &request->bus->requests, entry)
		count += other->uid == request->uid;
	if (request->uid != 0 && count > REQUESTS_PER_USER)
		return error_set(error, ERROR_DENIED,
				 "this user has %d requests under way\nWait for some to end.",
				 REQUESTS_PER_USER);
	return 0;
}

void request_decide(Request *request, bool permitted)
{
	Error error;

	request->question = sd_bus_slot_unref(request->question);
	if (check_permitted(request, permitted, &error) < 0 || request->act(request, &error) < 0)
		reply_error(request->call, &error);
	if (!request->job)
		request_free(request);
}

int request_start(Connection *connection, sd_bus_message *call, RequestAction act, bool harmless)
{
	Request *request = NEW(Request);

	request->bus = connection->bus;
	request->call = sd_bus_message_ref(call);
	request->act = act;
	request->harmless = harmless;
	request->subscribed = connection->subscribed;
	request->uid = connection->system ? UID_UNKNOWN : connection->uid;
	TAILQ_INSERT_TAIL(&request->bus->requests, request, entry);

	if (connection->system)
		system_authorize(request);
	else
		request_decide(request, harmless || request->uid == 0);
	return 1;
}

void requests_cancel(Bus *bus, const sd_bus *link, const char *sender, bool caller_left)
{
	Error cancelled;

	error_set(&cancelled, ERROR_CANCELLED, "it was cancelled");
	for (Request *request = TAILQ_FIRST(&bus->requests), *next; request; request = next) {
		sd_bus_message *call = request->call;

		next = TAILQ_NEXT(request, entry);
		if (sd_bus_message_get_bus(call) != link ||
		    (sender && !text_equal(sd_bus_message_get_sender(call), sender)))
			continue;

		if (!request->job) {
			reply_error(call, &cancelled);
			request_free(request);
		} else if (!caller_left || request->harmless || sd_bus_message_get_expect_reply(call) > 0) {
			job_cancel(request->job);
		}
	}
}
