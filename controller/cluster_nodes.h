/* Every node's state at the controller. The calls run in a child, with a deadline, and change nothing. */
#pragma once

#include "policy/policy.h"

struct cluster_nodes {
	struct cluster_node {
		char name[LONGEST_NODE_NAME], reason[320];
		int64_t reason_time;
		enum code cause; /* of our drain; CODE_COUNT if it has none */
		bool is_out;	 /* drained or down, by anyone */
		bool is_in_partition;
	} * nodes; /* those that the budget counts, in strcmp's order; for the caller to free */
	size_t count;
};

/* `partition` may be NULL. */
bool cluster_nodes_load(const char *partition, struct cluster_nodes *cluster, struct error *error);
