/* Between jobs: finds a fault before a job does, and brings back a node that we drained. */
#pragma once

#include "policy/policy.h"

struct health_request {
	const char *node, *policy_path, *sysroot;
	bool is_admins_word; /* one pass is enough, and nothing is drained */
};

/* Says in one line what it found and did. The verdict is a pass if the node is, or is now, in service. */
enum verdict health_run(const struct health_request *request, char *line, size_t size);
