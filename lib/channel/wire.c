#include "channel/wire.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/param.h>

#define SENDS_MAX (READS_MAX + 1)

/* 4.096 us times two to this power: 67 ms. With the retries, a dead path shows in half a second. */
constexpr int ACK_TIMEOUT = 14;
constexpr int RETRIES = 7;
constexpr int RETRIES_WITHOUT_ROOM = 2;

int wire_open(Wire *wire)
{
	struct rdma_cm_id *id = wire->id;

	if (!(wire->completions = ibv_create_comp_channel(id->verbs)) ||
	    fcntl(wire->completions->fd, F_SETFL, O_NONBLOCK) < 0 ||
	    !(wire->queue = ibv_create_cq(id->verbs, SENDS_MAX + 1, nullptr, wire->completions, 0)))
		return -errno;

	struct ibv_qp_init_attr attributes = {
		.send_cq = wire->queue,
		.recv_cq = wire->queue,
		.cap = { .max_send_wr = SENDS_MAX, .max_recv_wr = 1, .max_send_sge = 1, .max_recv_sge = 1 },
		.qp_type = IBV_QPT_RC,
		.sq_sig_all = true,
	};

	rdma_set_option(id, RDMA_OPTION_ID, RDMA_OPTION_ID_ACK_TIMEOUT, &(uint8_t){ ACK_TIMEOUT },
			sizeof(uint8_t));
	if (rdma_create_qp(id, nullptr, &attributes) < 0 ||
	    !(wire->region =
		      ibv_reg_mr(id->pd, &wire->buffers, sizeof(wire->buffers), IBV_ACCESS_LOCAL_WRITE)))
		return -errno;
	return -ibv_req_notify_cq(wire->queue, false);
}

void wire_close(Wire *wire)
{
	if (wire->id && wire->id->qp)
		rdma_destroy_qp(wire->id);
	if (wire->ballast)
		ibv_dereg_mr(TAKE(wire->ballast, nullptr));
	if (wire->region)
		ibv_dereg_mr(TAKE(wire->region, nullptr));
	if (wire->queue)
		ibv_destroy_cq(TAKE(wire->queue, nullptr));
	if (wire->completions)
		ibv_destroy_comp_channel(TAKE(wire->completions, nullptr));
	if (wire->id)
		rdma_destroy_id(TAKE(wire->id, nullptr));
}

struct rdma_conn_param wire_parameters(void)
{
	return (struct rdma_conn_param){
		WIRE_GREETING, sizeof(WIRE_GREETING),  READS_MAX,
		READS_MAX,     .retry_count = RETRIES, .rnr_retry_count = RETRIES_WITHOUT_ROOM
	};
}

int wire_expect(Wire *wire)
{
	struct ibv_sge part = { (uintptr_t)wire->buffers.incoming, MESSAGE_SIZE_MAX, wire->region->lkey };
	struct ibv_recv_wr request = { .sg_list = &part, .num_sge = 1 }, *failed;

	return -ibv_post_recv(wire->id->qp, &request, &failed);
}

int wire_send(Wire *wire, const Message *message)
{
	struct ibv_sge part = { (uintptr_t)wire->buffers.outgoing,
				message_encode(message, wire->buffers.outgoing), wire->region->lkey };
	struct ibv_send_wr request = { .sg_list = &part, .num_sge = 1, .opcode = IBV_WR_SEND }, *failed;

	return wire_expect(wire) ?: -ibv_post_send(wire->id->qp, &request, &failed);
}

int wire_receive(Wire *wire)
{
	struct ibv_wc completion;
	struct ibv_cq *queue;
	void *unused;
	int size = -EAGAIN;

	while (ibv_get_cq_event(wire->completions, &queue, &unused) == 0)
		ibv_ack_cq_events(queue, 1);
	ibv_req_notify_cq(wire->queue, false);

	while (ibv_poll_cq(wire->queue, 1, &completion) > 0) {
		if (completion.status != IBV_WC_SUCCESS)
			return size >= 0 ? size : -ECONNRESET;
		if (completion.opcode == IBV_WC_RECV)
			size = (int)completion.byte_len;
		if (completion.opcode == IBV_WC_RDMA_READ)
			size = MAX(size, 0) + 1;
	}
	return size;
}

int wire_add_ballast(Wire *wire, bool offered)
{
	/* On a page boundary, so that they can be known by the address 0, which tells the peer nothing. */
	alignas(65536) static char source[BALLAST_SIZE], sink[BALLAST_SIZE];

	/* iWARP lets the answer to a read arrive only where the peer may write. */
	int sink_access =
		IBV_ACCESS_LOCAL_WRITE |
		(wire->id->verbs->device->transport_type == IBV_TRANSPORT_IWARP ? IBV_ACCESS_REMOTE_WRITE
										: 0);

	wire->ballast = wire->ballast
				?: ibv_reg_mr_iova(wire->id->pd, offered ? source : sink, BALLAST_SIZE, 0,
						   offered ? IBV_ACCESS_REMOTE_READ : sink_access);
	return wire->ballast ? 0 : -errno;
}

int wire_read_ballast(Wire *wire, uint32_t key)
{
	struct ibv_sge part = { 0, BALLAST_SIZE, wire->ballast->lkey };
	struct ibv_send_wr request = { .sg_list = &part,
				       .num_sge = 1,
				       .opcode = IBV_WR_RDMA_READ,
				       .wr.rdma = { 0, key } },
			   *failed;

	return -ibv_post_send(wire->id->qp, &request, &failed);
}
