/* The double's queue pairs, and the rules of ibv_modify_qp(3). */
#include <errno.h>
#include <string.h>

#include "tests/doubles/verbs_objects.h"

/* Without a cable, a queue pair and its peer are of one thread. */
static _Thread_local struct double_qp *all;

struct double_qp *verbs_find_qp(uint32_t number)
{
	struct double_qp *qp = all;

	while (qp && qp->qp.qp_num != number)
		qp = qp->next;
	return qp;
}

static void count_user(struct ibv_qp *qp, int change)
{
	((struct double_pd *)qp->pd)->users += change;
	((struct double_cq *)qp->send_cq)->users += change;
	((struct double_cq *)qp->recv_cq)->users += change;
}

struct ibv_qp *ibv_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *qp_init_attr)
{
	const struct ibv_qp_init_attr *shape = qp_init_attr;

	if (shape->qp_type != IBV_QPT_RC || !verbs->has_rc) {
		errno = EOPNOTSUPP;
		return NULL;
	}
	if (shape->cap.max_inline_data || !shape->send_cq || !shape->recv_cq) {
		verbs_refuse("inline data, or no completion queue");
		return NULL;
	}
	return verbs_qp_new(__func__, pd, shape->send_cq, shape->recv_cq, IBV_QPT_RC);
}

struct ibv_qp *verbs_qp_new(const char *call, struct ibv_pd *pd, struct ibv_cq *send_cq, struct ibv_cq *recv_cq,
			    enum ibv_qp_type type)
{
	static _Thread_local uint32_t last_number = 16;
	struct double_qp *qp = verbs_object_new(call, sizeof(*qp));

	if (!qp)
		return NULL;
	qp->qp = (struct ibv_qp){.context = pd->context,
				 .pd = pd,
				 .send_cq = send_cq,
				 .recv_cq = recv_cq,
				 .qp_num = verbs_qp_number(++last_number),
				 .state = IBV_QPS_RESET,
				 .qp_type = type};
	qp->next = all;
	all = qp;
	count_user(&qp->qp, 1);
	return &qp->qp;
}

int ibv_destroy_qp(struct ibv_qp *qp)
{
	struct double_qp **link = &all;

	while (&(*link)->qp != qp)
		link = &(*link)->next;
	*link = (*link)->next;
	count_user(qp, -1);
	return verbs_object_free(__func__, qp);
}

static const char *wrong_for_init(const struct ibv_qp_attr *attr)
{
	if (!verbs_has_port(attr->port_num))
		return "no such port";
	return attr->pkey_index >= VERBS_TABLE_SIZE || !(verbs->pkeys[attr->pkey_index] & 0x7fff)
		       ? "an empty pkey slot"
		       : NULL;
}

static const char *wrong_for_rtr(const struct ibv_qp_attr *attr)
{
	static const union ibv_gid empty;
	const struct ibv_ah_attr *path = &attr->ah_attr;

	if (attr->path_mtu < IBV_MTU_256 || attr->path_mtu > verbs->port.active_mtu)
		return "a path MTU that the port does not carry";
	if (!verbs_has_port(path->port_num))
		return "no such port";
	if (!path->is_global)
		return verbs->port.link_layer == IBV_LINK_LAYER_ETHERNET ||
				       (verbs->port.flags & IBV_QPF_GRH_REQUIRED)
			       ? "no GRH"
			       : NULL;
	if (path->grh.sgid_index >= VERBS_TABLE_SIZE ||
	    memcmp(verbs->gids[path->grh.sgid_index].raw, empty.raw, sizeof(empty.raw)) == 0)
		return "an empty GID slot";
	return path->grh.hop_limit ? NULL : "a hop limit of zero";
}

static const char *wrong_for_rts(const struct ibv_qp_attr *attr)
{
	return attr->timeout > 31 || attr->retry_cnt > 7 || attr->rnr_retry > 7 ? "a value too wide for its field"
										: NULL;
}

int ibv_modify_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int attr_mask)
{
	static const struct {
		int required, optional;
		const char *(*wrong)(const struct ibv_qp_attr *attr);
	} steps[] = {
		[IBV_QPS_INIT] = {IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS, 0,
				  wrong_for_init},
		[IBV_QPS_RTR] = {IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
					 IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER,
				 IBV_QP_ACCESS_FLAGS | IBV_QP_PKEY_INDEX, wrong_for_rtr},
		[IBV_QPS_RTS] = {IBV_QP_STATE | IBV_QP_SQ_PSN | IBV_QP_MAX_QP_RD_ATOMIC | IBV_QP_RETRY_CNT |
					 IBV_QP_RNR_RETRY | IBV_QP_TIMEOUT,
				 IBV_QP_ACCESS_FLAGS | IBV_QP_MIN_RNR_TIMER, wrong_for_rts},
	};
	struct double_qp *own = (struct double_qp *)qp;
	enum ibv_qp_state next = attr->qp_state;

	if (verbs_call_fails(__func__))
		return errno;
	if (qp->qp_type == IBV_QPT_DRIVER)
		return verbs_modify_srd(own, attr, attr_mask);
	if (next != qp->state + 1 || next > IBV_QPS_RTS || !steps[next].wrong)
		return verbs_refuse("a state out of order");
	if ((attr_mask & ~steps[next].optional) != steps[next].required)
		return verbs_refuse("a wrong attribute mask");
	if (steps[next].wrong(attr))
		return verbs_refuse(steps[next].wrong(attr));
	*(next == IBV_QPS_INIT ? &own->init : next == IBV_QPS_RTR ? &own->rtr : &own->rts) = *attr;
	qp->state = next;
	return 0;
}
