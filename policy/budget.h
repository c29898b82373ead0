/*
 * How many nodes we may drain: the cluster's budget, and that of the node's group. Both must hold.
 *
 * A percentage is of the nodes that are powered up. A drained node that Slurm has powered down gets no health
 * check, and would hold its share for ever. So as many of those as the budget allows do not count.
 */
#pragma once

#include "policy/policy.h"
#include "policy/slurm_node.h"

/* How many nodes may be drained by us, this one included, for a finding of this severity. */
size_t budget_limit(const struct portion *budget, enum severity severity, size_t powered_nodes);

struct budget_use {
	size_t powered_nodes, limit, spent;
};

/* Of the cluster's budget. */
struct budget_use budget_use(const struct policy *policy, enum severity severity,
			     const struct slurm_nodes *cluster);

/* All nodes, each with its group where any group has a budget. */
struct fleet {
	const struct policy *policy;
	struct slurm_nodes nodes;
	const struct group **groups;
};

/* Takes over `nodes`. Without a policy it has no budgets to ask about. */
struct fleet fleet_open(const struct policy *policy, struct slurm_nodes nodes);
void fleet_close(struct fleet *fleet);

enum { MOST_HOLDERS = 64 };

/*
 * A budget that has no room, as a node remembers it. Room can come only once one of the first drains within it has
 * gone, so a look at those nodes replaces a load of all.
 */
struct spent_budget {
	enum severity severity; /* it has no room for this, or a lesser one */
	int group;		/* its index, or NOT_KNOWN for the cluster's */
	size_t cluster_nodes, holder_count;
	struct budget_holder {
		char name[LONGEST_NODE_NAME];
		bool is_powered_down;
	} holders[MOST_HOLDERS];
};

/*
 * Whether both budgets have room for `node`. If we have drained it already, only drains that rank before its own
 * count: by time, then by name. Fills `spent` if not.
 */
bool budget_has_room(const struct fleet *fleet, const struct slurm_node *node, enum severity severity,
		     struct spent_budget *spent);

bool spent_budget_covers(const struct spent_budget *spent, const struct policy *policy, const char *node,
			 enum severity severity);

/*
 * How long a node that has found the budget spent this often waits before it loads all nodes again. Each place that
 * comes free is seen by many nodes, and a load costs by the cluster's size. `dice` is any number.
 */
int64_t spent_budget_pause_ms(const struct spent_budget *spent, unsigned refusals, uint64_t dice);

bool budget_holder_has_changed(const struct budget_holder *holder, const struct slurm_node *now);

/* `group` may be NULL. */
bool group_has_budget(const struct group *group);

/* For qsort, of pointers to nodes: the order in which drains count. */
int budget_by_rank(const void *left, const void *right);

/* All budgets at once, for one writer that decides on many nodes. It starts with no drain counted. */
struct budget_tally {
	const struct fleet *fleet;
	struct budget_count {
		size_t powered_nodes, drained, powered_down; /* the last of the drained */
	} * counts;
};

struct budget_tally budget_tally_open(const struct fleet *fleet);
void budget_tally_close(struct budget_tally *tally);

/* `node` is an index into the fleet. */
void budget_tally_add(struct budget_tally *tally, size_t node);
bool budget_tally_has_room(const struct budget_tally *tally, size_t node, enum severity severity);

/* `group` is NULL for the cluster's. */
struct budget_use budget_tally_use(const struct budget_tally *tally, const struct group *group,
				   enum severity severity);
