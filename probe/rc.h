/* Reliable connected queue pairs on one port, with the attributes that ibv_modify_qp(3) asks for. */
#pragma once

#include <infiniband/verbs.h>

#include "policy/facts.h"

enum { RC_ACCESS = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ };

/* As UCX and NCCL register memory: strict ordering costs some processors a quarter of the bandwidth, or more. */
#ifdef IBV_ACCESS_OPTIONAL_FIRST
enum { RC_MEMORY_ACCESS = RC_ACCESS | IBV_ACCESS_RELAXED_ORDERING };
#else
enum { RC_MEMORY_ACCESS = RC_ACCESS };
#endif

/* How a port is reached. */
struct rc_address {
	uint8_t port;
	uint16_t lid, pkey_index;
	bool is_global; /* needs a GRH: RoCE always, InfiniBand where the port says so */
	uint8_t gid_index;
	uint8_t service_level, traffic_class; /* of what this end sends */
	union ibv_gid gid;
};

/* A packet is sent again after 4.096 us << timeout, or the firmware's own floor. Soft-RoCE takes 7 as for ever. */
struct rc_retries {
	uint8_t timeout, count;
};

/* Inconclusive where the errno speaks of our own lack, or says nothing. */
struct probe_result rc_call_failed(const char *call, int number);

/* NULL, with `why` filled, on failure. */
struct ibv_context *rc_open(const char *device, struct probe_result *why);

/* Waits for one completion. NULL, or what went wrong. */
const char *rc_await(struct ibv_cq *cq, int64_t timeout_ms);

/* These return 0 or an errno. */
int rc_address_of(struct ibv_context *context, const struct port_facts *port,
		  const struct ibv_port_attr *attributes, struct rc_address *address);
int rc_connect(struct ibv_qp *qp, const struct rc_address *local, const struct rc_address *remote,
	       uint32_t remote_qp, int mtu_bytes, struct rc_retries retries);

struct ibv_qp_init_attr rc_shape(struct ibv_cq *cq, uint32_t depth);

/* NULL, with errno, on failure. */
struct ibv_qp *rc_create(struct ibv_pd *pd, struct ibv_cq *cq, uint32_t depth);

/* Turns the return value of a verbs call, which may be an errno or -1, into an errno. */
int rc_errno(int returned);
int rc_mtu_bytes(enum ibv_mtu mtu);
