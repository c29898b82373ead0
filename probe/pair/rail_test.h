/*
 * One end of a test between two nodes on one rail. Both ends run it at once: verified WRITEs of rising sizes each
 * way, then latency and bandwidth, one direction at a time. It can block for ever, so use a child.
 *
 * A brief one stops at one byte more than a packet, and times a short burst. Each end sends four messages.
 */
#pragma once

#include "policy/pairs/pair_test.h"

struct ibv_context;

struct rail_test_plan {
	const struct port_facts *port;
	struct ibv_context *context; /* of its device, if that is open already */
	int line;		     /* see partner.h */
	int mtu_bytes;
	uint8_t service_level, traffic_class; /* the job's: another class may be another queue, and a lossy one */
	size_t largest_bytes;
	int64_t timeout_ms;
	int32_t wanted_kbps; /* may be NOT_KNOWN */
	bool leads;	     /* true at one end */
	bool is_brief, has_latency_rule;
	bool is_across; /* brief, between unlike rails whose like ones have just passed; it is not timed */
};

/* Reports the outbound direction. It has failed only if the partner was still there afterwards. */
struct direction rail_test_run(const struct rail_test_plan *plan);
