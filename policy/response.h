/* What should become of the node and of the job. */
#pragma once

#include "policy/policy.h"

struct response {
	const struct finding *drain_for; /* NULL: the node stays */
	const struct finding *stop_for;	 /* NULL: the job runs */
};

/* `uptime_ms` may be NOT_KNOWN. */
struct response response_decide(const struct settings *settings, const struct findings *findings,
				int64_t uptime_ms);

struct bad_node {
	const char *node;
	const struct finding *drain_for; /* NULL: it stays in service */
	bool is_avoided;		 /* the job is to be kept off it, drained or not */
};

struct action_request {
	const char *stop_why; /* NULL: the job is left alone */
	const struct bad_node *bad_nodes;
	size_t bad_node_count;
};

/* How many nodes may be drained by us, this one included, for a finding of this severity. */
size_t drain_limit(const struct drain_rules *rules, enum severity severity, size_t cluster_nodes);

/*
 * One line, like "fabric: port-down mlx5_0:1 is Down/Polling, want
 * Active (job 4711)". Job 0 is the health check.
 */
void reason_format(const struct finding *finding, uint32_t job_id, char *buffer, size_t size);

/* Goes by the whole shape, since an admin may well begin a reason with "fabric:". */
bool reason_is_ours(const char *reason);

/* The code in a reason of ours; CODE_COUNT for any other. */
enum code reason_code(const char *reason);
