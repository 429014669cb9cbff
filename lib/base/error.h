/* Errors as values: made where the cause is known, and carried unchanged to the user. */
#pragma once

typedef enum ErrorCode {
	ERROR_NONE,
	ERROR_FAILED,
	ERROR_UNSUPPORTED,
	ERROR_CANCELLED,
	ERROR_INVALID,
	ERROR_NOT_FOUND,
	ERROR_IN_USE,
	ERROR_CONFLICT,
	ERROR_UNSAFE,
	ERROR_UNREACHABLE,
	ERROR_TIMED_OUT,
	ERROR_DENIED,
} ErrorCode;

/* Holds no pointer, so that it can be copied and sent between processes. */
typedef struct Error {
	ErrorCode code;
	char text[1024]; /* The cause and, on a second line, the remedy. Always valid UTF-8. */
} Error;

[[gnu::format(printf, 3, 4)]]
Error *error_format(Error *error, ErrorCode code, const char *format, ...);

static inline int error_result(const Error *error)
{
	(void)error;
	return -1;
}

/* Both give a negative result, for "return error_set(...)". */
#define error_set(error, code, ...) error_result(error_format(error, code, __VA_ARGS__))
#define error_prefix(error, format, ...)                                                                     \
	error_set(error, (error)->code, format ": %s", __VA_ARGS__, (error)->text)

static inline void error_clear(Error *error)
{
	error->code = ERROR_NONE;
	error->text[0] = '\0';
}

int error_cause_length(const Error *error);
const char *error_remedy(const Error *error); /* nullptr if there is none. */

const char *error_code_name(ErrorCode code);
const char *error_bus_name(ErrorCode code);
ErrorCode error_code_from_bus_name(const char *name); /* ERROR_NONE if it is not one of ours. */
int error_exit_status(ErrorCode code);
