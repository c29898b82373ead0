/* The double as an EFA device, with the rules of the kernel's efa_verbs.c and of rdma-core's providers/efa. */
#include <errno.h>
#include <infiniband/efadv.h>
#include <string.h>

#include "tests/doubles/verbs_objects.h"

enum { CAPS_RDMA_WRITE = 1 << 3, MOST_RDMA_BYTES = 1 << 30, LARGEST_PACKET_BYTES = 8928 };
enum { BAD_LKEY = 5, BAD_LENGTH, BAD_ADDRESS, BAD_QPN = 9, NOT_READY, SHORT_RECEIVE, NEVER_ANSWERED = 15 };

struct double_ah {
	struct ibv_ah ah;
	union ibv_gid gid;
};

/* The request that is being built. */
static _Thread_local struct {
	struct ibv_qp_ex qp;
	struct double_qp *from;
	struct ibv_send_wr request;
	struct ibv_sge buffer;
	struct double_ah *ah;
	uint32_t remote_qp, qkey;
	bool has_opcode;
} session;

void verbs_become_efa(unsigned remote_access)
{
	verbs_reset(IBV_LINK_LAYER_UNSPECIFIED);
	verbs->has_rc = false;
	verbs->transport = IBV_TRANSPORT_UNSPECIFIED;
	verbs->port.max_msg_sz = LARGEST_PACKET_BYTES;
	verbs->efa = (struct verbs_efa){.is_present = true, .remote_access = remote_access};
}

int efadv_query_device(struct ibv_context *ibvctx, struct efadv_device_attr *attr, uint32_t inlen)
{
	unsigned access = verbs->efa.remote_access;

	(void)ibvctx;
	if (!verbs->efa.is_present)
		return EOPNOTSUPP;
	memset(attr, 0, inlen);
	attr->device_caps = (access & IBV_ACCESS_REMOTE_READ ? EFADV_DEVICE_ATTR_CAPS_RDMA_READ : 0) |
			    (access & IBV_ACCESS_REMOTE_WRITE ? CAPS_RDMA_WRITE : 0);
	attr->max_rdma_size = access ? MOST_RDMA_BYTES : 0;
	return 0;
}

struct ibv_qp *efadv_create_qp_ex(struct ibv_context *ibvctx, struct ibv_qp_init_attr_ex *attr_ex,
				  struct efadv_qp_init_attr *efa_attr, uint32_t inlen)
{
	unsigned access = verbs->efa.remote_access;
	uint64_t offered = IBV_QP_EX_WITH_SEND | (access & IBV_ACCESS_REMOTE_READ ? IBV_QP_EX_WITH_RDMA_READ : 0) |
			   (access & IBV_ACCESS_REMOTE_WRITE ? IBV_QP_EX_WITH_RDMA_WRITE : 0);

	(void)ibvctx, (void)inlen;
	if (attr_ex->qp_type != IBV_QPT_DRIVER || efa_attr->driver_qp_type != EFADV_QP_DRIVER_TYPE_SRD ||
	    efa_attr->comp_mask || attr_ex->comp_mask != (IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS) ||
	    (attr_ex->send_ops_flags & ~offered) || !attr_ex->send_cq || !attr_ex->recv_cq || attr_ex->srq) {
		verbs_refuse("no SRD queue pair that this device has");
		return NULL;
	}

	struct ibv_qp *qp = verbs_qp_new(__func__, attr_ex->pd, attr_ex->send_cq, attr_ex->recv_cq, IBV_QPT_DRIVER);

	if (qp)
		((struct double_qp *)qp)->send_ops = attr_ex->send_ops_flags;
	return qp;
}

int verbs_modify_srd(struct double_qp *qp, const struct ibv_qp_attr *attr, int mask)
{
	static const int required[] = {[IBV_QPS_INIT] =
					       IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_QKEY,
				       [IBV_QPS_RTR] = IBV_QP_STATE,
				       [IBV_QPS_RTS] = IBV_QP_STATE | IBV_QP_SQ_PSN};

	if (attr->qp_state != qp->qp.state + 1 || attr->qp_state > IBV_QPS_RTS || mask != required[attr->qp_state])
		return verbs_refuse("a state out of order, or a wrong attribute mask");
	if (attr->qp_state == IBV_QPS_INIT) {
		if (attr->port_num != 1 || attr->pkey_index || attr->qkey >> 31)
			return verbs_refuse("another port or partition, or a privileged Q_Key");
		qp->init = *attr;
	}
	qp->qp.state = attr->qp_state;
	return 0;
}

struct ibv_ah *ibv_create_ah(struct ibv_pd *pd, struct ibv_ah_attr *attr)
{
	if (!attr->is_global || attr->port_num != 1) {
		verbs_refuse("an address without a GRH, or on another port");
		return NULL;
	}

	struct double_ah *ah = verbs_object_new(__func__, sizeof(*ah));

	if (!ah)
		return NULL;
	*ah = (struct double_ah){{.context = pd->context, .pd = pd}, attr->grh.dgid};
	((struct double_pd *)pd)->users++;
	return &ah->ah;
}

int ibv_destroy_ah(struct ibv_ah *ah)
{
	((struct double_pd *)ah->pd)->users--;
	return verbs_object_free(__func__, ah);
}

static void start(struct ibv_qp_ex *qp)
{
	(void)qp;
	session.has_opcode = false;
	session.ah = NULL;
	session.buffer = (struct ibv_sge){0};
}

/* The provider reads the flags here, and leaves out the calls that the queue pair was not made for. */
static void begin(uint64_t operation, enum ibv_wr_opcode opcode, uint32_t rkey, uint64_t address)
{
	session.has_opcode = (session.from->send_ops & operation) && session.qp.wr_flags == IBV_SEND_SIGNALED;
	session.request =
		(struct ibv_send_wr){.sg_list = &session.buffer, .opcode = opcode, .wr.rdma = {address, rkey}};
}

static void begin_send(struct ibv_qp_ex *qp)
{
	(void)qp;
	begin(IBV_QP_EX_WITH_SEND, IBV_WR_SEND, 0, 0);
}

static void begin_read(struct ibv_qp_ex *qp, uint32_t rkey, uint64_t address)
{
	(void)qp;
	begin(IBV_QP_EX_WITH_RDMA_READ, IBV_WR_RDMA_READ, rkey, address);
}

static void begin_write(struct ibv_qp_ex *qp, uint32_t rkey, uint64_t address)
{
	(void)qp;
	begin(IBV_QP_EX_WITH_RDMA_WRITE, IBV_WR_RDMA_WRITE, rkey, address);
}

static void set_buffer(struct ibv_qp_ex *qp, uint32_t lkey, uint64_t address, uint32_t length)
{
	(void)qp;
	session.buffer = (struct ibv_sge){address, length, lkey};
}

static void set_address(struct ibv_qp_ex *qp, struct ibv_ah *ah, uint32_t remote_qp, uint32_t qkey)
{
	(void)qp;
	session.ah = (struct double_ah *)ah;
	session.remote_qp = remote_qp;
	session.qkey = qkey;
}

static uint32_t status_of(const struct double_qp *to)
{
	const struct ibv_send_wr *request = &session.request;
	bool is_read = request->opcode == IBV_WR_RDMA_READ, is_send = request->opcode == IBV_WR_SEND;
	struct ibv_sge far = {request->wr.rdma.remote_addr, session.buffer.length, request->wr.rdma.rkey};

	if (!verbs_is_registered(session.from, session.buffer, is_read ? IBV_ACCESS_LOCAL_WRITE : 0))
		return BAD_LKEY;
	if (session.buffer.length > (is_send ? verbs->port.max_msg_sz : MOST_RDMA_BYTES))
		return BAD_LENGTH;
	if (verbs->efa.is_cut_off ||
	    memcmp(session.ah->gid.raw, verbs->gids[0].raw, sizeof(session.ah->gid.raw)) != 0)
		return NEVER_ANSWERED;
	if (!to || to->qp.state < IBV_QPS_RTR || to->init.qkey != session.qkey)
		return BAD_QPN;
	if (!is_send)
		return verbs_is_registered(to, far, is_read ? IBV_ACCESS_REMOTE_READ : IBV_ACCESS_REMOTE_WRITE)
			       ? 0
			       : BAD_ADDRESS;
	if (!to->has_receive)
		return NOT_READY;
	return to->receive.length < session.buffer.length ? SHORT_RECEIVE : 0;
}

static int finish(struct ibv_qp_ex *qp)
{
	struct double_qp *to = verbs_find_qp(session.remote_qp);

	(void)qp;
	if (session.from->qp.state != IBV_QPS_RTS || !session.has_opcode || !session.ah)
		return verbs_refuse("a request outside RTS, unsignaled, not enabled or without an address");
	verbs_carry_srd(session.from, to, &session.request, status_of(to));
	return 0;
}

struct ibv_qp_ex *ibv_qp_to_qp_ex(struct ibv_qp *qp)
{
	session.from = (struct double_qp *)qp;
	session.qp = (struct ibv_qp_ex){.wr_start = start,
					.wr_send = begin_send,
					.wr_rdma_read = begin_read,
					.wr_rdma_write = begin_write,
					.wr_set_sge = set_buffer,
					.wr_set_ud_addr = set_address,
					.wr_complete = finish};
	return &session.qp;
}
