#include "channel/message.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/parse.h"

typedef enum EntryType {
	ENTRY_WORD,
	ENTRY_SECRET,
	ENTRY_NUMBER,
	ENTRY_TEXT,
} EntryType;

typedef struct Entry {
	const char *key;
	EntryType type;
	size_t offset, size;
} Entry;

#define ENTRY(member, type) { #member, type, offsetof(Message, member), sizeof(((Message *)nullptr)->member) }

static const Entry entries[] = {
	ENTRY(topic, ENTRY_WORD),   ENTRY(host, ENTRY_WORD),         ENTRY(export, ENTRY_WORD),
	ENTRY(session, ENTRY_WORD), ENTRY(access, ENTRY_WORD),       ENTRY(server, ENTRY_SECRET),
	ENTRY(pass, ENTRY_SECRET),  ENTRY(token, ENTRY_SECRET),      ENTRY(port, ENTRY_NUMBER),
	ENTRY(size, ENTRY_NUMBER),  ENTRY(generation, ENTRY_NUMBER), ENTRY(life, ENTRY_NUMBER),
	ENTRY(list, ENTRY_TEXT),    ENTRY(error, ENTRY_WORD),        ENTRY(cause, ENTRY_TEXT),
	ENTRY(remedy, ENTRY_TEXT),
};

static_assert(sizeof(Message) + ELEMENTS(entries) * 32 < MESSAGE_SIZE_MAX,
	      "a full message must fit, with its keys");

size_t message_encode(const Message *message, char buffer[static MESSAGE_SIZE_MAX])
{
	char *end = buffer + sprintf(buffer, "version=%d", CHANNEL_VERSION) + 1;

	for (const Entry *entry = entries; entry < entries + ELEMENTS(entries); entry++) {
		const void *value = (const char *)message + entry->offset;

		if (entry->type == ENTRY_NUMBER && *(const uint64_t *)value)
			end += sprintf(end, "%s=%" PRIu64, entry->key, *(const uint64_t *)value) + 1;
		else if (entry->type != ENTRY_NUMBER && *(const char *)value)
			end += sprintf(end, "%s=%s", entry->key, (const char *)value) + 1;
	}
	return end - buffer;
}

static int decode_value(const Entry *entry, const char *text, void *value, Error *error)
{
	AUTO_FREE char *escaped = entry->type == ENTRY_TEXT ? text_escape(text) : nullptr;

	if (entry->type == ENTRY_NUMBER)
		return parse_size(entry->key, text, value, error);
	if (entry->type == ENTRY_SECRET)
		return secret_parse(text, value)
			       ? 0
			       : error_set(error, ERROR_INVALID, "the %s is malformed", entry->key);
	if (entry->type == ENTRY_WORD && text_check_word(entry->key, text, entry->size - 1, error) < 0)
		return -1;
	if (entry->type == ENTRY_TEXT && (strlen(text) >= entry->size || !text_equal(text, escaped)))
		return error_set(error, ERROR_INVALID, "the %s is too long, or is not text", entry->key);
	text_copy(value, entry->size, text);
	return 0;
}

int message_decode(const char *bytes, size_t size, Message *message, Error *error)
{
	const char *version = size > 0 && size <= MESSAGE_SIZE_MAX && !bytes[size - 1]
				      ? text_after(bytes, "version=")
				      : nullptr;

	*message = (Message){};
	if (!version)
		return error_set(error, ERROR_INVALID, "the message is not one of rnbdd's");
	if (!text_is_number(version) || strtol(version, nullptr, 10) != CHANNEL_VERSION)
		return error_set(error, ERROR_UNSUPPORTED,
				 "the two hosts' rnbdd speak versions %d and %.8s of their protocol\nUpgrade "
				 "the older one.",
				 CHANNEL_VERSION, SHOWN(version));

	for (const char *text = bytes; text < bytes + size; text += strlen(text) + 1)
		for (const Entry *entry = entries; entry < entries + ELEMENTS(entries); entry++) {
			const char *value = text_after(text_after(text, entry->key) ?: "", "=");

			if (value && decode_value(entry, value, (char *)message + entry->offset, error) < 0)
				return -1;
		}

	/* It becomes the name of a folder. */
	if (strpbrk(message->session, "./") || message->port > UINT16_MAX)
		return error_set(error, ERROR_INVALID, "the session name or the port is not valid");
	return 0;
}

bool message_add_word(Message *message, const char *word)
{
	size_t length = strlen(message->list);

	if (length + strlen(word) + strlen(" ") >= sizeof(message->list))
		return false;
	sprintf(message->list + length, "%s ", word);
	return true;
}

void message_set_error(Message *message, const Error *error)
{
	TEXT_COPY(message->error, error_bus_name(error->code));
	snprintf(message->cause, sizeof(message->cause), "%.*s", error_cause_length(error), error->text);
	TEXT_COPY(message->remedy, error_remedy(error) ?: "");
	text_repair(message->cause);
	text_repair(message->remedy);
}

int message_get_error(const Message *message, Error *error)
{
	if (!*message->error)
		return 0;
	return error_set(error, error_code_from_bus_name(message->error) ?: ERROR_FAILED, "%s%s%s",
			 message->cause, *message->remedy ? "\n" : "", message->remedy);
}

char *offer_format(const Offer *offer)
{
	return text_format("%s,%s,%s,%" PRIu64, offer->name, transport_names[offer->transport],
			   access_names[offer->access], offer->size);
}

bool offer_parse(const char *word, Offer *offer)
{
	AUTO_FREE char *copy = text_duplicate(word);
	char *rest = copy;
	const char *name = strsep(&rest, ","), *transport = strsep(&rest, ","), *access = strsep(&rest, ","),
		   *size = strsep(&rest, ",");
	Error ignored;
	int choice;

	if (!size || name_check(name, &ignored) < 0 || parse_size("", size, &offer->size, &ignored) < 0 ||
	    (choice = parse_choice("", transport, transport_names, &ignored)) < 0)
		return false;
	TEXT_COPY(offer->name, name);
	offer->transport = choice;
	offer->access = parse_choice("", access, access_names, &ignored);
	return offer->access != ACCESS_DEFAULT;
}

char *endpoint_format(const Endpoint *endpoint)
{
	return text_format("%s,%u", SUBNET_TEXT(&endpoint->subnet), endpoint->link);
}

void endpoints_parse(const Message *message, EndpointList *endpoints)
{
	AUTO_FREE char *list = text_duplicate(message->list);

	endpoints->count = 0;
	LIST_FOREACH_WORD(word, list) {
		char *link = strchr(word, ',');
		Endpoint endpoint;

		if (!link)
			continue;
		*link++ = '\0';
		endpoint.link = strtoul(link, nullptr, 10);
		if (subnet_parse(word, &endpoint.subnet) && endpoints->count < PATHS_MAX)
			endpoints->items[endpoints->count++] = endpoint;
	}
}
