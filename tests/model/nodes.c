/* What the hooks do on a node. */
#include <stdlib.h>

#include "policy/drain_plan.h"
#include "policy/recovery.h"
#include "tests/model/model.h"

static const struct finding findings[] = {
	[LINK_DOWN] = {CODE_PORT_DOWN, SEVERITY_FAIL, .message = "mlx5_0:1 is Down/Polling, want Active"},
	[NO_SUBNET_MANAGER] = {CODE_PORT_INIT, SEVERITY_FAIL, .message = "mlx5_0:1 is Init/LinkUp, want Active"},
	[BAD_POLICY] = {CODE_PORT_RATE, SEVERITY_DRAIN, .message = "mlx5_0:1 is slow; " POLICY_CHANGED},
};

static bool budget_is_still_spent(const struct model *model, const struct model_node *node)
{
	for (size_t i = 0; node->has_spent_budget && i < node->spent.holder_count; i++) {
		const struct budget_holder *holder = &node->spent.holders[i];

		if (budget_holder_has_changed(holder,
					      &model->fleet.nodes.items[strtoul(holder->name + 1, NULL, 10)]))
			return false;
	}
	return node->has_spent_budget;
}

static void drain_alone(struct model *model, size_t index, const struct post_news *news)
{
	struct slurm_node *slurm = &model->fleet.nodes.items[index];
	struct model_node *node = &model->nodes[index];

	if (budget_is_still_spent(model, node) &&
	    spent_budget_covers(&node->spent, model->fleet.policy, slurm->name, news->severity))
		return;

	enum drain_state state = drain_plan(
		&model->fleet, &(struct drain){slurm->name, news->severity, .finding = news->faults}, &node->spent);

	node->has_spent_budget = state == DRAIN_OVER_BUDGET;
	if (state != DRAIN_PROVISIONAL)
		return;
	slurm->reason_time = model->now;
	TEXT_COPY(slurm->reason, news->reason);
	model->counts.own_drains++;
}

static void act(struct model *model, size_t index, const struct post_news *news, struct model_job *job,
		bool is_health_check)
{
	const struct slurm_node *slurm = &model->fleet.nodes.items[index];
	struct model_node *node = &model->nodes[index];
	struct post post = model->posts[index];
	bool acts_alone = post_ask(&post, news, slurm, is_health_check, model->now) == POST_ACT_ALONE;
	bool is_left_to_watch = job && !acts_alone && post_add_job(&post, job->id);

	model_write_post(model, index, &post);
	if (acts_alone)
		drain_alone(model, index, news);
	if (!job)
		return;
	node->marks = memory_grow(node->marks, node->mark_count, sizeof(*node->marks));
	node->marks[node->mark_count++] = job->id;
	if (!is_left_to_watch && !slurm->is_drained)
		job_set_exclusion(model, job, index, true);
}

/* All leaves have one name, and the last nodes know none. */
static struct finding finding_of(size_t index, enum truth truth)
{
	struct finding finding = findings[truth];

	TEXT_COPY(finding.port, "mlx5_0:1");
	if (index < FIRST_WITHOUT_LEAF) {
		TEXT_COPY(finding.cable.switch_name, "Quantum Mellanox Technologies");
		TEXT_FORMAT(finding.cable.switch_id, "%zu", index / LEAF_NODES);
	}
	return finding;
}

void node_check(struct model *model, size_t index, struct model_job *job, bool is_health_check)
{
	struct model_node *node = &model->nodes[index];
	const struct slurm_node *slurm = &model->fleet.nodes.items[index];
	struct post_news news = {.findings = &(struct findings){0}};
	struct finding finding;

	node->knows_fault = findings[node->truth].severity == SEVERITY_FAIL;
	if (model->is_stalled)
		return;
	if (node->truth != SOUND) {
		finding = finding_of(index, node->truth);
		news.severity = finding.severity;
		news.faults = &finding;
		news.fault_count = 1;
		reason_format(&finding, job ? job->id : 0, false, news.reason, sizeof(news.reason));
		if (node_drain_obstacle(slurm) == DRAIN_PROVISIONAL)
			act(model, index, &news, job, is_health_check);
	}

	struct post next = post_after_check(&model->posts[index], &news, slurm->boot_time, model->now);

	model_write_post(model, index, &next);
}

static void resume_if_due(struct model *model, size_t index)
{
	struct slurm_node *slurm = &model->fleet.nodes.items[index];
	struct model_node *node = &model->nodes[index];

	node->passes = node->truth == SOUND ? node->passes + 1 : 0;
	if (node->passes <= 1)
		node->passing_since = model->now;

	struct recovery_facts facts = {reason_code(slurm->reason), node->passes,
				       (model->now - node->passing_since) * 1000, .is_disproved = false};

	if (recovery_decide(&model->fleet.policy->drain.resume, &facts) != RECOVERY_NOW)
		return;
	slurm->is_drained = slurm->has_our_reason = false;
	slurm->reason[0] = '\0';
	node->passes = 0;
}

static void lift_exclusions(struct model *model, size_t index)
{
	struct model_node *node = &model->nodes[index];

	for (size_t i = 0; i < node->mark_count; i++)
		if (model->jobs[node->marks[i]] && model->jobs[node->marks[i]]->seen.is_pending)
			job_set_exclusion(model, model->jobs[node->marks[i]], index, false);
	free(node->marks);
	node->marks = NULL;
	node->mark_count = 0;
}

void nodes_check_health(struct model *model)
{
	for (size_t i = (size_t)(model->now / TICK_S % HEALTH_TICKS); i < NODE_COUNT && !model->is_stalled;
	     i += HEALTH_TICKS) {
		struct slurm_node *slurm = &model->fleet.nodes.items[i];
		struct model_node *node = &model->nodes[i];
		bool was_drained = slurm->is_drained;

		slurm->is_busy = node->is_busy;
		if (health_step_for(slurm, false, node->knows_fault || model->posts[i].kind == POST_OURS) ==
		    HEALTH_CHECK)
			node_check(model, i, NULL, true);
		if (was_drained)
			resume_if_due(model, i);
		if (!node->knows_fault)
			lift_exclusions(model, i);
	}
}
