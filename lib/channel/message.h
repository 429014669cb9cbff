/*
 * What daemons tell each other. A client asks one thing at a time, and the server answers.
 * On the wire, a message is KEY=VALUE entries that each end with NUL, and the first is its version.
 * Keys that are not known are skipped, so only a change of meaning needs a new version.
 */
#pragma once

#include "base/secret.h"
#include "model/spec.h"

constexpr int CHANNEL_VERSION = 1;
/* Below 1024, so that only root can listen there. Callers must come from such a port too. */
constexpr int CHANNEL_PORT = 934;
constexpr int PRIVILEGED_PORTS = 1024;

constexpr int MESSAGE_SIZE_MAX = 8192;
constexpr int MESSAGE_LIST_SIZE = 4096;

#define TOPIC_HELLO "hello"       /* Gives server, port and addresses; to a client also session and pass. */
#define TOPIC_LIST "list"         /* Gives the caller's exports that sort after the one named. */
#define TOPIC_OPEN "open"         /* Readies an export for a session, and gives token and access. */
#define TOPIC_DESCRIBE "describe" /* Gives an export's size. */
#define TOPIC_RESUME "resume" /* Like open, but refuses if another wrote, or if the life given has ended. */
#define TOPIC_DROP "drop"     /* Ends the listed path of the caller's session, or all its paths. */
#define TOPIC_NEWS "news" /* Gives the exports that changed since a generation, and the session if known. */

/* The listener answers these itself. */
#define TOPIC_END "end"         /* Lists, as JSON, the settings of the link that the call came by. */
#define TOPIC_ECHO "echo"       /* Gives the list back. */
#define TOPIC_BALLAST "ballast" /* Gives, as its size, the key to memory that may be read. */

#define NEWS_OF_ALL "*"

/* Holds no pointer: it also crosses between processes. Empty or 0 is left out. */
typedef struct Message {
	char topic[16];
	char host[65]; /* What the caller calls itself. Proves nothing. */
	char export[REMOTE_MAX + 1];
	char session[SESSION_NAME_MAX + 1];
	char access[16];
	Secret server; /* Tells one server from another. */
	Secret pass;
	Secret token;
	uint64_t port;
	uint64_t size;
	uint64_t generation;
	uint64_t life;                /* Of the export's cache. */
	char list[MESSAGE_LIST_SIZE]; /* Words, each followed by a space. */
	char error[48];               /* As on D-Bus. */
	char cause[512], remedy[512];
} Message;

size_t message_encode(const Message *message, char buffer[static MESSAGE_SIZE_MAX]);

/* BYTES come from the network. What is accepted is safe to print, and to pass to the driver. */
int message_decode(const char *bytes, size_t size, Message *message, Error *error);

bool message_add_word(Message *message, const char *word); /* False if the list is full. */
void message_set_error(Message *message, const Error *error);
int message_get_error(const Message *message, Error *error);

/* One entry of the answer to TOPIC_LIST. */
typedef struct Offer {
	char name[MAPPING_NAME_MAX + 1];
	TransportId transport;
	Access access;
	uint64_t size; /* 0 while its disk is missing. */
	const TextList *addresses;
} Offer;

char *offer_format(const Offer *offer);
bool offer_parse(const char *word, Offer *offer);

/* One entry of the answer to TOPIC_HELLO. */
char *endpoint_format(const Endpoint *endpoint);
void endpoints_parse(const Message *message, EndpointList *endpoints);
