/* A client's connection to a server's rnbdd. All of it blocks, for a few seconds at most. */
#pragma once

#include "base/memory.h"
#include "channel/wire.h"

typedef struct Connection {
	struct rdma_event_channel *events;
	Wire wire;
} Connection;

Connection *connection_open(const AddressPair *pair); /* nullptr if nothing answers. */
void connection_close(Connection *connection);
DEFINE_CLEANUP(Connection *, connection_close)
#define AUTO_CONNECTION CLEANUP(connection_close_pointer)

/* Replaces MESSAGE with the answer. Returns a negative errno, and leaves it as it is, if none comes. */
int connection_exchange(Connection *connection, Message *message);
/* Waits for the next completion, as wire_receive() gives it. */
int connection_await(Connection *connection);

int error_no_answer(const AddressPair *pair, Error *error);
