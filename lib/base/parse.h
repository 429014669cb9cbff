/* Numbers, sizes, durations and choices, as users type them. WHAT names the value in errors. */
#pragma once

#include <stdint.h>

#include "base/clock.h"
#include "base/error.h"

/* Such as "1.5G". Lives until the end of the block. */
constexpr int SIZE_TEXT_SIZE = 16;
#define SIZE_TEXT(bytes) size_format((char[SIZE_TEXT_SIZE]){}, bytes)
constexpr int DURATION_TEXT_SIZE = 32;
#define DURATION_TEXT(duration) duration_format((char[DURATION_TEXT_SIZE]){}, duration)

int parse_integer(const char *what, const char *text, int min, int max, int *value, Error *error);
int parse_size(const char *what, const char *text, uint64_t *bytes, Error *error);
int parse_duration(const char *what, const char *text, Usec *duration, Error *error);

/* Returns the position of TEXT among NAMES, which end with nullptr. */
int parse_choice(const char *what, const char *text, const char *const *names, Error *error);

const char *size_format(char buffer[static SIZE_TEXT_SIZE], uint64_t bytes);

const char *duration_format(char buffer[static DURATION_TEXT_SIZE], Usec duration);
