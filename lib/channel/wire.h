/* One RDMA connection that carries messages, at either end. All return a negative errno on failure. */
#pragma once

#include <rdma/rdma_cma.h>

#include "channel/message.h"

typedef struct Wire {
	struct rdma_cm_id *id;
	struct ibv_comp_channel
		*completions; /* Its descriptor turns readable when there is something to receive. */
	struct ibv_cq *queue;
	struct ibv_mr *region;
	struct ibv_mr *ballast; /* Zeros that are read to measure the path; nullptr until then. */
	struct {
		char incoming[MESSAGE_SIZE_MAX], outgoing[MESSAGE_SIZE_MAX];
	} buffers;
} Wire;

/* Sent with the request to connect. A request without it is a probe. */
#define WIRE_GREETING "rnbdd"

/* WIRE has its ID, which has a route. It must be closed whatever the result. */
int wire_open(Wire *wire);
void wire_close(Wire *wire);
struct rdma_conn_param wire_parameters(void);

/* Makes room for one message. A peer that sends more than it was given room for gets an error. */
int wire_expect(Wire *wire);
/* Also expects the next. */
int wire_send(Wire *wire, const Message *message);
/* Never blocks. Returns the size of what is now in the incoming buffer, or -EAGAIN. */
int wire_receive(Wire *wire);

constexpr int BALLAST_SIZE = 128 << 10;
constexpr int READS_MAX = 4;

/* All wires of a process share the memory. With OFFERED, the peer may read it. */
int wire_add_ballast(Wire *wire, bool offered);
/* Starts reading the peer's ballast. wire_receive() returns how many such reads have ended. */
int wire_read_ballast(Wire *wire, uint32_t key);
