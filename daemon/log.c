#include "log.h"

#include <stdarg.h>
#include <stdio.h>

#define SD_JOURNAL_SUPPRESS_LOCATION
#include <systemd/sd-journal.h>

constexpr int DIGEST_MAX = 64;

/* Mappings that changed alike share an entry, which costs the journal far less than one for each. */
static struct {
	TextList names;
	MappingState state;
	char *reason;
} digest;

static void write_entry(int priority, const char *text, TextList *fields)
{
	struct iovec parts[DIGEST_MAX + 3];

	if (!getenv("JOURNAL_STREAM")) {
		fprintf(stderr, "rnbdd: %s\n", text);
		return;
	}
	text_list_take(fields, text_format("PRIORITY=%d", priority));
	text_list_take(fields, text_format("MESSAGE=%s", text));
	for (size_t i = 0; i < fields->count; i++)
		parts[i] = (struct iovec){ fields->items[i], strlen(fields->items[i]) };
	sd_journal_sendv(parts, (int)fields->count);
}

void log_flush(void)
{
	CLEANUP(text_list_clear) TextList names = TAKE(digest.names, (TextList){}), fields = {};
	AUTO_FREE char *reason = TAKE(digest.reason, nullptr);

	if (names.count == 0)
		return;
	text_list_take(&fields, text_format("RNBD_STATE=%s", state_names[digest.state]));
	for (size_t i = 0; i < names.count; i++)
		text_list_take(&fields, text_format("RNBD_MAPPING=%s", names.items[i]));

	AUTO_FREE char *subject = text_list_join(&names, ", ");
	AUTO_FREE char *text = text_format("%s %s %s%s%s.", subject, names.count > 1 ? "are" : "is",
					   state_names[digest.state], reason ? ": " : "", reason ?: "");
	write_entry(reason ? LOG_WARNING : LOG_INFO, text, &fields);
}

void log_message(int priority, const char *format, ...)
{
	CLEANUP(text_list_clear) TextList fields = {};
	char text[2 * sizeof(Error)];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	log_flush();
	write_entry(priority, text, &fields);
}

void log_mapping_state(Mapping *mapping)
{
	MappingState state = mapping_state(mapping);
	bool troubled = state == STATE_DEGRADED || state == STATE_HOLDING || state == STATE_FAILED;

	/* One that never had a disk has only failed to come about, which its job reports. */
	if (state == mapping->logged_state || !mapping->sequence || state == STATE_CONNECTING)
		return;
	mapping->logged_state = state;

	AUTO_FREE char *reason = troubled ? mapping_reason(mapping) : nullptr;
	if (state != digest.state || !text_equal(reason, digest.reason) || digest.names.count == DIGEST_MAX) {
		log_flush();
		digest.state = state;
		digest.reason = TAKE(reason, nullptr);
	}
	text_list_add(&digest.names, mapping->spec.name);
}

void log_path_state(Path *path)
{
	const Session *session = path->session;
	bool down = !path->connected && (path->logged_down || path->pulse.changed_at);

	if (session->role != ROLE_CLIENT || session->open_disks + session->troubled == 0 ||
	    session->detaching > 0 || path->goal == PATH_REMOVED || TAKE(path->logged_down, down) == down)
		return;

	AUTO_FREE char *reason = path_reason(path);
	log_message(down ? LOG_WARNING : LOG_INFO, "Path %s of %s is %s%s.", PAIR_TEXT(&path->pair),
		    session->name, down ? "down: " : "back", reason ?: "");
}
