#include "policy/budget.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "policy/node_groups.h"
#include "util/hash.h"

/* With 10,000 nodes, the first pause is 10 to 20 minutes. */
enum { PAUSE_MS_A_NODE = 30, LONGEST_PAUSE_MS = 12 * 3600 * 1000 };

size_t budget_limit(const struct portion *budget, enum severity severity, size_t powered_nodes)
{
	size_t whole = budget->amount != NOT_KNOWN
			       ? (size_t)budget->amount
			       : MAX((size_t)((double)powered_nodes * budget->percent / 100 + 1e-6), 1);

	/* Nodes that are merely out of policy leave room for those that are broken. */
	return severity == SEVERITY_FAIL ? whole : (whole + 1) / 2;
}

bool group_has_budget(const struct group *group)
{
	return group && (group->drain.budget.amount != NOT_KNOWN || group->drain.budget.percent >= 0);
}

struct fleet fleet_open(const struct policy *policy, struct slurm_nodes nodes)
{
	struct fleet fleet = {policy, nodes, memory_new(nodes.count + 1, sizeof(const struct group *))};
	struct node_groups table = {0};
	bool any_has_budget = false;

	for (size_t i = 0; policy && i < policy->groups.count; i++)
		any_has_budget |= group_has_budget(&policy->groups.items[i]);
	if (!any_has_budget)
		return fleet;
	for (size_t i = 0; i < nodes.count; i++)
		node_groups_add(&table, nodes.items[i].name);
	node_groups_look_up(&table, policy);
	for (size_t i = 0; i < nodes.count; i++)
		fleet.groups[i] = node_groups_get(&table, nodes.items[i].name);
	node_groups_free(&table);
	return fleet;
}

void fleet_close(struct fleet *fleet)
{
	free(fleet->nodes.items);
	free(fleet->groups);
}

int budget_by_rank(const void *left, const void *right)
{
	const struct slurm_node *a = *(const struct slurm_node *const *)left,
				*b = *(const struct slurm_node *const *)right;

	if (a->reason_time != b->reason_time)
		return a->reason_time < b->reason_time ? -1 : 1;
	return strcmp(a->name, b->name);
}

struct holders {
	const struct slurm_node **items;
	size_t count;
};

static struct budget_use use_of(const struct portion *budget, enum severity severity, struct budget_count count)
{
	size_t limit = budget_limit(budget, severity, count.powered_nodes);

	return (struct budget_use){count.powered_nodes, limit, count.drained - MIN(count.powered_down, limit)};
}

/* `group` is NULL for the cluster's budget; `own` and `holders` may be NULL. */
static struct budget_use count_use(const struct fleet *fleet, const struct group *group, enum severity severity,
				   const struct slurm_node *own, struct holders *holders)
{
	const struct portion *budget = group ? &group->drain.budget : &fleet->policy->drain.budget;
	struct budget_count count = {0};

	for (size_t i = 0; i < fleet->nodes.count; i++) {
		const struct slurm_node *node = &fleet->nodes.items[i];

		if (group && fleet->groups[i] != group)
			continue;
		count.powered_nodes += !node->is_powered_down;
		if (!node_is_drained_by_us(node) ||
		    (own && node_is_drained_by_us(own) && budget_by_rank(&node, &own) >= 0))
			continue;
		count.drained++;
		count.powered_down += node->is_powered_down;
		if (holders)
			holders->items[holders->count++] = node;
	}
	return use_of(budget, severity, count);
}

struct budget_use budget_use(const struct policy *policy, enum severity severity, const struct slurm_nodes *cluster)
{
	return count_use(&(struct fleet){policy, *cluster, NULL}, NULL, severity, NULL, NULL);
}

/* Where they are too many, each node watches others, so that together they watch all. */
static void choose_holders(const struct holders *holders, size_t first_count, const char *chooser,
			   struct spent_budget *spent)
{
	size_t start = (size_t)hash_add(HASH_START, chooser, strlen(chooser));

	qsort(holders->items, holders->count, sizeof(const struct slurm_node *), budget_by_rank);
	spent->holder_count = MIN(first_count, MOST_HOLDERS);
	for (size_t i = 0; i < spent->holder_count; i++) {
		const struct slurm_node *node = holders->items[(start % first_count + i) % first_count];

		TEXT_COPY(spent->holders[i].name, node->name);
		spent->holders[i].is_powered_down = node->is_powered_down;
	}
}

static bool has_room_in(const struct fleet *fleet, const struct group *group, const struct slurm_node *node,
			enum severity severity, struct spent_budget *spent)
{
	struct holders holders = {memory_new(fleet->nodes.count, sizeof(const struct slurm_node *)), 0};
	struct budget_use use = count_use(fleet, group, severity, node, &holders);

	if (use.spent >= use.limit) {
		spent->severity = severity;
		spent->cluster_nodes = fleet->nodes.count;
		spent->group = group ? (int)(group - fleet->policy->groups.items) : NOT_KNOWN;
		choose_holders(&holders, holders.count - (use.spent - use.limit), node->name, spent);
	}
	free(holders.items);
	return use.spent < use.limit;
}

bool budget_has_room(const struct fleet *fleet, const struct slurm_node *node, enum severity severity,
		     struct spent_budget *spent)
{
	const struct group *group = fleet->groups[node - fleet->nodes.items];

	return has_room_in(fleet, NULL, node, severity, spent) &&
	       (!group_has_budget(group) || has_room_in(fleet, group, node, severity, spent));
}

bool spent_budget_covers(const struct spent_budget *spent, const struct policy *policy, const char *node,
			 enum severity severity)
{
	return severity <= spent->severity &&
	       (spent->group == NOT_KNOWN || policy_group_of(policy, node) == policy->groups.items + spent->group);
}

int64_t spent_budget_pause_ms(const struct spent_budget *spent, unsigned refusals, uint64_t dice)
{
	uint64_t half_ms = MIN((spent->cluster_nodes * PAUSE_MS_A_NODE) << MIN(refusals, 20), LONGEST_PAUSE_MS / 2);

	return (int64_t)(half_ms + dice % (half_ms + 1));
}

bool budget_holder_has_changed(const struct budget_holder *holder, const struct slurm_node *now)
{
	return !node_is_drained_by_us(now) || (now->is_powered_down && !holder->is_powered_down);
}

static struct budget_count *count_of(const struct budget_tally *tally, const struct group *group)
{
	return &tally->counts[group ? group - tally->fleet->policy->groups.items + 1 : 0];
}

struct budget_tally budget_tally_open(const struct fleet *fleet)
{
	struct budget_tally tally = {fleet, memory_new(fleet->policy->groups.count + 1, sizeof(*tally.counts))};

	for (size_t i = 0; i < fleet->nodes.count; i++) {
		bool is_powered = !fleet->nodes.items[i].is_powered_down;

		tally.counts->powered_nodes += is_powered;
		if (fleet->groups[i])
			count_of(&tally, fleet->groups[i])->powered_nodes += is_powered;
	}
	return tally;
}

void budget_tally_close(struct budget_tally *tally)
{
	free(tally->counts);
}

static void count_drain(struct budget_count *count, const struct slurm_node *node)
{
	count->drained++;
	count->powered_down += node->is_powered_down;
}

void budget_tally_add(struct budget_tally *tally, size_t node)
{
	count_drain(tally->counts, &tally->fleet->nodes.items[node]);
	if (tally->fleet->groups[node])
		count_drain(count_of(tally, tally->fleet->groups[node]), &tally->fleet->nodes.items[node]);
}

struct budget_use budget_tally_use(const struct budget_tally *tally, const struct group *group,
				   enum severity severity)
{
	return use_of(group ? &group->drain.budget : &tally->fleet->policy->drain.budget, severity,
		      *count_of(tally, group));
}

bool budget_tally_has_room(const struct budget_tally *tally, size_t node, enum severity severity)
{
	const struct group *group = tally->fleet->groups[node];
	struct budget_use of_all = budget_tally_use(tally, NULL, severity),
			  of_group = group_has_budget(group) ? budget_tally_use(tally, group, severity) : of_all;

	return of_all.spent < of_all.limit && of_group.spent < of_group.limit;
}
