/* What the files of this folder share. */
#pragma once

#include <systemd/sd-bus.h>

#include "base/bus-cleanup.h"
#include "base/bus-names.h"
#include "bus/bus.h"
#include "job/job.h"

#define DBUS_NAME "org.freedesktop.DBus"
#define DBUS_PATH "/org/freedesktop/DBus"

/* A client of our own socket, or the system bus. */
typedef struct Connection {
	Bus *bus;
	sd_bus *link;
	bool system;
	bool subscribed; /* It wants signals. */
	uid_t uid;       /* Of the client; unused for the system bus. */
	TAILQ_ENTRY(Connection) entry;
} Connection;

/* A call that is answered later: it waits to be authorized, or for its job. */
typedef struct Request Request;
typedef int (*RequestAction)(Request *request, Error *error);

struct Request {
	Bus *bus;
	sd_bus_message *call;
	RequestAction act;
	bool harmless;
	bool subscribed; /* Its connection is, to signals. */
	uid_t uid;
	sd_bus_slot *question; /* To the bus daemon or polkit. */
	Job *job;
	char *progress; /* As last reported. */
	TAILQ_ENTRY(Request) entry;
};

struct Bus {
	Manager *manager;
	sd_event_source *listener;
	sd_event_source *system_retry;
	TAILQ_HEAD(, Connection) connections;
	TAILQ_HEAD(, Request) requests;

	sd_bus_vtable *manager_vtable;
	sd_bus_vtable *vtables[OBJECT_KIND_COUNT];
	Index publications; /* By object path. */
	TAILQ_HEAD(, Publication) news;
};

/* bus.c. Takes over LINK, which is set up but not started. FILTER sees each message first. */
int connection_start(Bus *bus, sd_bus *link, sd_bus_message_handler_t filter, Connection **connection);
void connection_free(Connection *connection);
bool is_disconnection(sd_bus_message *message);
int reply_error(sd_bus_message *call, const Error *error);

/* socket.c */
int socket_listen(Bus *bus, Error *error);
void socket_drop_if_deaf(Connection *connection);

/* system.c */
int system_connect(Bus *bus, Error *error);
void system_authorize(Request *request);

/* request.c */
int request_start(Connection *connection, sd_bus_message *call, RequestAction act, bool harmless);
void request_decide(Request *request, bool permitted);
void request_free(Request *request);
/* With SENDER nullptr, all that came by LINK. A caller that left takes along only what it waited for. */
void requests_cancel(Bus *bus, const sd_bus *link, const char *sender, bool caller_left);

/* methods.c */
sd_bus_vtable *manager_vtable_new(void);
int job_on_cancel(sd_bus_message *call, void *job, sd_bus_error *unused);

/* queries.c */
int manager_on_list(sd_bus_message *call, void *connection, sd_bus_error *unused);
int manager_on_describe(sd_bus_message *call, void *connection, sd_bus_error *unused);
int manager_on_dump(sd_bus_message *call, void *connection, sd_bus_error *unused);
int manager_get_waiting(sd_bus *link, const char *path, const char *interface, const char *property,
			sd_bus_message *reply, void *connection, sd_bus_error *unused);

/* loads.c */
int manager_on_describe_loads(sd_bus_message *call, void *connection, sd_bus_error *unused);

/* objects.c */
void objects_init(Bus *bus);
void objects_clear(Bus *bus);
int objects_serve(Connection *connection);
char *object_path(const Object *object);
Object *object_at(const Bus *bus, const char *path);
/* All but its counters, as JSON. Valid until the object changes. */
const char *object_snapshot(Object *object);

/* values.c */
const char *value_signature(FieldType type);
int value_append(sd_bus_message *message, FieldType type, json_object *value);
/* Reads the next argument; a{sv} becomes an object, and a(say) a list of names and contents in turn. */
int value_read(sd_bus_message *message, json_object **value, Error *error);
