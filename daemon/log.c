#include "log.h"

#include <stdarg.h>
#include <stdio.h>

#define SD_JOURNAL_SUPPRESS_LOCATION
#include <systemd/sd-journal.h>

static void write_entry(int priority, const Mapping *mapping, const char *text)
{
	if (!getenv("JOURNAL_STREAM"))
		fprintf(stderr, "rnbdd: %s\n", text);
	else if (!mapping)
		sd_journal_print(priority, "%s", text);
	else
		sd_journal_send("PRIORITY=%d", priority, "MESSAGE=%s", text, "RNBD_MAPPING=%s",
				mapping->spec.name, "RNBD_STATE=%s", state_names[mapping->logged_state],
				NULL);
}

void log_message(int priority, const char *format, ...)
{
	char text[2 * sizeof(Error)];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	write_entry(priority, NULL, text);
}

void log_mapping_state(Mapping *mapping)
{
	MappingState state = mapping_state(mapping);
	bool troubled = state == STATE_DEGRADED || state == STATE_HOLDING || state == STATE_FAILED;

	/* One that never had a disk has only failed to come about, which its job reports. */
	if (state == mapping->logged_state || !mapping->sequence || state == STATE_CONNECTING)
		return;
	mapping->logged_state = state;

	AUTO_FREE char *reason = troubled ? mapping_reason(mapping) : NULL;
	AUTO_FREE char *text = text_format("%s is %s%s%s.", mapping->spec.name, state_names[state],
					   reason ? ": " : "", reason ?: "");
	write_entry(troubled ? LOG_WARNING : LOG_INFO, mapping, text);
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
