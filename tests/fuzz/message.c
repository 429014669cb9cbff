/* All that one daemon parses of another's bytes. What is accepted must be safe, and must read back. */
#include "message.h"

#include <string.h>

#include "channel/message.h"

static void require(bool condition)
{
	if (!condition)
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	char first[MESSAGE_SIZE_MAX], second[MESSAGE_SIZE_MAX];
	EndpointList endpoints;
	Message message;
	Error error;
	Offer offer;

	if (message_decode((const char *)bytes, size, &message, &error) < 0) {
		require(text_is_utf8(error.text));
		return 0;
	}
	require(!strpbrk(message.session, " \t\n./") && !strpbrk(message.export, " \t\n") &&
		!strpbrk(message.cause, "\033\n"));

	size_t length = message_encode(&message, first);
	require(message_decode(first, length, &message, &error) == 0);
	require(message_encode(&message, second) == length && memcmp(first, second, length) == 0);

	message_get_error(&message, &error);
	endpoints_parse(&message, &endpoints);
	LIST_FOREACH_WORD(word, message.list)
		require(!offer_parse(word, &offer) || !strchr(offer.name, '/'));
	return 0;
}
