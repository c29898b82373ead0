/* A node as slurmctld sees it. Flat, so that a child can send it down a pipe. */
#pragma once

#include "policy/hosts.h"
#include "policy/reason.h"

struct slurm_node {
	char name[LONGEST_NODE_NAME], reason[REASON_BYTES];
	int64_t reason_time;
	int64_t boot_time; /* 0 until it has registered */
	bool has_our_reason;
	bool has_admins_text; /* after ours: the drain counts as ours, but only the admin lifts it */
	bool is_future;	      /* only defined, or an empty slot */
	bool is_busy, is_drained, is_down, is_rebooting;
	bool is_failing;     /* by an admin's word, or as its registration is invalid */
	bool is_unanswering; /* to the controller's pings */
	bool is_powered_down, is_powering_up, is_in_maintenance, is_reserved;
	bool is_to_power_down; /* an admin has asked for that */
	bool is_planned;       /* idle, but the backfill scheduler keeps it for a job */
	bool is_in_partition;  /* the one that was asked about */
};

struct slurm_nodes {
	struct slurm_node *items; /* NULL if the controller did not answer */
	size_t count;
};

static inline bool node_is_drained_by_us(const struct slurm_node *node)
{
	return node->is_drained && node->has_our_reason;
}

/*
 * Slurm drains a node for a reboot, too, and leaves a reason that it already has. A node that was switched off for
 * its repair is also down, and is ours once it answers again: an admin's `State=DOWN` would have replaced our
 * reason.
 */
static inline bool node_drain_is_ours_to_lift(const struct slurm_node *node)
{
	return node_is_drained_by_us(node) && !node->has_admins_text && !node->is_rebooting && !node->is_failing &&
	       !(node->is_down && node->is_unanswering);
}

static inline bool node_is_in_service(const struct slurm_node *node)
{
	return !node->is_drained && !node->is_down && !node->is_failing;
}
