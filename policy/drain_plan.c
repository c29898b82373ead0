#include "policy/drain_plan.h"

#include <string.h>

size_t drain_list(const struct action_request *request, uint32_t job_id, struct drain *drains)
{
	size_t count = 0;

	for (enum severity severity = SEVERITY_FAIL; severity >= SEVERITY_DRAIN; severity--) {
		for (size_t i = 0; i < request->bad_node_count; i++) {
			const struct bad_node *bad = &request->bad_nodes[i];

			if (!bad->drain_for || bad->drain_for->severity != severity)
				continue;
			drains[count] = (struct drain){.node = bad->node, .severity = severity};
			reason_format(bad->drain_for, job_id, drains[count++].reason, REASON_BYTES);
		}
	}
	return count;
}

size_t drain_limit(const struct drain_rules *rules, enum severity severity, size_t cluster_nodes)
{
	size_t budget = (size_t)rules->budget.amount;

	if (rules->budget.amount == NOT_KNOWN) {
		budget = (size_t)((double)cluster_nodes * rules->budget.percent / 100 + 1e-6);
		if (budget == 0)
			budget = 1;
	}
	/* Nodes that are merely out of policy leave room for those that are broken. */
	return severity == SEVERITY_FAIL ? budget : (budget + 1) / 2;
}

static const struct slurm_node *find_node(const struct slurm_nodes *nodes, const char *name)
{
	for (size_t i = 0; i < nodes->count; i++)
		if (text_equal(nodes->items[i].name, name))
			return &nodes->items[i];
	return NULL;
}

/* Our drains that rank before `own`, or all of them if it is NULL. */
static size_t drains_before(const struct slurm_nodes *cluster, const struct slurm_node *own)
{
	size_t count = 0;

	for (size_t i = 0; i < cluster->count; i++) {
		const struct slurm_node *node = &cluster->items[i];

		count += node_is_drained_by_us(node) &&
			 (!own || node->reason_time < own->reason_time ||
			  (node->reason_time == own->reason_time && strcmp(node->name, own->name) < 0));
	}
	return count;
}

enum drain_state drain_obstacle(const struct slurm_nodes *nodes, const char *name)
{
	const struct slurm_node *node = find_node(nodes, name);

	if (!node)
		return DRAIN_UNREACHABLE;
	if (node->is_drained || node->is_down)
		return DRAIN_ALREADY_OUT;
	return node->reason[0] && !node->has_our_reason ? DRAIN_FOREIGN_REASON : DRAIN_PROVISIONAL;
}

void drain_plan(const struct drain_rules *rules, const struct slurm_nodes *cluster, struct drain *drains,
		size_t count)
{
	size_t spent = drains_before(cluster, NULL);

	for (struct drain *drain = drains; drain < drains + count; drain++) {
		drain->state = drain_obstacle(cluster, drain->node);
		if (drain->state == DRAIN_PROVISIONAL &&
		    spent >= drain_limit(rules, drain->severity, cluster->count))
			drain->state = DRAIN_OVER_BUDGET;
		spent += drain->state == DRAIN_PROVISIONAL;
	}
}

enum drain_state drain_rank(const struct drain_rules *rules, const struct slurm_nodes *cluster,
			    const struct drain *drain)
{
	const struct slurm_node *own = find_node(cluster, drain->node);
	enum drain_state obstacle = drain_obstacle(cluster, drain->node);

	if (!own || !node_is_drained_by_us(own))
		return obstacle == DRAIN_PROVISIONAL ? DRAIN_UNREACHABLE : obstacle;
	return drains_before(cluster, own) < drain_limit(rules, drain->severity, cluster->count)
		       ? DRAIN_DONE
		       : DRAIN_OVER_BUDGET;
}

bool drain_keeps_jobs_away(enum drain_state state)
{
	return state == DRAIN_DONE || state == DRAIN_ALREADY_OUT;
}

const char *drain_state_text(enum drain_state state)
{
	static const char *const texts[] = {
		[DRAIN_NOT_TRIED] = "not drained",
		[DRAIN_PROVISIONAL] = "drained, but the budget could not be checked",
		[DRAIN_DONE] = "drained",
		[DRAIN_ALREADY_OUT] = "already out of service",
		[DRAIN_FOREIGN_REASON] = "not drained, as it has a reason that is not ours",
		[DRAIN_OVER_BUDGET] = "not drained, as the drain budget is spent",
		[DRAIN_UNREACHABLE] = "not known to be drained, as the controller did not confirm it",
	};

	return texts[state];
}
