#include "policy/drain_plan.h"

size_t drain_list(const struct action_request *request, uint32_t job_id, bool hides_job, struct drain *drains)
{
	size_t count = 0;

	for (enum severity severity = SEVERITY_FAIL; severity >= SEVERITY_DRAIN; severity--) {
		for (size_t i = 0; i < request->bad_node_count; i++) {
			const struct bad_node *bad = &request->bad_nodes[i];

			if (!bad->drain_for || bad->drain_for->severity != severity)
				continue;
			drains[count] =
				(struct drain){.node = bad->node, .severity = severity, .finding = bad->drain_for};
			reason_format(bad->drain_for, job_id, hides_job, drains[count++].reason, REASON_BYTES);
		}
	}
	return count;
}

static struct slurm_node *find_node(const struct slurm_nodes *nodes, const char *name)
{
	for (size_t i = 0; i < nodes->count; i++)
		if (text_equal(nodes->items[i].name, name))
			return &nodes->items[i];
	return NULL;
}

enum drain_state node_drain_obstacle(const struct slurm_node *node)
{
	if (!node_is_in_service(node))
		return DRAIN_ALREADY_OUT;
	if (node->reason[0] && (!node->has_our_reason || node->has_admins_text))
		return DRAIN_FOREIGN_REASON;
	if (node->is_powering_up)
		return DRAIN_POWERING_UP;
	return node->is_in_maintenance ? DRAIN_IN_MAINTENANCE : DRAIN_PROVISIONAL;
}

enum drain_state drain_obstacle(const struct slurm_nodes *nodes, const char *name)
{
	const struct slurm_node *node = find_node(nodes, name);

	return node ? node_drain_obstacle(node) : DRAIN_UNREACHABLE;
}

enum drain_state drain_plan(struct fleet *fleet, const struct drain *drain, struct spent_budget *spent)
{
	struct slurm_node *node = find_node(&fleet->nodes, drain->node);
	enum drain_state obstacle = drain_obstacle(&fleet->nodes, drain->node);

	if (obstacle != DRAIN_PROVISIONAL)
		return obstacle;
	if (!budget_has_room(fleet, node, drain->severity, spent))
		return DRAIN_OVER_BUDGET;
	node->is_drained = node->has_our_reason = true;
	node->reason_time = INT64_MAX;
	return DRAIN_PROVISIONAL;
}

enum drain_state drain_rank(const struct fleet *fleet, const struct drain *drain, struct spent_budget *spent)
{
	const struct slurm_node *node = find_node(&fleet->nodes, drain->node);
	enum drain_state obstacle = drain_obstacle(&fleet->nodes, drain->node);

	if (!node || !node_is_drained_by_us(node))
		return obstacle == DRAIN_PROVISIONAL ? DRAIN_UNREACHABLE : obstacle;
	return budget_has_room(fleet, node, drain->severity, spent) ? DRAIN_DONE : DRAIN_OVER_BUDGET;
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
		[DRAIN_IN_MAINTENANCE] = "not drained, as it is in a maintenance reservation",
		[DRAIN_POWERING_UP] = "not drained, as Slurm is still powering it up",
		[DRAIN_LEFT_TO_ANOTHER] = "left to another check, which may drain it",
		[DRAIN_LEFT_TO_WATCH] = "left to fabric-check watch, which may drain it",
		[DRAIN_OVER_BUDGET] = "not drained, as the drain budget is spent",
		[DRAIN_UNREACHABLE] = "not known to be drained, as the controller did not confirm it",
	};

	return texts[state];
}
