/*
 * Which nodes are drained, within the budget. A reason that is not ours is never replaced or lifted, and nothing is
 * written unless the node's state was read first.
 *
 * Slurm has no atomic update. So a node drains itself, waits until the controller's clock has moved on, reads all
 * nodes again, ranks our drains by time and name, and resumes itself if it is past the budget.
 */
#pragma once

#include "policy/response.h"
#include "policy/slurm_node.h"

enum drain_state {
	DRAIN_NOT_TRIED,
	DRAIN_PROVISIONAL, /* to be written, and then confirmed */
	DRAIN_DONE,
	DRAIN_ALREADY_OUT,
	DRAIN_FOREIGN_REASON,
	DRAIN_OVER_BUDGET,
	DRAIN_UNREACHABLE,
};

struct drain {
	const char *node;
	enum severity severity;
	char reason[REASON_BYTES];
	enum drain_state state;
};

/* Broken nodes come before those that are merely out of policy. Needs room for each bad node; returns the count. */
size_t drain_list(const struct action_request *request, uint32_t job_id, struct drain *drains);

/* How many nodes may be drained by us, this one included, for a finding of this severity. */
size_t drain_limit(const struct drain_rules *rules, enum severity severity, size_t cluster_nodes);

/* DRAIN_PROVISIONAL if nothing in the node's own state is against a drain. */
enum drain_state drain_obstacle(const struct slurm_nodes *nodes, const char *name);

/* Sets each state. */
void drain_plan(const struct drain_rules *rules, const struct slurm_nodes *cluster, struct drain *drains,
		size_t count);

/* What became of a provisional drain. With DRAIN_OVER_BUDGET it must be lifted. */
enum drain_state drain_rank(const struct drain_rules *rules, const struct slurm_nodes *cluster,
			    const struct drain *drain);

bool drain_keeps_jobs_away(enum drain_state state);
const char *drain_state_text(enum drain_state state);
