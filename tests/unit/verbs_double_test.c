/* The loopback's tests are worth only as much as the double is strict. */
#include "probe/rc.h"
#include "tests/doubles/verbs.h"
#include "tests/unit/support.h"

struct mistake {
	const char *refusal;
	struct rc_address address;
	int mtu_bytes;
	bool is_roce, needs_grh, stays_in_reset, sends_local_key, denies_writes;
	unsigned send_flags;
	int early_mask; /* of a change to `early_state` before the proper ones */
	enum ibv_qp_state early_state;
};

static void write_to_self(const struct mistake *mistake, struct ibv_qp *qp, struct ibv_mr *mr)
{
	struct ibv_sge source = {(uintptr_t)mr->addr, 1, mr->lkey};
	struct ibv_send_wr *refused,
		request = {.sg_list = &source,
			   .num_sge = 1,
			   .opcode = IBV_WR_RDMA_WRITE,
			   .send_flags = mistake->send_flags,
			   .wr.rdma = {source.addr + 1, mistake->sends_local_key ? mr->lkey : mr->rkey}};

	if (mistake->early_mask)
		ibv_modify_qp(qp, &(struct ibv_qp_attr){.qp_state = mistake->early_state}, mistake->early_mask);
	if (!mistake->stays_in_reset)
		rc_connect(qp, &mistake->address, &mistake->address, qp->qp_num, mistake->mtu_bytes,
			   (struct rc_retries){14, 7});
	ibv_post_send(qp, &request, &refused);
}

static void expect_refusal(const struct mistake *mistake)
{
	char bytes[] = "ab";
	struct ibv_device **devices = ibv_get_device_list(NULL);
	struct ibv_context *context = ibv_open_device(devices[0]);
	struct ibv_pd *pd = ibv_alloc_pd(context);
	struct ibv_cq *cq = ibv_create_cq(context, 1, NULL, NULL, 0);
	struct ibv_qp *qp = rc_create(pd, cq, 1);
	struct ibv_mr *mr = ibv_reg_mr(pd, bytes, 2, mistake->denies_writes ? IBV_ACCESS_REMOTE_READ : RC_ACCESS);

	write_to_self(mistake, qp, mr);
	expect_text("refusal", verbs->refusal, mistake->refusal);
	expect_text("bytes", bytes, mistake->refusal ? "ab" : "aa");
	ibv_dereg_mr(mr);
	ibv_destroy_qp(qp);
	ibv_destroy_cq(cq);
	ibv_dealloc_pd(pd);
	ibv_close_device(context);
	ibv_free_device_list(devices);
}

#define AT_LID .address.port = 1, .address.lid = 0x3a4
#define BY_GID .is_roce = true, .address.port = 1, .address.is_global = true

static void copies_bytes_only_when_all_is_right(NO_STATE)
{
	static const struct mistake rows[] = {
		{NULL, AT_LID},
		{"a state out of order", AT_LID, .stays_in_reset = true, .early_mask = IBV_QP_STATE,
		 .early_state = IBV_QPS_RTR},
		{"a wrong attribute mask", AT_LID, .stays_in_reset = true, .early_mask = IBV_QP_STATE,
		 .early_state = IBV_QPS_INIT},
		{"a send outside RTS", AT_LID, .stays_in_reset = true},
		{"no such port", .address.port = 2},
		{"a wrong LID", .address.port = 1},
		{"an empty pkey slot", AT_LID, .address.pkey_index = 2},
		{"two limited members", AT_LID, .address.pkey_index = 1},
		{"no GRH", AT_LID, .needs_grh = true},
		{"no GRH", AT_LID, .is_roce = true},
		{"an empty GID slot", BY_GID},
		{"a wrong GID", BY_GID, .address.gid_index = 3},
		{"a path MTU that the port does not carry", BY_GID, .mtu_bytes = 2048},
		{"a bad remote key, range or access", AT_LID, .sends_local_key = true},
		{"a bad remote key, range or access", AT_LID, .denies_writes = true},
		{"inline data", AT_LID, .send_flags = IBV_SEND_INLINE},
	};

	foreach (rows) {
		verbs_reset(row->is_roce ? IBV_LINK_LAYER_ETHERNET : IBV_LINK_LAYER_INFINIBAND);
		verbs->port.flags = row->needs_grh ? IBV_QPF_GRH_REQUIRED : 0;
		verbs->pkeys[1] = 0x7fff;
		expect_refusal(row);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(copies_bytes_only_when_all_is_right),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
