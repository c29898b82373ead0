/*
 * One end of a rail test: a connection for each direction, since an error kills the queue pair that it happens on.
 * It lives in a child, and the kernel releases it all when that ends.
 */
#pragma once

#include <infiniband/verbs.h>

#include "probe/pair/rail_test.h"
#include "util/error.h"

enum { ENDPOINT_DEPTH = 16, BURST_CHUNK_BYTES = 65536 };

struct endpoint {
	const struct rail_test_plan *plan;
	char *source, *target; /* the two parts of one buffer */
	size_t source_bytes, target_bytes;
	size_t timed_offset; /* where in the partner's target the timed WRITEs go */

	struct ibv_pd *pd;
	struct ibv_cq *cq;
	struct ibv_mr *mr;
	struct ibv_qp *outbound;
	struct remote_buffer {
		uint64_t address;
		uint32_t key;
	} remote;
};

/* Connecting is inconclusive where we lacked something or the partner left, and fails only if both were ready. */

/* Each end keeps its own MTU: one that negotiated would hide the very fault that we look for. */
enum probe_outcome endpoint_connect_directly(struct endpoint *endpoint, struct error *error);

/* For iWARP, which has no other way. */
enum probe_outcome endpoint_connect_through_cm(struct endpoint *endpoint, struct error *error);

/* For those two: makes pd, cq and mr, and describes the target for the partner. */
bool endpoint_register(struct endpoint *endpoint, struct ibv_context *context, struct remote_buffer *own,
		       struct error *error);

/* An RDMA WRITE of the source's start to an offset of the partner's target. ENDPOINT_DEPTH may be under way. */
bool endpoint_post(struct endpoint *endpoint, size_t offset, size_t bytes);

/* These return NULL, or what went wrong. The first waits for the oldest; the second makes `count` alike. */
const char *endpoint_await(struct endpoint *endpoint, int64_t timeout_ms);
const char *endpoint_write(struct endpoint *endpoint, size_t offset, size_t bytes, size_t count,
			   int64_t timeout_ms);

/*
 * Fills in latency and bandwidth. `ns_per_byte` is a first guess. Below the wanted rate it tries for longer, since
 * a passing stall looks like a slow link. Returns NULL, or what went wrong.
 */
const char *speed_measure(struct endpoint *endpoint, double ns_per_byte, struct direction *direction);

/* The same in about a millisecond of a sound link, with a source of BURST_CHUNK_BYTES. */
const char *speed_measure_briefly(struct endpoint *endpoint, struct direction *direction);
