#include "base/secret.h"

#include <string.h>

#include "base/memory.h"
#include "base/text.h"

static const char digits[] = "0123456789abcdef";

Secret secret_new(void)
{
	Secret secret = {};

	for (size_t i = 0; i < SECRET_LENGTH; i++)
		secret.text[i] = digits[arc4random_uniform(sizeof(digits) - 1)];
	return secret;
}

bool secret_parse(const char *text, Secret *secret)
{
	bool valid = text && strlen(text) == SECRET_LENGTH && strspn(text, digits) == SECRET_LENGTH;

	*secret = (Secret){};
	if (valid)
		TEXT_COPY(secret->text, text);
	return valid;
}

bool secret_matches(const Secret *a, const Secret *b)
{
	unsigned difference = 0;

	for (size_t i = 0; i < SECRET_LENGTH; i++)
		difference |= (unsigned char)(a->text[i] ^ b->text[i]);
	return difference == 0 && a->text[0];
}
