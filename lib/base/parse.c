#include "base/parse.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdckdint.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/memory.h"
#include "base/text.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

typedef struct Unit {
	const char *names[4];
	uint64_t factor;
} Unit;

static const Unit size_units[] = {
	{ { "", "B" }, 1 },
	{ { "K", "k", "KiB" }, 1ULL << 10 },
	{ { "M", "m", "MiB" }, 1ULL << 20 },
	{ { "G", "g", "GiB" }, 1ULL << 30 },
	{ { "T", "t", "TiB" }, 1ULL << 40 },
	{ { "P", "p", "PiB" }, 1ULL << 50 },
	{ { nullptr }, 0 },
};

static const Unit time_units[] = {
	{ { "ms", "msec" }, MSEC },     { { "", "s", "sec" }, SEC },   { { "m", "min" }, MINUTE },
	{ { "h", "hr" }, 60 * MINUTE }, { { "d" }, 60 * MINUTE * 24 }, { { nullptr }, 0 },
};

int parse_integer(const char *what, const char *text, int min, int max, int *value, Error *error)
{
	long number = strtol(text, nullptr, 10);

	if (!text_is_number(text + (*text == '-')) || number < min || number > max)
		return error_set(error, ERROR_INVALID,
				 "'%s' is not a valid %s\nUse a whole number from %d to %d.", SHOWN(text),
				 what, min, max);
	*value = (int)number;
	return 0;
}

static uint64_t unit_factor(const Unit *units, const char *name, size_t length)
{
	for (const Unit *unit = units; unit->factor; unit++)
		for (const char *const *known = unit->names; *known; known++)
			if (strlen(*known) == length && strncmp(*known, name, length) == 0)
				return unit->factor;
	return 0;
}

/* Reads one "1.5G" and moves past it. */
static bool read_term(const char **text, const Unit *units, uint64_t *value)
{
	uint64_t fraction = 0, scale = 1, factor;
	char *rest;

	if (!isdigit((unsigned char)**text))
		return false;
	errno = 0;
	uint64_t whole = strtoull(*text, &rest, 10);
	if (errno)
		return false;

	if (*rest == '.' && isdigit((unsigned char)rest[1]))
		for (rest++; isdigit((unsigned char)*rest) && scale < UINT64_MAX / 10; rest++, scale *= 10)
			fraction = fraction * 10 + (uint64_t)(*rest - '0');

	rest += strspn(rest, " ");
	size_t length = strspn(rest, LETTERS);
	*text = rest + length + strspn(rest + length, " ");

	/* A bare number stands alone or last: "1 000" is not two terms. */
	if ((length == 0 && **text) || !(factor = unit_factor(units, rest, length)))
		return false;

	return !ckd_mul(value, whole, factor) &&
	       !ckd_add(value, *value, (uint64_t)((long double)fraction * factor / scale));
}

/* Reads a sum of terms, such as "1min 30s". */
static bool read_quantity(const char *text, const Unit *units, uint64_t *sum)
{
	uint64_t term;

	*sum = 0;
	do {
		if (!read_term(&text, units, &term) || ckd_add(sum, *sum, term))
			return false;
	} while (*text);
	return *sum <= INT64_MAX;
}

int parse_size(const char *what, const char *text, uint64_t *bytes, Error *error)
{
	if (!read_quantity(text, size_units, bytes))
		return error_set(
			error, ERROR_INVALID,
			"'%s' is not a valid %s\nUse bytes, or K, M, G or T for powers of 1024, as in 1.5T.",
			SHOWN(text), what);
	return 0;
}

int parse_duration(const char *what, const char *text, Usec *duration, Error *error)
{
	if (text_equal(text, "infinity"))
		*duration = FOREVER;
	else if (!read_quantity(text, time_units, duration))
		return error_set(error, ERROR_INVALID,
				 "'%s' is not a valid %s\nUse ms, s, min or h, as in 90s, or infinity.",
				 SHOWN(text), what);
	return 0;
}

int parse_choice(const char *what, const char *text, const char *const *names, Error *error)
{
	CLEANUP(text_list_clear) TextList choices = {};
	Suggestion suggestion = { .word = text };

	for (int i = 0; names[i]; i++)
		if (text_equal(names[i], text))
			return i;

	for (int i = 0; names[i]; i++) {
		suggestion_consider(&suggestion, names[i]);
		text_list_add(&choices, names[i]);
	}
	AUTO_FREE char *list = text_list_join(&choices, ", ");
	return error_set(error, ERROR_INVALID, "'%s' is not a valid %s\n%sUse one of: %s.", SHOWN(text), what,
			 DID_YOU_MEAN(&suggestion), list);
}

const char *size_format(char buffer[static SIZE_TEXT_SIZE], uint64_t bytes)
{
	const char *unit = "BKMGTPE";
	double value = (double)bytes;

	/* Above 1023.95, one decimal would print 1024.0. */
	for (; value >= 1023.95; unit++)
		value /= 1024;
	snprintf(buffer, SIZE_TEXT_SIZE, "%.*f%c", *unit != 'B', value, *unit);
	return buffer;
}

const char *duration_format(char buffer[static DURATION_TEXT_SIZE], Usec duration)
{
	Usec unit = duration % MINUTE == 0 && duration ? MINUTE : duration % SEC == 0 ? SEC : MSEC;

	if (duration == FOREVER)
		return "infinity";
	snprintf(buffer, DURATION_TEXT_SIZE, "%" PRIu64 "%s", duration / unit + (duration % unit != 0),
		 unit == MINUTE ? "min"
		 : unit == SEC  ? "s"
				: "ms");
	return buffer;
}
