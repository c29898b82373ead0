/*
 * What the ports counted under a job on several nodes, whatever the policy's `counters` name. It is sampled as the
 * job starts and ends, serves `fabric-check why`, and drains nothing.
 */
#pragma once

#include "policy/facts.h"
#include "policy/finding.h"

/* Only what a link does. Counters of retries are left out: they rise just as well when a peer's process dies. */
struct link_error_counter {
	const char *name;
	bool is_of_interface; /* an Ethernet port's, and not the RDMA device's */
	bool shows_damage;    /* and not congestion */
};

enum { LINK_ERROR_COUNTERS = 5 };

extern const struct link_error_counter link_error_counters[LINK_ERROR_COUNTERS];

bool counter_shows_damage(const char *name);

/* Flat, so that a child can send it down a pipe, and stored as it is. */
struct traffic_sample {
	int64_t taken_ms;
	struct counter_reading ip_sent, ip_received, ipoib_sent; /* bytes, over all physical interfaces */
	size_t port_count;
	struct port_sample {
		char label[80];
		bool is_for_jobs, is_infiniband;
		struct counter_reading sent; /* bytes, or at most so many. On InfiniBand, IPoIB's are among them. */
		struct counter_reading errors[LINK_ERROR_COUNTERS];
	} ports[];
};

size_t traffic_sample_bytes(size_t port_count);

/* NULL if it has none of that label, or if `sample` is NULL. */
const struct port_sample *traffic_port(const struct traffic_sample *sample, const char *label);

/* Whether the port has error counters, and the growth of each is known. Either may be NULL. */
bool traffic_errors_are_known(const struct port_sample *before, const struct port_sample *after);

/* Adds `rdma-idle` if much went both ways over IP, and next to nothing over RDMA. Either may be NULL. */
void traffic_judge(const struct traffic_sample *before, const struct traffic_sample *after, enum severity severity,
		   struct findings *findings);
