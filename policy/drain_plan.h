/*
 * Which nodes are drained, within the budgets. A reason that is not ours is never replaced or lifted, and nothing
 * is written unless the node's state was read first.
 *
 * Slurm has no atomic update. So a node drains itself, waits until the controller's clock has moved on, reads all
 * nodes again, ranks our drains by time and name, and resumes itself if it is past a budget.
 */
#pragma once

#include "policy/budget.h"
#include "policy/response.h"

enum drain_state {
	DRAIN_NOT_TRIED,
	DRAIN_PROVISIONAL, /* to be written, and then confirmed */
	DRAIN_DONE,
	DRAIN_ALREADY_OUT,
	DRAIN_FOREIGN_REASON,
	DRAIN_IN_MAINTENANCE,
	DRAIN_POWERING_UP, /* Slurm would kill the jobs that wait for it */
	DRAIN_OVER_BUDGET,
	DRAIN_LEFT_TO_ANOTHER, /* check on this node, which is at it */
	DRAIN_UNREACHABLE,
	DRAIN_LEFT_TO_WATCH,
};

struct drain {
	const char *node;
	enum severity severity;
	char reason[REASON_BYTES];
	enum drain_state state;
	bool is_written; /* for certain */
	const struct finding *finding;
};

/* Broken nodes come before those that are merely out of policy. Needs room for each bad node; returns the count. */
size_t drain_list(const struct action_request *request, uint32_t job_id, bool hides_job, struct drain *drains);

/* DRAIN_PROVISIONAL if nothing in the node's own state is against a drain. */
enum drain_state node_drain_obstacle(const struct slurm_node *node);
enum drain_state drain_obstacle(const struct slurm_nodes *nodes, const char *name);

/* Marks the node in the fleet as drained if it is to be, for the next plan. Fills `spent` with DRAIN_OVER_BUDGET.
 */
enum drain_state drain_plan(struct fleet *fleet, const struct drain *drain, struct spent_budget *spent);

/* What became of a provisional drain. With DRAIN_OVER_BUDGET it must be lifted, and `spent` is filled. */
enum drain_state drain_rank(const struct fleet *fleet, const struct drain *drain, struct spent_budget *spent);

bool drain_keeps_jobs_away(enum drain_state state);
const char *drain_state_text(enum drain_state state);
