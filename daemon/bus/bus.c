#include "bus/internal.h"

/* Properties are answered by sd-bus from the model, so bring that up to date first. */
static int refresh_for_properties(sd_bus_message *message, void *context, sd_bus_error *unused)
{
	const Connection *connection = context;

	if (sd_bus_message_is_method_call(message, DBUS_NAME ".Properties", nullptr) ||
	    sd_bus_message_is_method_call(message, DBUS_NAME ".ObjectManager", nullptr))
		manager_refresh(connection->bus->manager, true);
	return 0;
}

int connection_start(Bus *bus, sd_bus *link, sd_bus_message_handler_t filter, Connection **result)
{
	Connection *connection = NEW(Connection);
	int r;

	connection->bus = bus;
	connection->link = link;
	TAILQ_INSERT_TAIL(&bus->connections, connection, entry);

	if ((r = sd_bus_negotiate_fds(link, false)) < 0 ||
	    (r = sd_bus_add_filter(link, nullptr, refresh_for_properties, connection)) < 0 ||
	    (r = sd_bus_add_filter(link, nullptr, filter, connection)) < 0 ||
	    (r = sd_bus_add_object_vtable(link, nullptr, BUS_PATH, BUS_INTERFACE, bus->manager_vtable,
					  connection)) < 0 ||
	    (r = objects_serve(connection)) < 0 || (r = sd_bus_start(link)) < 0 ||
	    (r = sd_bus_attach_event(link, bus->manager->event, SD_EVENT_PRIORITY_NORMAL)) < 0) {
		connection_free(connection);
		return r;
	}
	*result = connection;
	return 0;
}

void connection_free(Connection *connection)
{
	requests_cancel(connection->bus, connection->link, nullptr, true);
	TAILQ_REMOVE(&connection->bus->connections, connection, entry);
	sd_bus_close_unref(connection->link);
	free(connection);
}

bool is_disconnection(sd_bus_message *message)
{
	return sd_bus_message_is_signal(message, DBUS_NAME ".Local", "Disconnected") > 0;
}

int reply_error(sd_bus_message *call, const Error *error)
{
	return sd_bus_reply_method_errorf(call, error_bus_name(error->code), "%s", error->text);
}

int bus_new(Manager *manager, Bus **result, Error *error)
{
	Bus *bus = *result = NEW(Bus);

	bus->manager = manager;
	bus->manager_vtable = manager_vtable_new();
	TAILQ_INIT(&bus->connections);
	TAILQ_INIT(&bus->requests);
	objects_init(bus);
	if (manager->host.leaving)
		return 0;
	return socket_listen(bus, error) < 0 ? -1 : system_connect(bus, error);
}

void bus_free(Bus *bus)
{
	if (!bus)
		return;

	/* Requests go first: a daemon that stops cancels nothing, and the next one carries on. */
	for (Request *request = TAILQ_FIRST(&bus->requests), *next; request; request = next) {
		next = TAILQ_NEXT(request, entry);
		request_free(request);
	}
	for (Connection *connection = TAILQ_FIRST(&bus->connections), *next; connection; connection = next) {
		next = TAILQ_NEXT(connection, entry);
		connection_free(connection);
	}
	sd_event_source_disable_unref(bus->listener);
	sd_event_source_disable_unref(bus->system_retry);
	objects_clear(bus);
	free(bus->manager_vtable);
	free(bus);
}
