#include "probe/loopback.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "policy/adapter.h"
#include "probe/pattern.h"
#include "probe/rc.h"
#include "probe/srd.h"
#include "util/array.h"
#include "util/error.h"

enum { LARGEST_SEND_BYTES = 16384, QUEUE_DEPTH = 2, HALF_ALIGNMENT = 4096, BYTES_PER_TIMEOUT = 4 << 20 };
enum { HUGE_PAGE_BYTES = 2 << 20 };

static const struct rc_retries retries = {.timeout = 14, .count = 7};

struct loop {
	const struct loopback_plan *plan;
	struct probe_result result;
	enum loopback_step step;
	struct rc_address address;
	int mtu_bytes;
	size_t most_bytes, half_bytes;
	char *source, *target; /* the two halves of one registered buffer */
	struct ibv_pd *pd;
	struct ibv_cq *cq;
	struct ibv_mr *mr;
	struct ibv_qp *active, *passive;
	uint64_t transfers;
};

#define conclude(loop, ...) ((loop)->result = probe_result_of(__VA_ARGS__), error_failed())

static bool call_failed(struct loop *loop, const char *call, int number)
{
	loop->result = rc_call_failed(call, number);
	return false;
}

/* Aligned, so that the kernel may use one huge page for it: far quicker to clear, pin and release. */
static void *map_buffer(size_t bytes)
{
	char *area = mmap(NULL, bytes + HUGE_PAGE_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (area == MAP_FAILED)
		return area;
	munmap(area, bytes + HUGE_PAGE_BYTES);
	return mmap(area + (-(uintptr_t)area & (HUGE_PAGE_BYTES - 1)), bytes, PROT_READ | PROT_WRITE,
		    MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
}

static bool allocate(struct loop *loop, struct ibv_context *context)
{
	void *buffer = map_buffer(2 * loop->half_bytes);

	if (buffer == MAP_FAILED)
		return conclude(loop, PROBE_INCONCLUSIVE, "mmap: %s", strerror(errno));
	loop->source = buffer;
	loop->target = loop->source + loop->half_bytes;
	errno = 0;
	if (!(loop->pd = ibv_alloc_pd(context)))
		return call_failed(loop, "ibv_alloc_pd", errno);
	if (!(loop->cq = ibv_create_cq(context, 2 * QUEUE_DEPTH, NULL, NULL, 0)))
		return call_failed(loop, "ibv_create_cq", errno);
	/* Queue pairs before memory: a device without RC may refuse remote access too. */
	if (!(loop->active = rc_create(loop->pd, loop->cq, QUEUE_DEPTH)) && errno == EOPNOTSUPP)
		return conclude(loop, PROBE_UNSUPPORTED, "the device has no RC transport");
	if (!loop->active || !(loop->passive = rc_create(loop->pd, loop->cq, QUEUE_DEPTH)))
		return call_failed(loop, "ibv_create_qp", errno);
	if (!(loop->mr = ibv_reg_mr(loop->pd, buffer, 2 * loop->half_bytes, RC_MEMORY_ACCESS)))
		return call_failed(loop, "ibv_reg_mr", errno);
	return true;
}

static void release(struct loop *loop)
{
	if (loop->passive)
		ibv_destroy_qp(loop->passive);
	if (loop->active)
		ibv_destroy_qp(loop->active);
	if (loop->mr)
		ibv_dereg_mr(loop->mr);
	if (loop->cq)
		ibv_destroy_cq(loop->cq);
	if (loop->pd)
		ibv_dealloc_pd(loop->pd);
	if (loop->source)
		munmap(loop->source, 2 * loop->half_bytes);
}

static bool connect_qp(struct loop *loop, struct ibv_qp *qp, const struct ibv_qp *to)
{
	int failed = rc_connect(qp, &loop->address, &loop->address, to->qp_num, loop->mtu_bytes, retries);

	loop->step = LOOPBACK_TRANSFER;
	return !failed || call_failed(loop, "ibv_modify_qp", failed);
}

static bool post(struct loop *loop, enum ibv_wr_opcode opcode, size_t bytes)
{
	struct ibv_sge source = {(uintptr_t)loop->source, (uint32_t)bytes, loop->mr->lkey};
	struct ibv_sge target = {(uintptr_t)loop->target, (uint32_t)bytes, loop->mr->lkey};
	bool is_read = opcode == IBV_WR_RDMA_READ;
	struct ibv_recv_wr *refused_receive, receive = {.sg_list = &target, .num_sge = 1};
	struct ibv_send_wr *refused_request,
		request = {
			.sg_list = is_read ? &target : &source,
			.num_sge = 1,
			.opcode = opcode,
			.send_flags = IBV_SEND_SIGNALED,
			.wr.rdma = {.remote_addr = is_read ? source.addr : target.addr, .rkey = loop->mr->rkey},
		};
	int failed = opcode == IBV_WR_SEND ? ibv_post_recv(loop->passive, &receive, &refused_receive) : 0;

	if (failed)
		return call_failed(loop, "ibv_post_recv", rc_errno(failed));
	failed = ibv_post_send(loop->active, &request, &refused_request);
	return !failed || call_failed(loop, "ibv_post_send", rc_errno(failed));
}

static bool transfer(struct loop *loop, enum ibv_wr_opcode opcode, size_t bytes)
{
	const char *name = opcode == IBV_WR_SEND ? "SEND" : opcode == IBV_WR_RDMA_READ ? "READ" : "WRITE";

	pattern_fill(loop->source, bytes, ++loop->transfers << 32);
	/* Even a message of one byte must differ from what the last one left. */
	loop->target[0] = (char)~loop->source[0];
	if (!post(loop, opcode, bytes))
		return false;

	int64_t timeout_ms = loop->plan->timeout_ms * (int64_t)howmany(bytes, BYTES_PER_TIMEOUT);
	const char *problem = rc_await(loop->cq, timeout_ms);

	/* A SEND completes at both ends. */
	if (!problem && opcode == IBV_WR_SEND)
		problem = rc_await(loop->cq, timeout_ms);
	if (problem)
		return conclude(loop, PROBE_FAILED, "%s of %zu bytes: %s", name, bytes, problem);

	/* A WRITE's completion tells the sender that it was acknowledged, not that it has reached memory. */
	int64_t wait_ms = opcode == IBV_WR_RDMA_WRITE ? loop->plan->timeout_ms / 10 : 0;
	size_t offset = pattern_await(loop->source, loop->target, bytes, wait_ms);

	return offset == bytes ||
	       conclude(loop, PROBE_FAILED, "%s of %zu bytes: wrong data at byte %zu", name, bytes, offset);
}

/* One byte, one more than a packet holds, and many packets. */
static bool transfer_all(struct loop *loop)
{
	static const enum ibv_wr_opcode opcodes[] = {IBV_WR_SEND, IBV_WR_RDMA_READ, IBV_WR_RDMA_WRITE};

	for (size_t i = 0; i < COUNT_OF(opcodes); i++) {
		size_t most = loop->most_bytes;
		size_t largest = opcodes[i] == IBV_WR_RDMA_WRITE ? most : MIN(most, LARGEST_SEND_BYTES);
		size_t sizes[] = {1, (size_t)loop->mtu_bytes + 1};

		for (size_t j = 0; j < COUNT_OF(sizes); j++)
			if (sizes[j] < largest && !transfer(loop, opcodes[i], sizes[j]))
				return false;
		if (!transfer(loop, opcodes[i], largest))
			return false;
	}
	return true;
}

static bool is_possible(struct loop *loop, const struct ibv_context *context, const struct port_facts *port)
{
	const struct link_facts *link = &port->link;

	if (context->device->transport_type == IBV_TRANSPORT_IWARP)
		return conclude(loop, PROBE_UNSUPPORTED, "iWARP connects only through rdma_cm");
	if (context->device->transport_type != IBV_TRANSPORT_IB)
		return conclude(loop, PROBE_UNSUPPORTED, "the device has no RC transport");
	if (port_why_not_to_itself(port))
		return conclude(loop, PROBE_UNSUPPORTED, "%s", port_why_not_to_itself(port));
	if ((link->gid.table_known && link->gid.index == NOT_KNOWN) ||
	    (link->pkey.table_known && link->pkey.index == NOT_KNOWN))
		return conclude(loop, PROBE_UNSUPPORTED, "the port has no address to use");
	return true;
}

static bool find_address(struct loop *loop, struct ibv_context *context, const struct port_facts *port)
{
	struct ibv_port_attr attributes = {0};
	int failed = rc_errno(ibv_query_port(context, (uint8_t)port->number, &attributes));

	if (failed) {
		call_failed(loop, "ibv_query_port", failed);
		loop->result.weight = WEIGHT_CONCLUSIVE;
		return false;
	}
	loop->mtu_bytes = rc_mtu_bytes(attributes.active_mtu);
	if (attributes.max_msg_sz)
		loop->most_bytes = MIN(loop->most_bytes, attributes.max_msg_sz);
	if (!is_possible(loop, context, port))
		return false;
	failed = rc_address_of(context, port, &attributes, &loop->address);
	return !failed || call_failed(loop, "ibv_query_gid", failed);
}

static struct probe_result try_once(struct ibv_context *context, const struct loopback_plan *plan,
				    const struct port_facts *port)
{
	if (adapter_of(&port->device)->has_srd)
		return srd_try_once(context, plan, port->number);

	struct loop loop = {.plan = plan,
			    .most_bytes = plan->max_message_bytes,
			    .half_bytes = roundup(plan->max_message_bytes, (size_t)HALF_ALIGNMENT)};

	if (find_address(&loop, context, port) && allocate(&loop, context) &&
	    connect_qp(&loop, loop.active, loop.passive) && connect_qp(&loop, loop.passive, loop.active) &&
	    transfer_all(&loop))
		loop.result.outcome = PROBE_PASSED;
	release(&loop);
	loop.result.step = loop.step;
	loop.result.active_mtu_bytes = loop.mtu_bytes;
	return loop.result;
}

/* On Ethernet, mlx5 may turn a port's own packets round only once a second context is open, as under any job. */
static struct probe_result try_again(struct ibv_context *context, const struct loopback_plan *plan,
				     const struct port_facts *port)
{
	struct ibv_context *second =
		port->link_layer == LINK_LAYER_ETHERNET ? ibv_open_device(context->device) : NULL;
	struct probe_result result = try_once(context, plan, port);

	if (second)
		ibv_close_device(second);
	return result;
}

struct probe_result loopback_run(struct loopback_device *device, const struct loopback_plan *plan,
				 const struct port_facts *port)
{
	struct probe_result result = {0};

	pthread_mutex_lock(&device->opening);

	bool is_open = device->context || (device->context = rc_open(port->device.name, &result));

	pthread_mutex_unlock(&device->opening);
	if (is_open)
		result = try_once(device->context, plan, port);
	else
		result.weight = WEIGHT_CONCLUSIVE;
	if (result.outcome == PROBE_FAILED && result.step == LOOPBACK_TRANSFER)
		result = try_again(device->context, plan, port);
	return result;
}

void loopback_close(struct loopback_device *device)
{
	if (device->context)
		ibv_close_device(device->context);
	device->context = NULL;
}
