/* Every node's state at the controller. The calls run in a child, with a deadline, and change nothing. */
#pragma once

#include "policy/policy.h"

struct census {
	struct census_node {
		char name[LONGEST_NODE_NAME], reason[320];
		int64_t reason_time;
		enum code cause; /* of our drain; CODE_COUNT if it has none */
		bool is_out;	 /* drained or down, by anyone */
		bool is_in_partition;
	} * nodes; /* those that the budget counts, in strcmp's order; for the caller to free */
	size_t count;
};

/* `partition` may be NULL. */
bool census_take(const char *partition, struct census *census, struct error *error);
