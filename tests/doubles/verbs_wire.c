/* The double's transfers. Each is over when it has been posted. One request, with one buffer, at a time. */
#include <errno.h>
#include <string.h>

#include "tests/doubles/verbs_objects.h"
#include "util/text.h"

static void complete(struct ibv_cq *cq, struct ibv_wc completion)
{
	struct double_cq *own = (struct double_cq *)cq;

	if (own->count == cq->cqe)
		verbs_refuse("the completion queue overran");
	else
		own->entries[own->count++] = completion;
}

int verbs_poll_cq(struct ibv_cq *cq, int most, struct ibv_wc *completions)
{
	struct double_cq *own = (struct double_cq *)cq;
	int taken = most < own->count ? most : own->count;

	if (verbs_call_fails("ibv_poll_cq"))
		return -1;
	own->count -= taken;
	memcpy(completions, own->entries, (size_t)taken * sizeof(*completions));
	memmove(own->entries, own->entries + taken, (size_t)own->count * sizeof(*completions));
	return taken;
}

/* `buffer.lkey` is a remote key where the access is remote. */
bool verbs_is_registered(const struct double_qp *qp, struct ibv_sge buffer, unsigned access)
{
	bool is_remote = access & (IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE);

	for (const struct double_mr *region = ((struct double_pd *)qp->qp.pd)->regions; region;
	     region = region->next) {
		uintptr_t start = (uintptr_t)region->mr.addr;

		if (buffer.lkey == (is_remote ? region->mr.rkey : region->mr.lkey))
			return (region->access & access) == access && buffer.addr >= start &&
			       buffer.addr + buffer.length <= start + region->mr.length;
	}
	return false;
}

static const char *why_unreachable(const struct double_qp *from, const struct double_qp *to)
{
	const struct ibv_ah_attr *path = &from->rtr.ah_attr;

	if (!to || to->qp.state < IBV_QPS_RTR || to->rtr.dest_qp_num != from->qp.qp_num)
		return "no such peer";
	if (verbs->port.link_layer != IBV_LINK_LAYER_ETHERNET && path->dlid != verbs->port.lid)
		return "a wrong LID";
	if (path->is_global && memcmp(path->grh.dgid.raw, verbs->gids[to->rtr.ah_attr.grh.sgid_index].raw,
				      sizeof(path->grh.dgid.raw)) != 0)
		return "a wrong GID";

	uint16_t ours = verbs->pkeys[from->init.pkey_index], theirs = verbs->pkeys[to->init.pkey_index];

	if ((ours ^ theirs) & 0x7fff)
		return "different partitions";
	return (ours | theirs) & 0x8000 ? NULL : "two limited members";
}

static enum ibv_wc_status refused_with(enum ibv_wc_status status, const char *why)
{
	verbs_refuse(why);
	return status;
}

static struct ibv_sge far_buffer(const struct double_qp *to, const struct ibv_send_wr *request)
{
	if (request->opcode == IBV_WR_SEND)
		return to->receive;
	return (struct ibv_sge){request->wr.rdma.remote_addr, request->sg_list->length, request->wr.rdma.rkey};
}

static enum ibv_wc_status status_of(const struct double_qp *from, const struct double_qp *to,
				    const struct ibv_send_wr *request)
{
	bool is_read = request->opcode == IBV_WR_RDMA_READ;
	unsigned access = is_read ? IBV_ACCESS_REMOTE_READ : IBV_ACCESS_REMOTE_WRITE;
	const char *unreachable = why_unreachable(from, to);

	if (request->sg_list->length > verbs->port.max_msg_sz)
		return refused_with(IBV_WC_LOC_LEN_ERR, "a message above the port's max_msg_sz");
	if (!verbs_is_registered(from, *request->sg_list, is_read ? IBV_ACCESS_LOCAL_WRITE : 0))
		return refused_with(IBV_WC_LOC_PROT_ERR, "a bad local key, range or access");
	if (verbs_crosses_cable(from))
		return IBV_WC_SUCCESS;
	/* The acknowledgement needs a path too. */
	if (unreachable || (unreachable = why_unreachable(to, from)))
		return refused_with(IBV_WC_RETRY_EXC_ERR, unreachable);
	if (from->rts.sq_psn != to->rtr.rq_psn || from->rtr.path_mtu != to->rtr.path_mtu)
		return refused_with(IBV_WC_REM_INV_REQ_ERR, "the ends disagree on the PSN or the MTU");
	if (is_read && (!from->rts.max_rd_atomic || from->rts.max_rd_atomic > to->rtr.max_dest_rd_atomic))
		return refused_with(IBV_WC_REM_INV_REQ_ERR, "no resources for a READ");
	if (request->opcode != IBV_WR_SEND)
		return (to->init.qp_access_flags & access) &&
				       verbs_is_registered(to, far_buffer(to, request), access)
			       ? IBV_WC_SUCCESS
			       : refused_with(IBV_WC_REM_ACCESS_ERR, "a bad remote key, range or access");
	if (!to->has_receive)
		return refused_with(IBV_WC_RNR_RETRY_EXC_ERR, "no receive is posted");
	if (to->receive.length < request->sg_list->length ||
	    !verbs_is_registered(to, to->receive, IBV_ACCESS_LOCAL_WRITE))
		return refused_with(IBV_WC_REM_OP_ERR, "a bad receive buffer");
	return IBV_WC_SUCCESS;
}

static enum verbs_fault fault_for(const struct ibv_send_wr *request)
{
	struct verbs_trouble *trouble = &verbs->trouble;

	if (trouble->times == 0 || request->opcode != trouble->opcode ||
	    request->sg_list->length < trouble->from_bytes)
		return FAULT_NONE;
	trouble->times--;
	return trouble->fault;
}

static void deliver(struct double_qp *to, const struct ibv_send_wr *request, enum verbs_fault fault)
{
	bool is_read = request->opcode == IBV_WR_RDMA_READ;
	uint32_t bytes = request->sg_list->length;
	char *near = (char *)(uintptr_t)request->sg_list->addr,
	     *far = (char *)(uintptr_t)far_buffer(to, request).addr;
	char *target = is_read ? near : far;

	if (fault != FAULT_NO_DATA) {
		memmove(target, is_read ? far : near, bytes);
		verbs->bytes_moved += bytes;
	}
	if (fault == FAULT_CORRUPT)
		target[bytes - 1] ^= 1;
	if (request->opcode == IBV_WR_SEND) {
		to->has_receive = false;
		complete(to->qp.recv_cq,
			 (struct ibv_wc){.opcode = IBV_WC_RECV, .byte_len = bytes, .qp_num = to->qp.qp_num});
	}
}

static const char *const names[] = {
	[IBV_WR_RDMA_WRITE] = "WRITE", [IBV_WR_SEND] = "SEND", [IBV_WR_RDMA_READ] = "READ"};

void verbs_carry_srd(struct double_qp *from, struct double_qp *to, const struct ibv_send_wr *request,
		     uint32_t status)
{
	enum { INTERNAL_ERROR = 2 };
	enum verbs_fault fault = fault_for(request);

	TEXT_JOIN(verbs->transfers, ", ", names[request->opcode]);
	TEXT_APPEND(verbs->transfers, " %u", request->sg_list->length);
	if (fault == FAULT_NO_COMPLETION)
		return;
	if (fault == FAULT_ERROR_COMPLETION)
		status = INTERNAL_ERROR;
	if (!status)
		deliver(to, request, fault);
	complete(from->qp.send_cq,
		 (struct ibv_wc){.status = status ? IBV_WC_GENERAL_ERR : IBV_WC_SUCCESS, .vendor_err = status});
}

int verbs_post_send(struct ibv_qp *qp, struct ibv_send_wr *request, struct ibv_send_wr **refused)
{
	struct double_qp *from = (struct double_qp *)qp, *to = verbs_find_qp(from->rtr.dest_qp_num);

	*refused = request;
	if (verbs_call_fails("ibv_post_send"))
		return errno;
	if (qp->state == IBV_QPS_ERR) {
		complete(qp->send_cq, (struct ibv_wc){.wr_id = request->wr_id, .status = IBV_WC_WR_FLUSH_ERR});
		return 0;
	}
	if (qp->state != IBV_QPS_RTS)
		return verbs_refuse("a send outside RTS");
	if (request->send_flags & IBV_SEND_INLINE)
		return verbs_refuse("inline data");
	if (request->next || request->num_sge != 1 || request->opcode > IBV_WR_RDMA_READ || !names[request->opcode])
		return verbs_refuse("a request that the double does not model");
	if (verbs->device_count * verbs->port_count == 1) {
		TEXT_JOIN(verbs->transfers, ", ", names[request->opcode]);
		TEXT_APPEND(verbs->transfers, " %u", request->sg_list->length);
	}

	enum verbs_fault fault = verbs->has_cable && !verbs_crosses_cable(from) ? FAULT_NONE : fault_for(request);
	enum ibv_wc_status status =
		fault == FAULT_ERROR_COMPLETION ? IBV_WC_RETRY_EXC_ERR : status_of(from, to, request);

	if (fault == FAULT_NO_COMPLETION)
		return 0;
	if (status == IBV_WC_SUCCESS && verbs_crosses_cable(from))
		status = verbs_write_across(from, request, fault);
	else if (status == IBV_WC_SUCCESS)
		deliver(to, request, fault);
	if (status != IBV_WC_SUCCESS)
		qp->state = IBV_QPS_ERR;
	if (status != IBV_WC_SUCCESS || (request->send_flags & IBV_SEND_SIGNALED))
		complete(qp->send_cq,
			 (struct ibv_wc){.wr_id = request->wr_id, .status = status, .qp_num = qp->qp_num});
	return 0;
}

int verbs_post_recv(struct ibv_qp *qp, struct ibv_recv_wr *request, struct ibv_recv_wr **refused)
{
	struct double_qp *own = (struct double_qp *)qp;

	*refused = request;
	if (verbs_call_fails("ibv_post_recv"))
		return errno;
	if (qp->state == IBV_QPS_RESET)
		return verbs_refuse("a receive in RESET");
	if (own->has_receive || request->next || request->num_sge != 1)
		return verbs_refuse("a request that the double does not model");
	own->receive = *request->sg_list;
	own->has_receive = true;
	return 0;
}
