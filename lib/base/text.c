#include "base/text.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "base/memory.h"

constexpr int SUGGESTION_LENGTH_MAX = 127;

bool text_equal(const char *a, const char *b)
{
	return a && b ? strcmp(a, b) == 0 : a == b;
}

const char *text_after(const char *text, const char *prefix)
{
	size_t length = strlen(prefix);

	return strncmp(text, prefix, length) == 0 ? text + length : nullptr;
}

bool text_is_number(const char *text)
{
	return text && *text && text[strspn(text, "0123456789")] == '\0';
}

void text_copy(char *buffer, size_t size, const char *text)
{
	size_t length = strnlen(text, size - 1);

	memmove(buffer, text, length);
	buffer[length] = '\0';
}

char *text_duplicate(const char *text)
{
	return text ? must(strdup(text)) : nullptr;
}

char *text_format_list(const char *format, va_list arguments)
{
	char *text;

	return must(vasprintf(&text, format, arguments) < 0 ? nullptr : text);
}

char *text_format(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *text = text_format_list(format, arguments);
	va_end(arguments);
	return text;
}

/* Gives the character's length in bytes, or 0 for what D-Bus would not carry. */
static size_t decode(const char *text, uint32_t *character)
{
	static const uint32_t smallest[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const unsigned char *bytes = (const unsigned char *)text;
	size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
	uint32_t value = bytes[0] & (0x7fU >> length);

	*character = bytes[0];
	if (bytes[0] < 0x80)
		return 1;
	if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
		return 0;

	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		value = value << 6 | (bytes[i] & 0x3f);
	}

	bool surrogate = value >= 0xd800 && value <= 0xdfff;
	bool noncharacter = (value >= 0xfdd0 && value <= 0xfdef) || (value & 0xfffe) == 0xfffe;
	if (value < smallest[length] || value > 0x10ffff || surrogate || noncharacter)
		return 0;

	*character = value;
	return length;
}

/* Also the invisible marks that reorder text on a terminal. */
static bool is_control(uint32_t c)
{
	return c < 0x20 || (c >= 0x7f && c <= 0x9f) || (c >= 0x202a && c <= 0x202e) ||
	       (c >= 0x2066 && c <= 0x2069) || c == 0xfeff;
}

static bool is_space(uint32_t c)
{
	return c == ' ' || (c >= '\t' && c <= '\r') || c == 0xa0 || c == 0x1680 ||
	       (c >= 0x2000 && c <= 0x200b) || c == 0x2028 || c == 0x2029 || c == 0x202f || c == 0x205f ||
	       c == 0x3000;
}

bool text_is_utf8(const char *text)
{
	uint32_t character;

	for (size_t length = 0; *text; text += length)
		if ((length = decode(text, &character)) == 0)
			return false;
	return true;
}

void text_repair(char *text)
{
	uint32_t character;

	while (*text) {
		size_t length = decode(text, &character);

		if (length == 0)
			*text = '?';
		text += length;
	}
}

/* Returns what did not fit. */
static const char *escape_into(char *buffer, size_t size, const char *text)
{
	char *end = buffer;

	while (*text && (size_t)(end - buffer) + sizeof("\\xNN") <= size) {
		uint32_t character;
		size_t length = decode(text, &character);

		if (length == 0 || is_control(character)) {
			end += sprintf(end, "\\x%02x", (unsigned char)*text++);
			continue;
		}
		while (length-- > 0)
			*end++ = *text++;
	}
	*end = '\0';
	return text;
}

char *text_escape(const char *text)
{
	size_t size = strlen(text) * strlen("\\xNN") + 1;
	char *escaped = must(malloc(size));

	escape_into(escaped, size, text);
	return escaped;
}

const char *text_shorten(char buffer[static SHOWN_SIZE], const char *text)
{
	if (*escape_into(buffer, SHOWN_SIZE - strlen("..."), text))
		memcpy(buffer + strlen(buffer), "...", sizeof("..."));
	return buffer;
}

const char *text_quote(char buffer[static QUOTED_SIZE], const char *text)
{
	static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789%+-./:=@_";
	char *end = buffer;

	if (*text && !text[strspn(text, plain)])
		return text;

	*end++ = '\'';
	for (; *text && end - buffer + sizeof("'\\''") + 1 <= QUOTED_SIZE; text++)
		end = *text == '\'' ? stpcpy(end, "'\\''") : mempcpy(end, text, 1);
	stpcpy(end, "'");
	return buffer;
}

int text_check_word(const char *what, const char *text, size_t max_length, Error *error)
{
	const char *fault = nullptr;
	uint32_t character;

	if (!*text)
		return error_set(error, ERROR_INVALID, "the %s is empty", what);
	if (strlen(text) > max_length)
		return error_set(error, ERROR_INVALID, "the %s is too long: %zu bytes\nUse at most %zu.",
				 what, strlen(text), max_length);

	for (const char *rest = text; *rest && !fault;) {
		size_t length = decode(rest, &character);

		if (length == 0)
			fault = "bytes that are not UTF-8";
		else if (is_space(character))
			fault = "white space";
		else if (is_control(character))
			fault = "a control character";
		rest += length;
	}
	if (fault)
		return error_set(error, ERROR_INVALID, "the %s '%s' contains %s\nUse one without.", what,
				 SHOWN(text), fault);
	return 0;
}

void text_list_take(TextList *list, char *text)
{
	list->items = must(reallocarray(list->items, list->count + 1, sizeof(char *)));
	list->items[list->count++] = text;
}

void text_list_add(TextList *list, const char *text)
{
	text_list_take(list, text_duplicate(text));
}

void text_list_remove(TextList *list, const char *text)
{
	size_t kept = 0;

	for (size_t i = 0; i < list->count; i++)
		if (text_equal(list->items[i], text))
			free(list->items[i]);
		else
			list->items[kept++] = list->items[i];
	list->count = kept;
}

bool text_list_contains(const TextList *list, const char *text)
{
	for (size_t i = 0; i < list->count; i++)
		if (text_equal(list->items[i], text))
			return true;
	return false;
}

bool text_list_equal(const TextList *a, const TextList *b)
{
	if (a->count != b->count)
		return false;
	for (size_t i = 0; i < a->count; i++)
		if (!text_list_contains(b, a->items[i]))
			return false;
	return true;
}

void text_list_copy(TextList *list, const TextList *from)
{
	text_list_clear(list);
	for (size_t i = 0; i < from->count; i++)
		text_list_add(list, from->items[i]);
}

char *text_list_join(const TextList *list, const char *separator)
{
	char *joined = nullptr;
	size_t size;
	FILE *stream = must(open_memstream(&joined, &size));

	for (size_t i = 0; i < list->count; i++)
		fprintf(stream, "%s%s", i > 0 ? separator : "", list->items[i]);
	fclose(stream);
	return must(joined);
}

void text_list_clear(TextList *list)
{
	for (size_t i = 0; i < list->count; i++)
		free(list->items[i]);
	free(list->items);
	*list = (TextList){};
}

/* Edits needed to turn one word into the other; swapping two neighbours counts as one. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
	uint8_t cost[SUGGESTION_LENGTH_MAX + 1][SUGGESTION_LENGTH_MAX + 1];

	for (size_t i = 0; i <= a_length; i++)
		for (size_t j = 0; j <= b_length; j++) {
			if (i == 0 || j == 0) {
				cost[i][j] = (uint8_t)(i + j);
				continue;
			}
			bool differ = tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]);
			int best = MIN(MIN(cost[i - 1][j], cost[i][j - 1]) + 1, cost[i - 1][j - 1] + differ);

			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				best = MIN(best, cost[i - 2][j - 2] + 1);
			cost[i][j] = (uint8_t)best;
		}
	return cost[a_length][b_length];
}

void suggestion_consider(Suggestion *suggestion, const char *candidate)
{
	size_t word_length = strlen(suggestion->word);
	size_t length = strlen(candidate);

	if (word_length == 0 || word_length > SUGGESTION_LENGTH_MAX || length > SUGGESTION_LENGTH_MAX)
		return;

	size_t distance = edit_distance(suggestion->word, word_length, candidate, length);
	bool near = distance <= (word_length > 4 ? 2 : 1) || text_after(candidate, suggestion->word);

	if (near && (!suggestion->best || distance < suggestion->distance)) {
		suggestion->best = candidate;
		suggestion->distance = distance;
	}
}

const char *suggestion_format(char buffer[static SHOWN_SIZE * 2], const Suggestion *suggestion)
{
	if (suggestion->best)
		sprintf(buffer, "Did you mean '%s'? ", SHOWN(suggestion->best));
	return buffer;
}

/* FNV-1a, cut to what JSON readers take for an integer. */
uint64_t bytes_hash(const void *bytes, size_t size)
{
	uint64_t hash = 0xcbf29ce484222325;

	for (size_t i = 0; i < size; i++)
		hash = (hash ^ ((const unsigned char *)bytes)[i]) * 0x100000001b3;
	return hash >> 11 ?: 1;
}
