#include "probe/pair/endpoint.h"

#include <errno.h>
#include <string.h>

#include "probe/pair/partner.h"
#include "probe/rc.h"
#include "util/clock.h"

enum { SPIN_NS = 100000 };

/* 268 ms: a slow link must not drown in retransmissions and pass for a dead one. */
static const struct rc_retries retries = {.timeout = 16, .count = 6};

bool endpoint_register(struct endpoint *endpoint, struct ibv_context *context, struct remote_buffer *own,
		       struct error *error)
{
	if (!(endpoint->pd = ibv_alloc_pd(context)) ||
	    !(endpoint->cq = ibv_create_cq(context, 4 * ENDPOINT_DEPTH, NULL, NULL, 0)) ||
	    !(endpoint->mr = ibv_reg_mr(endpoint->pd, endpoint->source,
					endpoint->source_bytes + endpoint->target_bytes, RC_MEMORY_ACCESS)))
		return error_set(error, "could not register memory: %s", strerror(errno));
	*own = (struct remote_buffer){.address = (uintptr_t)endpoint->target, .key = endpoint->mr->rkey};
	return true;
}

struct connection_info {
	struct rc_address address;
	struct remote_buffer buffer;
	uint32_t outbound, inbound;
};

static const struct field info_fields[] = {
	WIRE_NUMBER(struct connection_info, address.lid, 0, UINT16_MAX),
	WIRE_FLAG(struct connection_info, address.is_global),
	WIRE_BYTES(struct connection_info, address.gid),
	WIRE_NUMBER(struct connection_info, buffer.address, INT64_MIN, INT64_MAX),
	WIRE_NUMBER(struct connection_info, buffer.key, 0, UINT32_MAX),
	WIRE_NUMBER(struct connection_info, outbound, 0, UINT32_MAX),
	WIRE_NUMBER(struct connection_info, inbound, 0, UINT32_MAX),
	{0},
};

static bool prepare(struct endpoint *endpoint, struct connection_info *own, struct ibv_qp **inbound,
		    struct error *error)
{
	struct probe_result why;
	struct ibv_context *context = endpoint->plan->context ? endpoint->plan->context
							      : rc_open(endpoint->plan->port->device.name, &why);
	struct ibv_port_attr attributes = {0};

	if (!context || ibv_query_port(context, (uint8_t)endpoint->plan->port->number, &attributes) != 0 ||
	    rc_address_of(context, endpoint->plan->port, &attributes, &own->address) != 0)
		return error_set(error, "could not open %s: %s", endpoint->plan->port->label,
				 context ? strerror(errno) : why.detail);
	if (!endpoint_register(endpoint, context, &own->buffer, error))
		return false;
	if (!(endpoint->outbound = rc_create(endpoint->pd, endpoint->cq, ENDPOINT_DEPTH)) ||
	    !(*inbound = rc_create(endpoint->pd, endpoint->cq, 1)))
		return error_set(error, "ibv_create_qp: %s", strerror(errno));
	own->outbound = endpoint->outbound->qp_num;
	own->inbound = (*inbound)->qp_num;
	return true;
}

enum probe_outcome endpoint_connect_directly(struct endpoint *endpoint, struct error *error)
{
	struct connection_info own = {0}, other = {0};
	struct ibv_qp *inbound;

	if (!prepare(endpoint, &own, &inbound, error) ||
	    !partner_swap_fields(endpoint->plan->line, info_fields, &own, &other))
		return PROBE_INCONCLUSIVE;
	endpoint->remote = other.buffer;
	own.address.service_level = endpoint->plan->service_level;
	own.address.traffic_class = endpoint->plan->traffic_class;
	/* On InfiniBand one end may need a GRH, such as a virtual function's; then both must send one. */
	own.address.is_global |= other.address.is_global;

	int failed = rc_connect(endpoint->outbound, &own.address, &other.address, other.inbound,
				endpoint->plan->mtu_bytes, retries);

	if (!failed)
		failed = rc_connect(inbound, &own.address, &other.address, other.outbound,
				    endpoint->plan->mtu_bytes, retries);
	if (!failed)
		return PROBE_PASSED;
	/* On RoCE this is where the partner's hardware address is looked up. */
	error_set(error, "no way to the other end (ibv_modify_qp: %s)", strerror(failed));
	return error_is_ours(failed) ? PROBE_INCONCLUSIVE : PROBE_FAILED;
}

bool endpoint_post(struct endpoint *endpoint, size_t offset, size_t bytes)
{
	struct ibv_sge piece = {(uintptr_t)endpoint->source, (uint32_t)bytes, endpoint->mr->lkey};
	struct ibv_send_wr *refused, request = {
					     .sg_list = &piece,
					     .num_sge = 1,
					     .opcode = IBV_WR_RDMA_WRITE,
					     .send_flags = IBV_SEND_SIGNALED,
					     .wr.rdma = {endpoint->remote.address + offset, endpoint->remote.key},
				     };

	return ibv_post_send(endpoint->outbound, &request, &refused) == 0;
}

/* On a busy core a yield costs a whole time slice, which would pass for a slow link. Hardware answers sooner. */
const char *endpoint_await(struct endpoint *endpoint, int64_t timeout_ms)
{
	int64_t spin_until_ns = clock_now_ns() + SPIN_NS;
	struct ibv_wc completion;
	int polled;

	while ((polled = ibv_poll_cq(endpoint->cq, 1, &completion)) == 0)
		if (clock_now_ns() > spin_until_ns)
			return rc_await(endpoint->cq, timeout_ms);
	if (polled < 0)
		return "ibv_poll_cq failed";
	return completion.status == IBV_WC_SUCCESS ? NULL : ibv_wc_status_str(completion.status);
}

const char *endpoint_write(struct endpoint *endpoint, size_t offset, size_t bytes, size_t count, int64_t timeout_ms)
{
	const char *problem = NULL;

	for (size_t posted = 0, done = 0; done < count && !problem; done++) {
		for (; posted < count && posted - done < ENDPOINT_DEPTH; posted++)
			if (!endpoint_post(endpoint, offset, bytes))
				return "ibv_post_send failed";
		problem = endpoint_await(endpoint, timeout_ms);
	}
	return problem;
}
