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
