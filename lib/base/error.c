#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"

static const struct {
	const char *name;
	const char *bus_name;
	int exit_status;
} codes[] = {
	[ERROR_NONE] = { "", "", 0 },
	[ERROR_FAILED] = { "failed", "org.rnbd.Error.Failed", 1 },
	[ERROR_UNSUPPORTED] = { "unsupported", "org.rnbd.Error.Unsupported", 1 },
	[ERROR_CANCELLED] = { "cancelled", "org.rnbd.Error.Cancelled", 1 },
	[ERROR_INVALID] = { "invalid", "org.rnbd.Error.Invalid", 2 },
	[ERROR_NOT_FOUND] = { "not_found", "org.rnbd.Error.NotFound", 3 },
	[ERROR_IN_USE] = { "in_use", "org.rnbd.Error.InUse", 4 },
	[ERROR_CONFLICT] = { "conflict", "org.rnbd.Error.Conflict", 4 },
	[ERROR_UNSAFE] = { "unsafe", "org.rnbd.Error.Unsafe", 4 },
	[ERROR_UNREACHABLE] = { "unreachable", "org.rnbd.Error.Unreachable", 5 },
	[ERROR_TIMED_OUT] = { "timed_out", "org.rnbd.Error.TimedOut", 5 },
	[ERROR_DENIED] = { "not_permitted", "org.rnbd.Error.NotPermitted", 6 },
};

Error *error_format(Error *error, ErrorCode code, const char *format, ...)
{
	char text[sizeof(error->text)]; /* The arguments may point into the error itself. */
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);

	text_repair(text);
	error->code = code;
	TEXT_COPY(error->text, text);
	return error;
}

int error_cause_length(const Error *error)
{
	return (int)strcspn(error->text, "\n");
}

const char *error_remedy(const Error *error)
{
	const char *newline = strchr(error->text, '\n');

	return newline ? newline + 1 : nullptr;
}

const char *error_code_name(ErrorCode code)
{
	return codes[code].name;
}

const char *error_bus_name(ErrorCode code)
{
	return codes[code].bus_name;
}

ErrorCode error_code_from_bus_name(const char *name)
{
	for (size_t code = 0; code < ELEMENTS(codes); code++)
		if (text_equal(codes[code].bus_name, name))
			return (ErrorCode)code;
	return ERROR_NONE;
}

int error_exit_status(ErrorCode code)
{
	return codes[code].exit_status;
}
