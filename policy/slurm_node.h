/* A node as slurmctld sees it. Flat, so that a child can send it down a pipe. */
#pragma once

#include "policy/hosts.h"
#include "policy/reason.h"

struct slurm_node {
	char name[LONGEST_NODE_NAME], reason[REASON_BYTES];
	int64_t reason_time;
	bool has_our_reason;
	bool has_admins_text; /* after our reason */
	bool is_future;	      /* only defined, or an empty slot */
	bool is_busy, is_drained, is_down, is_rebooting;
	bool is_in_partition; /* the one that was asked about */
};

struct slurm_nodes {
	struct slurm_node *items; /* NULL if the controller did not answer */
	size_t count;
};

static inline bool node_is_drained_by_us(const struct slurm_node *node)
{
	return node->is_drained && node->has_our_reason;
}

/* Slurm drains a node for a reboot, too, and leaves a reason that it already has. */
static inline bool node_drain_is_ours_to_lift(const struct slurm_node *node)
{
	return node_is_drained_by_us(node) && !node->is_rebooting && !node->is_down;
}
