#include "client.h"

#include <errno.h>
#include <signal.h>
#include <string.h>

#include "base/bus-names.h"
#include "base/parse.h"
#include "print/progress.h"

/* How much longer than --timeout the daemon itself may take to answer. */
constexpr Usec TIMEOUT_GRACE = 3 * SEC;

DEFINE_CLEANUP(sd_event *, sd_event_unref)

static bool interrupted;

bool client_was_interrupted(void)
{
	return interrupted;
}

static int connect_to_socket(sd_bus **bus, Error *error)
{
	int r;

	if ((r = sd_bus_new(bus)) >= 0 && (r = sd_bus_set_address(*bus, "unix:path=" DAEMON_SOCKET)) >= 0 &&
	    (r = sd_bus_negotiate_fds(*bus, false)) >= 0 && (r = sd_bus_start(*bus)) >= 0)
		return 0;
	if (r == -ENOENT || r == -ECONNREFUSED)
		return error_set(error, ERROR_UNREACHABLE,
				 "rnbdd is not running\nStart it with 'systemctl enable --now rnbdd'.");
	return error_set(error, ERROR_UNREACHABLE, "cannot connect to " DAEMON_SOCKET ": %s", strerror(-r));
}

static int read_bus_error(const sd_bus_error *bus_error, Error *error)
{
	ErrorCode code = error_code_from_bus_name(bus_error->name);
	int number = sd_bus_error_get_errno(bus_error);

	if (code)
		return error_set(error, code, "%s", bus_error->message ?: "");
	if (number == ECONNRESET || number == ENOTCONN || number == EPIPE)
		return error_set(error, ERROR_UNREACHABLE,
				 "rnbdd went away before it answered\nOnce it is back, run the command "
				 "again; that is always safe.");
	if (number == ETIMEDOUT)
		return error_set(error, ERROR_TIMED_OUT,
				 "rnbdd does not answer\nSee 'systemctl status rnbdd'.");
	if (sd_bus_error_has_name(bus_error, SD_BUS_ERROR_UNKNOWN_METHOD))
		return error_set(error, ERROR_UNSUPPORTED,
				 "the running rnbdd is of another version\nRun 'systemctl restart rnbdd'.");
	return error_set(error, ERROR_FAILED, "the call to rnbdd failed: %s",
			 bus_error->message ?: bus_error->name);
}

static int read_errno(int r, Error *error)
{
	CLEANUP(sd_bus_error_free) sd_bus_error bus_error = SD_BUS_ERROR_NULL;

	sd_bus_error_set_errno(&bus_error, r);
	return read_bus_error(&bus_error, error);
}

static int fetch_json(const char *method, const char *signature, const char *name, char **json, Error *error)
{
	CLEANUP(sd_bus_error_free) sd_bus_error bus_error = SD_BUS_ERROR_NULL;
	AUTO_BUS sd_bus *bus = nullptr;
	AUTO_MESSAGE sd_bus_message *reply = nullptr;
	const char *text;

	if (connect_to_socket(&bus, error) < 0)
		return -1;
	if (sd_bus_call_method(bus, BUS_NAME, BUS_PATH, BUS_INTERFACE, method, &bus_error, &reply, signature,
			       name != nullptr, name) < 0)
		return read_bus_error(&bus_error, error);

	int r = sd_bus_message_read(reply, "s", &text);
	if (r < 0)
		return read_errno(r, error);
	*json = text_duplicate(text);
	return 0;
}

int client_describe(const FieldTable *table, const char *name, char **json, Error *error)
{
	AUTO_FREE char *method = text_format("Describe%ss", table->noun);

	return fetch_json(method, "as", name, json, error);
}

int client_dump(char **json, Error *error)
{
	return fetch_json("DumpConfig", "", nullptr, json, error);
}

int client_subscribe(sd_bus **bus, Error *error)
{
	CLEANUP(sd_bus_error_free) sd_bus_error bus_error = SD_BUS_ERROR_NULL;

	if (connect_to_socket(bus, error) < 0)
		return -1;
	if (sd_bus_call_method(*bus, "org.freedesktop.DBus", "/org/freedesktop/DBus", "org.freedesktop.DBus",
			       "AddMatch", &bus_error, nullptr, "s", "") < 0)
		return read_bus_error(&bus_error, error);
	return 0;
}

json_object *client_list(const FieldTable *table, const char *name, Error *error)
{
	AUTO_FREE char *json = nullptr;

	return client_describe(table, name, &json, error) < 0 ? nullptr : must(json_tokener_parse(json));
}

int message_append_texts(sd_bus_message *message, const TextList *texts, size_t first)
{
	int r = sd_bus_message_open_container(message, SD_BUS_TYPE_ARRAY, "s");

	for (size_t i = first; r >= 0 && i < texts->count; i++)
		r = sd_bus_message_append_basic(message, SD_BUS_TYPE_STRING, texts->items[i]);
	return r < 0 ? r : sd_bus_message_close_container(message);
}

static int append_option(sd_bus_message *call, const Option *option, const TextList *values)
{
	int r;

	if (!option->argument)
		return sd_bus_message_append(call, "{sv}", option->key, "b", true);
	if (!option->repeatable)
		return sd_bus_message_append(call, "{sv}", option->key, "s", values->items[0]);

	if ((r = sd_bus_message_open_container(call, SD_BUS_TYPE_DICT_ENTRY, "sv")) < 0 ||
	    (r = sd_bus_message_append(call, "s", option->key)) < 0 ||
	    (r = sd_bus_message_open_container(call, SD_BUS_TYPE_VARIANT, "as")) < 0 ||
	    (r = message_append_texts(call, values, 0)) < 0 || (r = sd_bus_message_close_container(call)) < 0)
		return r;
	return sd_bus_message_close_container(call);
}

static int append_options(sd_bus_message *call, const Command *command)
{
	int r = sd_bus_message_open_container(call, SD_BUS_TYPE_ARRAY, "{sv}");

	for (OptionId id = 0; r >= 0 && id < OPTION_COUNT; id++)
		if (options[id].key && command_option(command, id))
			r = append_option(call, &options[id], &command->values[id]);
	return r < 0 ? r : sd_bus_message_close_container(call);
}

static int on_reply(sd_bus_message *message, void *context, sd_bus_error *unused)
{
	*(sd_bus_message **)context = sd_bus_message_ref(message);
	return 0;
}

static int on_signal(sd_bus_message *message, void *context, sd_bus_error *unused)
{
	uint64_t done, total;
	const char *activity;

	if (sd_bus_message_is_signal(message, BUS_JOB_INTERFACE, "Progress") > 0 &&
	    sd_bus_message_read(message, "tts", &done, &total, &activity) > 0)
		progress_show(done, total, activity);
	return 0;
}

static void mask_interrupt(int how)
{
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigprocmask(how, &signals, nullptr);
}

/* The reply still comes, and says what was done. A second Ctrl-C does not wait for it. */
static int on_interrupt(sd_event_source *source, const struct signalfd_siginfo *info, void *bus)
{
	interrupted = true;
	sd_event_source_set_enabled(source, SD_EVENT_OFF);
	mask_interrupt(SIG_UNBLOCK);
	return sd_bus_call_method_async(bus, nullptr, BUS_NAME, BUS_PATH, BUS_INTERFACE, "Cancel", nullptr,
					nullptr, nullptr);
}

static int await_reply(sd_bus *bus, sd_bus_message *call, Usec timeout, sd_bus_message **reply)
{
	CLEANUP(sd_event_unref_pointer) sd_event *event = nullptr;
	int r;

	mask_interrupt(SIG_BLOCK);
	if ((r = sd_event_new(&event)) >= 0 &&
	    (r = sd_event_add_signal(event, nullptr, SIGINT, on_interrupt, bus)) >= 0 &&
	    (r = sd_bus_attach_event(bus, event, SD_EVENT_PRIORITY_NORMAL)) >= 0 &&
	    (r = sd_bus_add_filter(bus, nullptr, on_signal, nullptr)) >= 0)
		r = sd_bus_call_async(bus, nullptr, call, on_reply, reply, timeout);
	while (r >= 0 && !*reply)
		r = sd_event_run(event, FOREVER);

	progress_hide();
	mask_interrupt(SIG_UNBLOCK);
	return r;
}

static int call_method(sd_bus *bus, const Command *command, ArgumentWriter write_arguments,
		       sd_bus_message **result, Error *error)
{
	const char *timeout_text = command_option(command, OPTION_TIMEOUT);
	AUTO_MESSAGE sd_bus_message *call = nullptr, *reply = nullptr;
	Usec timeout = FOREVER;
	int r;

	if (timeout_text && parse_duration("timeout", timeout_text, &timeout, error) < 0)
		return -1;
	if ((r = sd_bus_message_new_method_call(bus, &call, BUS_NAME, BUS_PATH, BUS_INTERFACE,
						command->verb->method)) < 0 ||
	    (r = sd_bus_message_set_allow_interactive_authorization(call, isatty(STDIN_FILENO))) < 0 ||
	    (r = write_arguments(call, command)) < 0 || (r = append_options(call, command)) < 0 ||
	    (r = await_reply(bus, call, timeout == FOREVER ? FOREVER : timeout + TIMEOUT_GRACE, &reply)) < 0)
		return read_errno(r, error);
	if (sd_bus_message_get_error(reply))
		return read_bus_error(sd_bus_message_get_error(reply), error);

	*result = TAKE(reply, nullptr);
	return 0;
}

int client_change(const Command *command, ArgumentWriter write_arguments, sd_bus_message **reply,
		  Error *error)
{
	AUTO_BUS sd_bus *bus = nullptr, *system_bus = nullptr;

	if (connect_to_socket(&bus, error) == 0 &&
	    call_method(bus, command, write_arguments, reply, error) == 0)
		return 0;

	/* Only on the system bus can the daemon ask polkit. */
	if (error->code != ERROR_DENIED || geteuid() == 0 || sd_bus_open_system(&system_bus) < 0 ||
	    sd_bus_get_name_creds(system_bus, BUS_NAME, 0, nullptr) < 0)
		return -1;
	return call_method(system_bus, command, write_arguments, reply, error);
}
