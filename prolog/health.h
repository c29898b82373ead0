/* Between jobs: finds a fault before a job does, and undoes what we did to the node and its jobs once it is gone.
 */
#pragma once

#include "policy/policy.h"

struct health_request {
	const char *node, *policy_path, *sysroot;
	bool is_admins_word; /* one pass is enough, and nothing is drained */
	bool was_repaired;   /* by that word: the node's past no longer counts */
	bool only_prepares;  /* for the next job; the controller is not asked */
};

/* Says in one line what it found and did. The verdict is a pass if the node is, or is now, in service. */
enum verdict health_run(const struct health_request *request, char *line, size_t size);
