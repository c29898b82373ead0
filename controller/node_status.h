/* One node's state at the controller, and lifting our own drain. Each call runs in a child, with a deadline. */
#pragma once

#include "policy/policy.h"

struct node_status {
	bool is_known; /* the rest holds only then */
	bool is_busy, is_drained, is_down;
	bool is_ours; /* the drain */
	char reason[400];
	int64_t reason_time;
};

struct node_status node_status_read(const char *node);

/* Only if the node still has just that drain of ours. */
bool node_lift_drain(const char *node, const struct node_status *seen);
