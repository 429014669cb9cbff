/* The system bus, which may come late, restart or not exist, and polkit behind it. */
#include <string.h>

#include "bus/internal.h"

#define SYSTEM_BUS_ADDRESS "unix:path=/run/dbus/system_bus_socket"
constexpr Usec RETRY_PAUSE = 2 * SEC;

#define POLKIT_NAME "org.freedesktop.PolicyKit1"
#define POLKIT_ACTION "org.rnbd.manage"
#define POLKIT_ALLOW_INTERACTION 1U
constexpr Usec PASSWORD_PATIENCE = 5 * MINUTE;

static void retry_later(Bus *bus)
{
	sd_event_source_set_time_relative(bus->system_retry, RETRY_PAUSE);
	sd_event_source_set_enabled(bus->system_retry, SD_EVENT_ONESHOT);
}

static int on_message(sd_bus_message *message, void *context, sd_bus_error *unused)
{
	Connection *connection = context;

	if (!is_disconnection(message))
		return 0;
	retry_later(connection->bus);
	connection_free(connection);
	return 1;
}

static int on_name_lost(sd_bus_message *signal, void *context, sd_bus_error *unused)
{
	const Connection *connection = context;
	const char *name;

	/* sd-bus lets the match pass for any sender. */
	if (text_equal(sd_bus_message_get_sender(signal), DBUS_NAME) &&
	    sd_bus_message_read(signal, "s", &name) > 0)
		requests_cancel(connection->bus, connection->link, name, true);
	return 0;
}

static int on_retry(sd_event_source *source, uint64_t scheduled, void *context)
{
	static const char names_lost[] =
		"type='signal',sender='" DBUS_NAME "',member='NameOwnerChanged',arg2=''";
	Connection *connection;
	sd_bus *link = nullptr;

	sd_bus_new(&link);
	sd_bus_set_address(must(link), SYSTEM_BUS_ADDRESS);
	sd_bus_set_bus_client(link, true);
	sd_bus_set_watch_bind(link, true);
	if (connection_start(context, link, on_message, &connection) < 0) {
		retry_later(context);
		return 0;
	}
	connection->system = true;
	connection->subscribed = true;

	/* If either is refused, sd-bus closes the connection, and we try again. */
	sd_bus_add_match_async(link, nullptr, names_lost, on_name_lost, nullptr, connection);
	sd_bus_request_name_async(link, nullptr, BUS_NAME, 0, nullptr, nullptr);
	return 0;
}

int system_connect(Bus *bus, Error *error)
{
	int r = sd_event_add_time(bus->manager->event, &bus->system_retry, CLOCK_MONOTONIC, 0, MSEC, on_retry,
				  bus);

	return r < 0 ? error_set(error, ERROR_FAILED, "cannot set up a timer: %s", strerror(-r)) : 0;
}

static int on_polkit_answer(sd_bus_message *answer, void *request, sd_bus_error *unused)
{
	int permitted = false;

	if (sd_bus_message_enter_container(answer, SD_BUS_TYPE_STRUCT, "bba{ss}") > 0)
		sd_bus_message_read(answer, "b", &permitted);
	request_decide(request, permitted);
	return 0;
}

static int ask_polkit(Request *request)
{
	sd_bus *link = sd_bus_message_get_bus(request->call);
	bool interactive = sd_bus_message_get_allow_interactive_authorization(request->call) > 0;
	AUTO_MESSAGE sd_bus_message *question = nullptr;
	int r;

	if ((r = sd_bus_message_new_method_call(link, &question, POLKIT_NAME,
						"/org/freedesktop/PolicyKit1/Authority",
						POLKIT_NAME ".Authority", "CheckAuthorization")) < 0 ||
	    (r = sd_bus_message_append(question, "(sa{sv})sa{ss}us", "system-bus-name", 1, "name", "s",
				       sd_bus_message_get_sender(request->call), POLKIT_ACTION, 1, "method",
				       sd_bus_message_get_member(request->call),
				       interactive ? POLKIT_ALLOW_INTERACTION : 0, "")) < 0)
		return r;
	return sd_bus_call_async(link, &request->question, question, on_polkit_answer, request,
				 PASSWORD_PATIENCE);
}

static int on_user_known(sd_bus_message *answer, void *context, sd_bus_error *unused)
{
	Request *request = context;
	bool known = sd_bus_message_read(answer, "u", &request->uid) > 0;

	request->question = sd_bus_slot_unref(request->question);
	if (known && (request->uid == 0 || request->harmless))
		request_decide(request, true);
	else if (!known || ask_polkit(request) < 0)
		request_decide(request, false);
	return 0;
}

/* Not by sd_bus_query_sender_creds(), which would block the loop on the bus daemon. */
void system_authorize(Request *request)
{
	if (sd_bus_call_method_async(sd_bus_message_get_bus(request->call), &request->question, DBUS_NAME,
				     DBUS_PATH, DBUS_NAME, "GetConnectionUnixUser", on_user_known, request,
				     "s", sd_bus_message_get_sender(request->call)) < 0)
		request_decide(request, false);
}
