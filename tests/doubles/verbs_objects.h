/* What the files of the verbs double share. Each object starts with the one that libibverbs would hand out. */
#pragma once

#include "tests/doubles/verbs.h"

bool verbs_call_fails(const char *call);
int verbs_refuse(const char *why);
void *verbs_object_new(const char *call, size_t size);
int verbs_object_free(const char *call, void *object);
bool verbs_has_port(uint8_t number);

struct double_pd {
	struct ibv_pd pd;
	struct double_mr *regions;
	int users;
};

struct double_mr {
	struct ibv_mr mr;
	unsigned access;
	struct double_mr *next;
};

struct double_cq {
	struct ibv_cq cq;
	int users, count;
	struct ibv_wc entries[];
};

struct double_qp {
	struct ibv_qp qp;
	struct ibv_qp_attr init, rtr, rts; /* as given on entering each state */
	struct ibv_sge receive;
	bool has_receive;
	uint64_t send_ops; /* of SRD */
	struct double_qp *next;
};

uint32_t verbs_qp_number(uint32_t serial);
bool verbs_crosses_cable(const struct double_qp *from);
enum ibv_wc_status verbs_write_across(const struct double_qp *from, const struct ibv_send_wr *request,
				      enum verbs_fault fault);

struct double_qp *verbs_find_qp(uint32_t number);
int verbs_post_send(struct ibv_qp *qp, struct ibv_send_wr *request, struct ibv_send_wr **refused);
int verbs_post_recv(struct ibv_qp *qp, struct ibv_recv_wr *request, struct ibv_recv_wr **refused);
int verbs_poll_cq(struct ibv_cq *cq, int most, struct ibv_wc *completions);

struct ibv_qp *verbs_qp_new(const char *call, struct ibv_pd *pd, struct ibv_cq *send_cq, struct ibv_cq *recv_cq,
			    enum ibv_qp_type type);
bool verbs_is_registered(const struct double_qp *qp, struct ibv_sge buffer, unsigned access);
int verbs_modify_srd(struct double_qp *qp, const struct ibv_qp_attr *attr, int mask);
/* `status` is EFA's own; 0 is success. */
void verbs_carry_srd(struct double_qp *from, struct double_qp *to, const struct ibv_send_wr *request,
		     uint32_t status);
