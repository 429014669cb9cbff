/* 128 random bits, as text. */
#pragma once

constexpr int SECRET_LENGTH = 32;

typedef struct Secret {
	char text[SECRET_LENGTH + 1]; /* Empty for none. */
} Secret;

Secret secret_new(void);
/* Leaves SECRET empty unless TEXT, which may be nullptr, is one. */
bool secret_parse(const char *text, Secret *secret);
/* False if either is empty. Takes the same time wherever they differ. */
bool secret_matches(const Secret *a, const Secret *b);
