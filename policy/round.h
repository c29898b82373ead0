/*
 * What one round of `watch` does to nodes. It follows from Slurm's state alone, and each action is one update that
 * holds both the drain and the answer. So a round may be cut short anywhere, and the next one does the rest.
 *
 * One writer can't overshoot a budget. Two that decide at the same moment can, so recent drains are ranked again.
 */
#pragma once

#include "policy/budget.h"
#include "policy/post.h"

enum round_step {
	ROUND_DRAIN,
	ROUND_LIFT,   /* a recent drain that is past a budget */
	ROUND_ANSWER, /* in the post alone */
};

struct round_action {
	size_t node; /* its index in the fleet */
	enum round_step step;
	enum post_state answer;
};

/* Broken nodes come first, then those that asked first. The caller frees the items. */
struct round_plan {
	struct round_action *items;
	size_t count;
};

/* `posts` has one for each node of the fleet, which must have a policy. */
struct round_plan round_plan(const struct fleet *fleet, const struct post *posts, int64_t now);

/*
 * `node` and `post` were read again just now. If the action still fits them, changes them to what is to be written
 * and returns true.
 */
bool round_apply(const struct round_action *action, const struct post *planned_on, struct slurm_node *node,
		 struct post *post, int64_t now);
