/* Strings, and the checks that keep users' text from becoming anything but text. */
#pragma once

#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "base/error.h"

typedef struct TextList {
	char **items;
	size_t count;
} TextList;

/* Collects the candidate that is nearest to a mistyped word. */
typedef struct Suggestion {
	const char *word;
	const char *best; /* nullptr while nothing is near. */
	size_t distance;
} Suggestion;

#define TEXT_COPY(array, text) text_copy(array, sizeof(array), text)

/* Unchecked text, made safe and short enough for a message. Lives until the end of the block. */
constexpr int SHOWN_SIZE = 160;
#define SHOWN(text) text_shorten((char[SHOWN_SIZE]){}, text)

/* A name of at most 255 bytes, as one word for a shell. Lives until the end of the block. */
constexpr int QUOTED_SIZE = 1024;
#define QUOTED(text) text_quote((char[QUOTED_SIZE]){}, text)

/* "Did you mean X? " or nothing, to start a remedy with. Lives until the end of the block. */
#define DID_YOU_MEAN(suggestion) suggestion_format((char[SHOWN_SIZE * 2]){}, suggestion)

bool text_equal(const char *a, const char *b);                /* Either may be nullptr. */
const char *text_after(const char *text, const char *prefix); /* nullptr if it starts otherwise. */
bool text_is_number(const char *text);
void text_copy(char *buffer, size_t size, const char *text);
char *text_duplicate(const char *text); /* nullptr stays nullptr. */
[[gnu::format(printf, 1, 2), gnu::returns_nonnull]]
char *text_format(const char *format, ...);
[[gnu::format(printf, 1, 0), gnu::returns_nonnull]]
char *text_format_list(const char *format, va_list arguments);

bool text_is_utf8(const char *text);
void text_repair(char *text);        /* Replaces each byte that is not UTF-8 with '?'. */
char *text_escape(const char *text); /* Spells control characters and stray bytes as \xNN. */
const char *text_shorten(char buffer[static SHOWN_SIZE], const char *text);
const char *text_quote(char buffer[static QUOTED_SIZE], const char *text);

/* A word is UTF-8, not empty, and free of white space and control characters. */
int text_check_word(const char *what, const char *text, size_t max_length, Error *error);

void text_list_add(TextList *list, const char *text);
void text_list_take(TextList *list, char *text);
void text_list_remove(TextList *list, const char *text);
bool text_list_contains(const TextList *list, const char *text);
bool text_list_equal(const TextList *a, const TextList *b); /* In any order. */
void text_list_copy(TextList *list, const TextList *from);
char *text_list_join(const TextList *list, const char *separator);
void text_list_clear(TextList *list);

void suggestion_consider(Suggestion *suggestion, const char *candidate);
const char *suggestion_format(char buffer[static SHOWN_SIZE * 2], const Suggestion *suggestion);

/* Cuts LIST, a text, at its spaces. */
#define LIST_FOREACH_WORD(word, list)                                                                        \
	for (char *word##_rest, *(word) = strtok_r(list, " ", &word##_rest); word;                           \
	     (word) = strtok_r(nullptr, " ", &word##_rest))

/* Never 0. Tells contents apart, but not against an adversary. */
uint64_t bytes_hash(const void *bytes, size_t size);
