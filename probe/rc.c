#include "probe/rc.h"

#include <errno.h>
#include <string.h>

#include "probe/poll_timer.h"
#include "util/error.h"

/* The values that perftest uses. */
enum { RNR_TIMER = 12, HOP_LIMIT = 64 };

int rc_errno(int returned)
{
	if (returned >= 0)
		return returned;
	if (returned < -1)
		return -returned;
	return errno ? errno : EIO;
}

struct probe_result rc_call_failed(const char *call, int number)
{
	return probe_result_of(number == 0 || error_is_ours(number) ? PROBE_INCONCLUSIVE : PROBE_FAILED, "%s: %s",
			       call, number ? strerror(number) : "failed");
}

struct ibv_context *rc_open(const char *device, struct probe_result *why)
{
	errno = 0;

	struct ibv_device **all = ibv_get_device_list(NULL), **found = all;
	struct ibv_context *context = NULL;
	int listing_errno = errno;

	while (all && *found && !text_equal(ibv_get_device_name(*found), device))
		found++;
	errno = 0;
	/* libibverbs drops a device silently, whether its provider is absent or could not be loaded just now. */
	if (!all || (!*found && error_lack(listing_errno) == LACK_RESOURCE))
		*why = rc_call_failed("ibv_get_device_list", listing_errno);
	else if (!*found)
		*why = probe_result_of(PROBE_FAILED, "libibverbs has no provider library or device file for it");
	else if (!(context = ibv_open_device(*found)))
		*why = rc_call_failed("ibv_open_device", errno);
	if (all)
		ibv_free_device_list(all);
	return context;
}

const char *rc_await(struct ibv_cq *cq, int64_t timeout_ms)
{
	struct poll_timer timer = {.left_ms = timeout_ms};
	struct ibv_wc completion;
	int polled;

	while ((polled = ibv_poll_cq(cq, 1, &completion)) == 0)
		if (!poll_timer_remains(&timer))
			return "no completion";
	if (polled < 0)
		return "ibv_poll_cq failed";
	return completion.status == IBV_WC_SUCCESS ? NULL : ibv_wc_status_str(completion.status);
}

int rc_mtu_bytes(enum ibv_mtu mtu)
{
	return mtu >= IBV_MTU_256 && mtu <= IBV_MTU_4096 ? 128 << mtu : NOT_KNOWN;
}

static enum ibv_mtu mtu_from_bytes(int bytes)
{
	enum ibv_mtu mtu = IBV_MTU_4096;

	while (mtu > IBV_MTU_256 && rc_mtu_bytes(mtu) > bytes)
		mtu--;
	return mtu;
}

int rc_address_of(struct ibv_context *context, const struct port_facts *port,
		  const struct ibv_port_attr *attributes, struct rc_address *address)
{
	const struct link_facts *link = &port->link;

	*address = (struct rc_address){
		.port = (uint8_t)port->number,
		.lid = attributes->lid,
		.pkey_index = link->pkey.index == NOT_KNOWN ? 0 : (uint16_t)link->pkey.index,
		.is_global = attributes->link_layer == IBV_LINK_LAYER_ETHERNET ||
			     (attributes->flags & IBV_QPF_GRH_REQUIRED),
		.gid_index = link->gid.index == NOT_KNOWN ? 0 : (uint8_t)link->gid.index,
	};
	/* Also where this port needs no GRH, since a partner may. */
	return rc_errno(ibv_query_gid(context, address->port, address->gid_index, &address->gid));
}

struct ibv_qp_init_attr rc_shape(struct ibv_cq *cq, uint32_t depth)
{
	/* No inline data: some drivers offer none. */
	return (struct ibv_qp_init_attr){
		.send_cq = cq,
		.recv_cq = cq,
		.cap = {.max_send_wr = depth, .max_recv_wr = depth, .max_send_sge = 1, .max_recv_sge = 1},
		.qp_type = IBV_QPT_RC,
	};
}

struct ibv_qp *rc_create(struct ibv_pd *pd, struct ibv_cq *cq, uint32_t depth)
{
	struct ibv_qp_init_attr shape = rc_shape(cq, depth);

	return ibv_create_qp(pd, &shape);
}

int rc_connect(struct ibv_qp *qp, const struct rc_address *local, const struct rc_address *remote,
	       uint32_t remote_qp, int mtu_bytes, struct rc_retries retries)
{
	struct ibv_qp_attr init = {
		.qp_state = IBV_QPS_INIT,
		.pkey_index = local->pkey_index,
		.port_num = local->port,
		.qp_access_flags = RC_ACCESS,
	};
	struct ibv_qp_attr receiving = {
		.qp_state = IBV_QPS_RTR,
		.path_mtu = mtu_from_bytes(mtu_bytes),
		.dest_qp_num = remote_qp,
		.max_dest_rd_atomic = 1,
		.min_rnr_timer = RNR_TIMER,
		.ah_attr = {.dlid = remote->lid,
			    .sl = local->service_level,
			    .port_num = local->port,
			    .is_global = local->is_global},
	};
	/* An rnr_retry of 7 would mean for ever. */
	struct ibv_qp_attr sending = {.qp_state = IBV_QPS_RTS,
				      .timeout = retries.timeout,
				      .retry_cnt = retries.count,
				      .rnr_retry = 6,
				      .max_rd_atomic = 1};

	if (local->is_global)
		receiving.ah_attr.grh = (struct ibv_global_route){.dgid = remote->gid,
								  .sgid_index = local->gid_index,
								  .hop_limit = HOP_LIMIT,
								  .traffic_class = local->traffic_class};

	int failed = ibv_modify_qp(qp, &init, IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS);

	if (!failed)
		failed = ibv_modify_qp(qp, &receiving,
				       IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN |
					       IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER);
	if (!failed)
		failed = ibv_modify_qp(qp, &sending,
				       IBV_QP_STATE | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
					       IBV_QP_SQ_PSN | IBV_QP_MAX_QP_RD_ATOMIC);
	return rc_errno(failed);
}
