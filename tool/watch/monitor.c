/* A signal says when to look. Each event is a difference between two looks, so none is lost in a restart. */
#include <stdio.h>
#include <time.h>

#include "base/bus-names.h"
#include "verb/verbs.h"

constexpr Usec RECONNECT_PAUSE = 200 * MSEC;

typedef struct Kind {
	const char *name;
	const FieldTable *table;
	json_object *known; /* Its objects by their identity; nullptr before the first look. */
	bool stale;
} Kind;

static Kind kinds[] = {
	{ "session", &session_fields }, { "path", &path_fields },           { "mapping", &mapping_fields },
	{ "export", &export_fields },   { "namespace", &namespace_fields },
};

static char *name_of(json_object *row)
{
	const char *source = json_get_text(row, "source");

	if (json_get_text(row, "name"))
		return text_duplicate(json_get_text(row, "name"));
	return text_format("%s%s%s", source ?: "", source ? "@" : "", json_get_text(row, "destination"));
}

static char *identity_of(const Kind *kind, json_object *row)
{
	AUTO_FREE char *name = name_of(row);

	return text_format("%s %s %s", name, json_get_text(row, "role") ?: "",
			   kind->table == &path_fields ? json_get_text(row, "session") : "");
}

static char *format_time(void)
{
	struct timespec now;
	char date[32], zone[8];
	struct tm local;

	clock_gettime(CLOCK_REALTIME, &now);
	localtime_r(&now.tv_sec, &local);
	strftime(date, sizeof(date), "%FT%T", &local);
	strftime(zone, sizeof(zone), "%z", &local);
	return text_format("%s.%03ld%.3s:%s", date, now.tv_nsec / 1000000, zone, zone + 3);
}

static void print_text(json_object *event)
{
	json_object *changes = json_object_object_get(event, "changes");
	const char *state = json_get_text(event, "state"), *reason = json_get_text(event, "reason");

	printf("%s %s %s %s", json_get_text(event, "time"), json_get_text(event, "kind"),
	       json_get_text(event, "name"), json_get_text(event, "event"));
	if (state)
		printf(", %s", state);
	json_object_object_foreach(changes, key, value)
		if (!text_equal(key, "state") && !text_equal(key, "reason"))
			printf(" %s=%s", key, json_object_to_json_string_ext(value, JSON_COMPACT));
	printf("%s%s\n", reason ? ": " : "", reason ?: "");
}

/* Either row may be nullptr. */
static void compare(const Command *command, const Kind *kind, json_object *before, json_object *after)
{
	AUTO_JSON json_object *event = must(json_object_new_object());
	json_object *changes = must(json_object_new_object());

	FIELD_FOREACH(field, kind->table) {
		json_object *value = json_object_object_get(after, field->name);

		if (before && after && !field->counter &&
		    !json_object_equal(json_object_object_get(before, field->name), value))
			json_add(changes, field->name, json_object_get(value));
	}
	json_add(event, "time", field_take_text(format_time()));
	json_add(event, "event", json_text(!before ? "added" : !after ? "removed" : "changed"));
	json_add(event, "kind", json_text(kind->name));
	json_add(event, "name", field_take_text(name_of(after ?: before)));
	json_add(event, "session", json_text(json_get_text(after ?: before, "session")));
	json_add(event, "state", json_text(json_get_text(after, "state")));
	json_add(event, "reason", json_text(json_get_text(after, "reason")));
	json_add(event, "changes", changes);

	if (before && after && json_object_object_length(changes) == 0)
		return;
	if (command_option(command, OPTION_JSON))
		puts(json_object_to_json_string_ext(event, JSON_COMPACT));
	else
		print_text(event);
}

static int look(const Command *command, Kind *kind, Error *error)
{
	AUTO_JSON json_object *rows = client_list(kind->table, nullptr, error);

	if (!rows)
		return -1;

	AUTO_JSON json_object *earlier = TAKE(kind->known, must(json_object_new_object()));
	JSON_FOREACH(row, rows) {
		AUTO_FREE char *identity = identity_of(kind, row);

		json_object_object_add(kind->known, identity, json_object_get(row));
		if (earlier)
			compare(command, kind, json_object_object_get(earlier, identity), row);
	}
	if (!earlier)
		return 0;
	json_object_object_foreach(earlier, identity, gone)
		if (!json_object_object_get(kind->known, identity))
			compare(command, kind, gone, nullptr);
	return 0;
}

static int on_signal(sd_bus_message *message, void *context, sd_bus_error *unused)
{
	const char *path = sd_bus_message_get_path(message) ?: "";

	if (text_equal(path, BUS_PATH))
		sd_bus_message_read(message, "o", &path);
	for (Kind *kind = kinds; kind < kinds + ELEMENTS(kinds); kind++)
		kind->stale |= text_after(text_after(path, BUS_PATH "/") ?: "", kind->name) != nullptr;
	return 0;
}

/* Returns when the daemon has gone, or the reader. */
static void follow(const Command *command, Error *error)
{
	AUTO_BUS sd_bus *bus = nullptr;
	int r;

	if (client_subscribe(&bus, error) < 0)
		return;
	sd_bus_add_filter(bus, nullptr, on_signal, nullptr);
	for (Kind *kind = kinds; kind < kinds + ELEMENTS(kinds); kind++)
		kind->stale = true;

	while ((r = sd_bus_process(bus, nullptr)) >= 0) {
		for (Kind *kind = kinds; r == 0 && kind < kinds + ELEMENTS(kinds); kind++)
			if (TAKE(kind->stale, false) && look(command, kind, error) < 0)
				return;
		if (r == 0 && (fflush(stdout) != 0 || sd_bus_wait(bus, FOREVER) < 0))
			return;
	}
}

static int run(const Command *command, Error *error)
{
	for (; !ferror(stdout); usleep(RECONNECT_PAUSE)) {
		follow(command, error);
		if (!kinds[0].known)
			return -1;
	}
	return EXIT_FAILURE;
}

const Verb verb_monitor = {
	.name = "monitor",
	.arguments = "",
	.summary = "print events as they happen",
	.details = "Print a line whenever a mapping, session, path, export or namespace comes, changes or "
		   "goes.\nWith --json, each line is an object.",
	.examples = "monitor\nmonitor --json",
	.run = run,
	.reads_only = true,
};
