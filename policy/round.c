#include "policy/round.h"

#include <stdlib.h>
#include <string.h>

#include "policy/drain_plan.h"

/* An update may wait as long as LONGEST_STALL_S in the controller before it is carried out. */
enum { RANK_AGAIN_S = 120, LONGEST_STALL_S = 600 };

struct round {
	const struct fleet *fleet;
	const struct post *posts;
	int64_t now;
	struct budget_tally tally;
	struct round_plan plan;
};

static void add(struct round *round, size_t node, enum round_step step, enum post_state answer)
{
	round->plan.items = memory_grow(round->plan.items, round->plan.count, sizeof(*round->plan.items));
	round->plan.items[round->plan.count++] = (struct round_action){node, step, answer};
}

static bool is_recent_drain(const struct slurm_node *node, const struct post *post, int64_t now)
{
	return post_is_live(post) && post->state == POST_DRAINED && node_drain_is_ours_to_lift(node) &&
	       !node->is_down && llabs(now - node->reason_time) < RANK_AGAIN_S &&
	       llabs(node->reason_time - post->state_time) < LONGEST_STALL_S;
}

static void count_drains(struct round *round)
{
	const struct slurm_nodes *nodes = &round->fleet->nodes;
	const struct slurm_node **drained = memory_new(nodes->count + 1, sizeof(const struct slurm_node *));
	size_t count = 0;

	for (size_t i = 0; i < nodes->count; i++)
		if (node_is_drained_by_us(&nodes->items[i]))
			drained[count++] = &nodes->items[i];
	qsort(drained, count, sizeof(const struct slurm_node *), budget_by_rank);
	for (size_t i = 0; i < count; i++) {
		size_t node = (size_t)(drained[i] - nodes->items);
		const struct post *post = &round->posts[node];

		if (is_recent_drain(drained[i], post, round->now) &&
		    !budget_tally_has_room(&round->tally, node, post->severity))
			add(round, node, ROUND_LIFT, POST_OVER_BUDGET);
		else
			budget_tally_add(&round->tally, node);
	}
	free(drained);
}

struct waiter {
	size_t node;
	const struct post *post;
};

static int by_turn(const void *left, const void *right)
{
	const struct waiter *a = left, *b = right;

	if (a->post->state != b->post->state)
		return a->post->state == POST_ASKED || b->post->state == POST_OVER_BUDGET ? -1 : 1;
	if (a->post->severity != b->post->severity)
		return a->post->severity > b->post->severity ? -1 : 1;
	if (a->post->state_time != b->post->state_time)
		return a->post->state_time < b->post->state_time ? -1 : 1;
	return a->node < b->node ? -1 : 1;
}

/* The node's copy of the policy may be older than ours. */
static bool is_enforced(const struct policy *policy, const char *node)
{
	const struct group *group = policy_group_of(policy, node);

	return (group ? &group->settings : &policy->settings)->mode == MODE_ENFORCE;
}

/* A node that has not asked lately may be mended, so it is only invited to ask, and holds room meanwhile. */
static void answer(struct round *round, const struct waiter *waiter)
{
	const struct slurm_node *node = &round->fleet->nodes.items[waiter->node];
	const struct post *post = waiter->post;
	bool is_fresh = llabs(round->now - post->state_time) < POST_FRESH_S;
	bool has_room = budget_tally_has_room(&round->tally, waiter->node, post->severity) &&
			is_enforced(round->fleet->policy, node->name);
	bool may_drain = node_drain_obstacle(node) == DRAIN_PROVISIONAL;

	if (post->state == POST_ASKED && (!may_drain || !is_fresh))
		add(round, waiter->node, ROUND_ANSWER, POST_TOLD);
	else if (post->state == POST_ASKED && !has_room)
		add(round, waiter->node, ROUND_ANSWER, POST_OVER_BUDGET);
	else if (post->state == POST_ASKED)
		add(round, waiter->node, ROUND_DRAIN, POST_DRAINED);
	else if (post->state == POST_OVER_BUDGET && may_drain && has_room)
		add(round, waiter->node, ROUND_ANSWER, POST_INVITED);
	if (may_drain && has_room && (is_fresh || post->state == POST_OVER_BUDGET))
		budget_tally_add(&round->tally, waiter->node);
}

struct round_plan round_plan(const struct fleet *fleet, const struct post *posts, int64_t now)
{
	struct round round = {fleet, posts, now, budget_tally_open(fleet), {0}};
	struct waiter *waiters = memory_new(fleet->nodes.count + 1, sizeof(*waiters));
	size_t count = 0;

	count_drains(&round);
	for (size_t i = 0; i < fleet->nodes.count; i++)
		if (post_is_live(&posts[i]) && posts[i].severity >= SEVERITY_DRAIN && posts[i].state != POST_TOLD &&
		    posts[i].state != POST_DRAINED)
			waiters[count++] = (struct waiter){i, &posts[i]};
	qsort(waiters, count, sizeof(*waiters), by_turn);
	for (size_t i = 0; i < count; i++)
		answer(&round, &waiters[i]);
	free(waiters);
	budget_tally_close(&round.tally);
	return round.plan;
}

bool round_apply(const struct round_action *action, const struct post *planned_on, struct slurm_node *node,
		 struct post *post, int64_t now)
{
	if (!post_is_live(post) || post->state != planned_on->state || post->state_time != planned_on->state_time ||
	    post->severity != planned_on->severity)
		return false;
	if (action->step == ROUND_DRAIN && node_drain_obstacle(node) != DRAIN_PROVISIONAL)
		return false;
	if (action->step == ROUND_LIFT && !is_recent_drain(node, post, now))
		return false;
	if (action->step != ROUND_ANSWER) {
		node->is_drained = node->has_our_reason = action->step == ROUND_DRAIN;
		node->reason_time = now;
		TEXT_COPY(node->reason, node->is_drained ? post->reason : "");
	}
	post->state = action->answer;
	post->state_time = action->answer == POST_TOLD ? 0 : now;
	if (!node_is_in_service(node))
		post->job_count = 0;
	return true;
}
