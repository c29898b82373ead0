#include "probe/srd.h"

#include <errno.h>
#include <infiniband/efadv.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "probe/pattern.h"
#include "probe/poll_timer.h"
#include "probe/rc.h"
#include "util/error.h"
#include "util/library.h"

enum { QUEUE_DEPTH = 2, HALF_ALIGNMENT = 4096, LARGEST_READ_BYTES = 16384, BYTES_PER_TIMEOUT = 4 << 20 };

/* A Q_Key with its top bit set needs a privilege. The capability is newer than some efadv.h. */
enum { QKEY = 0x11111111, CAPS_RDMA_WRITE = 1 << 3, STATUS_NEVER_ANSWERED = 15 };

struct loop {
	const struct loopback_plan *plan;
	struct probe_result result;
	uint8_t port;
	struct ibv_port_attr attributes;
	LIBRARY_MEMBER(efadv_query_device)
	LIBRARY_MEMBER(efadv_create_qp_ex)
	struct efadv_device_attr device;
	size_t half_bytes;
	char *source, *target; /* the two halves of one registered buffer */
	struct ibv_pd *pd;
	struct ibv_cq *cq;
	struct ibv_mr *mr;
	struct ibv_ah *ah;
	struct ibv_qp *active, *passive;
	uint64_t transfers;
};

#define conclude(loop, ...) ((loop)->result = probe_result_of(__VA_ARGS__), error_failed())

static bool call_failed(struct loop *loop, const char *call, int number)
{
	loop->result = rc_call_failed(call, number);
	return false;
}

static bool can(const struct loop *loop, uint32_t capability)
{
	return (loop->device.device_caps & capability) && loop->device.max_rdma_size;
}

/* libibverbs has loaded the library already, as the device's provider. */
static bool query(struct loop *loop, struct ibv_context *context)
{
	void *library = dlopen("libefa.so.1", RTLD_NOW);

	if (!library || !library_find(library, "efadv_query_device", &loop->efadv_query_device) ||
	    !library_find(library, "efadv_create_qp_ex", &loop->efadv_create_qp_ex))
		return conclude(loop, PROBE_UNSUPPORTED, "SRD needs a libefa.so.1 with efadv_create_qp_ex");

	int failed = loop->efadv_query_device(context, &loop->device, sizeof(loop->device));

	return !failed || call_failed(loop, "efadv_query_device", rc_errno(failed));
}

static bool make_ready(struct loop *loop, struct ibv_qp *qp)
{
	struct ibv_qp_attr init = {.qp_state = IBV_QPS_INIT, .port_num = loop->port, .qkey = QKEY};
	int failed = ibv_modify_qp(qp, &init, IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_QKEY);

	if (!failed)
		failed = ibv_modify_qp(qp, &(struct ibv_qp_attr){.qp_state = IBV_QPS_RTR}, IBV_QP_STATE);
	if (!failed)
		failed = ibv_modify_qp(qp, &(struct ibv_qp_attr){.qp_state = IBV_QPS_RTS},
				       IBV_QP_STATE | IBV_QP_SQ_PSN);
	return !failed || call_failed(loop, "ibv_modify_qp", rc_errno(failed));
}

static bool create_qp(struct loop *loop, struct ibv_qp **qp)
{
	struct efadv_qp_init_attr kind = {.driver_qp_type = EFADV_QP_DRIVER_TYPE_SRD};
	struct ibv_qp_init_attr_ex shape = {
		.send_cq = loop->cq,
		.recv_cq = loop->cq,
		.cap = {.max_send_wr = QUEUE_DEPTH,
			.max_recv_wr = QUEUE_DEPTH,
			.max_send_sge = 1,
			.max_recv_sge = 1},
		.qp_type = IBV_QPT_DRIVER,
		.comp_mask = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS,
		.pd = loop->pd,
		.send_ops_flags = IBV_QP_EX_WITH_SEND,
	};

	if (can(loop, EFADV_DEVICE_ATTR_CAPS_RDMA_READ))
		shape.send_ops_flags |= IBV_QP_EX_WITH_RDMA_READ;
	if (can(loop, CAPS_RDMA_WRITE))
		shape.send_ops_flags |= IBV_QP_EX_WITH_RDMA_WRITE;
	errno = 0;
	if (!(*qp = loop->efadv_create_qp_ex(loop->pd->context, &shape, &kind, sizeof(kind))))
		return call_failed(loop, "efadv_create_qp_ex", errno);
	return make_ready(loop, *qp);
}

/* The one address handle also serves the target of a READ or a WRITE, which must know its initiator. */
static bool allocate(struct loop *loop, struct ibv_context *context)
{
	struct ibv_ah_attr self = {.is_global = 1, .port_num = loop->port};
	int failed = rc_errno(ibv_query_gid(context, loop->port, 0, &self.grh.dgid));
	/* The driver refuses access that the device lacks. */
	unsigned access = IBV_ACCESS_LOCAL_WRITE;

	if (failed)
		return call_failed(loop, "ibv_query_gid", failed);
	if (can(loop, EFADV_DEVICE_ATTR_CAPS_RDMA_READ))
		access |= IBV_ACCESS_REMOTE_READ;
	if (can(loop, CAPS_RDMA_WRITE))
		access |= IBV_ACCESS_REMOTE_WRITE;

	void *buffer = mmap(NULL, 2 * loop->half_bytes, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

	if (buffer == MAP_FAILED)
		return conclude(loop, PROBE_INCONCLUSIVE, "mmap: %s", strerror(errno));
	loop->source = buffer;
	loop->target = loop->source + loop->half_bytes;
	errno = 0;
	if (!(loop->pd = ibv_alloc_pd(context)))
		return call_failed(loop, "ibv_alloc_pd", errno);
	if (!(loop->cq = ibv_create_cq(context, 4 * QUEUE_DEPTH, NULL, NULL, 0)))
		return call_failed(loop, "ibv_create_cq", errno);
	if (!(loop->mr = ibv_reg_mr(loop->pd, buffer, 2 * loop->half_bytes, access)))
		return call_failed(loop, "ibv_reg_mr", errno);
	if (!(loop->ah = ibv_create_ah(loop->pd, &self)))
		return call_failed(loop, "ibv_create_ah", errno);
	return create_qp(loop, &loop->active) && create_qp(loop, &loop->passive);
}

static void release(struct loop *loop)
{
	if (loop->passive)
		ibv_destroy_qp(loop->passive);
	if (loop->active)
		ibv_destroy_qp(loop->active);
	if (loop->ah)
		ibv_destroy_ah(loop->ah);
	if (loop->mr)
		ibv_dereg_mr(loop->mr);
	if (loop->cq)
		ibv_destroy_cq(loop->cq);
	if (loop->pd)
		ibv_dealloc_pd(loop->pd);
	if (loop->source)
		munmap(loop->source, 2 * loop->half_bytes);
}

static bool post(struct loop *loop, enum ibv_wr_opcode opcode, size_t bytes)
{
	struct ibv_sge target = {(uintptr_t)loop->target, (uint32_t)bytes, loop->mr->lkey};
	struct ibv_recv_wr *refused, receive = {.sg_list = &target, .num_sge = 1};
	struct ibv_qp_ex *sender = ibv_qp_to_qp_ex(loop->active);
	uintptr_t source = (uintptr_t)loop->source;
	int failed = opcode == IBV_WR_SEND ? ibv_post_recv(loop->passive, &receive, &refused) : 0;

	if (failed)
		return call_failed(loop, "ibv_post_recv", rc_errno(failed));
	ibv_wr_start(sender);
	sender->wr_flags = IBV_SEND_SIGNALED;
	if (opcode == IBV_WR_SEND)
		ibv_wr_send(sender);
	else if (opcode == IBV_WR_RDMA_READ)
		ibv_wr_rdma_read(sender, loop->mr->rkey, source);
	else
		ibv_wr_rdma_write(sender, loop->mr->rkey, target.addr);
	ibv_wr_set_sge(sender, target.lkey, opcode == IBV_WR_RDMA_READ ? target.addr : source, target.length);
	ibv_wr_set_ud_addr(sender, loop->ah, loop->passive->qp_num, QKEY);
	failed = ibv_wr_complete(sender);
	return !failed || call_failed(loop, "ibv_wr_complete", rc_errno(failed));
}

static bool await(struct loop *loop, const char *what, size_t bytes)
{
	struct poll_timer timer = {.left_ms = loop->plan->timeout_ms * (int64_t)howmany(bytes, BYTES_PER_TIMEOUT)};
	struct ibv_wc completion;
	int polled;

	while ((polled = ibv_poll_cq(loop->cq, 1, &completion)) == 0)
		/* The card may take longer than we do to give up on a security group. */
		if (!poll_timer_remains(&timer))
			return conclude(loop, PROBE_INCONCLUSIVE, "%s: no completion", what);
	if (polled < 0)
		return conclude(loop, PROBE_FAILED, "%s: ibv_poll_cq failed", what);
	if (completion.status == IBV_WC_SUCCESS)
		return true;
	/* All instances share that cause, so it says nothing of this one. */
	if (completion.vendor_err == STATUS_NEVER_ANSWERED)
		return conclude(loop, PROBE_INCONCLUSIVE,
				"%s: never answered; the security group must allow all traffic to and from itself",
				what);
	return conclude(loop, PROBE_FAILED, "%s: %s (EFA status %u)", what, ibv_wc_status_str(completion.status),
			completion.vendor_err);
}

static bool transfer(struct loop *loop, enum ibv_wr_opcode opcode, size_t bytes)
{
	char what[64];

	TEXT_FORMAT(what, "SRD %s of %zu bytes",
		    opcode == IBV_WR_SEND	 ? "SEND"
		    : opcode == IBV_WR_RDMA_READ ? "READ"
						 : "WRITE",
		    bytes);
	pattern_fill(loop->source, bytes, ++loop->transfers << 32);
	loop->target[0] = (char)~loop->source[0];
	/* A SEND completes at both ends. */
	if (!post(loop, opcode, bytes) || !await(loop, what, bytes) ||
	    (opcode == IBV_WR_SEND && !await(loop, what, bytes)))
		return false;

	/* An acknowledged WRITE may not have reached memory yet. */
	int64_t wait_ms = opcode == IBV_WR_RDMA_WRITE ? loop->plan->timeout_ms / 10 : 0;
	size_t offset = pattern_await(loop->source, loop->target, bytes, wait_ms);

	return offset == bytes || conclude(loop, PROBE_FAILED, "%s: wrong data at byte %zu", what, offset);
}

static bool transfer_up_to(struct loop *loop, enum ibv_wr_opcode opcode, size_t most_bytes)
{
	size_t largest = MIN(most_bytes, loop->plan->max_message_bytes);

	return transfer(loop, opcode, 1) && (largest <= 1 || transfer(loop, opcode, largest));
}

/* A SEND is one packet. The largest message goes by WRITE, or by READ on a device that has only that. */
static bool transfer_all(struct loop *loop)
{
	size_t most_bytes = loop->device.max_rdma_size;
	bool writes = can(loop, CAPS_RDMA_WRITE);

	return transfer_up_to(loop, IBV_WR_SEND, loop->attributes.max_msg_sz) &&
	       (!can(loop, EFADV_DEVICE_ATTR_CAPS_RDMA_READ) ||
		transfer_up_to(loop, IBV_WR_RDMA_READ,
			       writes ? MIN(most_bytes, LARGEST_READ_BYTES) : most_bytes)) &&
	       (!writes || transfer_up_to(loop, IBV_WR_RDMA_WRITE, most_bytes));
}

struct probe_result srd_try_once(struct ibv_context *context, const struct loopback_plan *plan, int port_number)
{
	struct loop loop = {.plan = plan,
			    .port = (uint8_t)port_number,
			    .half_bytes = roundup(plan->max_message_bytes, (size_t)HALF_ALIGNMENT)};
	int failed = rc_errno(ibv_query_port(context, loop.port, &loop.attributes));

	if (failed)
		return rc_call_failed("ibv_query_port", failed);
	if (query(&loop, context) && allocate(&loop, context) && transfer_all(&loop))
		loop.result.outcome = PROBE_PASSED;
	release(&loop);
	/* The device has opened: whatever SRD refuses counts as the loopback's failure. */
	loop.result.step = LOOPBACK_TRANSFER;
	loop.result.active_mtu_bytes = rc_mtu_bytes(loop.attributes.active_mtu);
	return loop.result;
}
