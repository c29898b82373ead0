#include "policy/cluster_view.h"

#include <stdlib.h>
#include <string.h>

static int by_name(const void *left, const void *right, void *items)
{
	const struct slurm_node *nodes = items;

	return strcmp(nodes[*(const size_t *)left].name, nodes[*(const size_t *)right].name);
}

static void list_budgets(const struct fleet *fleet, struct cluster_view *view)
{
	const struct groups *groups = &fleet->policy->groups;
	struct budget_tally tally = budget_tally_open(fleet);

	for (size_t i = 0; i < fleet->nodes.count; i++)
		if (node_is_drained_by_us(&fleet->nodes.items[i]))
			budget_tally_add(&tally, i);
	view->budgets = memory_new(groups->count + 1, sizeof(*view->budgets));
	view->budgets[view->budget_count++].use = budget_tally_use(&tally, NULL, SEVERITY_FAIL);
	for (const struct group *group = groups->items; group < groups->items + groups->count; group++) {
		if (!group_has_budget(group))
			continue;

		struct view_budget *budget = &view->budgets[view->budget_count++];

		TEXT_COPY(budget->group, group->name);
		budget->use = budget_tally_use(&tally, group, SEVERITY_FAIL);
	}
	budget_tally_close(&tally);
}

struct cluster_view view_outline(const struct fleet *fleet, const struct post *posts, int64_t now, size_t **listed)
{
	struct cluster_view view = {.time = now, .cluster_size = fleet->nodes.count};

	*listed = memory_new(fleet->nodes.count + 1, sizeof(**listed));
	for (size_t i = 0; i < fleet->nodes.count; i++)
		if (posts[i].kind != POST_NONE || node_is_drained_by_us(&fleet->nodes.items[i]))
			(*listed)[view.node_count++] = i;
	qsort_r(*listed, view.node_count, sizeof(**listed), by_name, fleet->nodes.items);
	if (fleet->policy)
		list_budgets(fleet, &view);
	return view;
}

struct cluster_view view_of_fleet(const struct fleet *fleet, const struct post *posts, int64_t now)
{
	size_t *listed;
	struct cluster_view view = view_outline(fleet, posts, now, &listed);

	view.nodes = memory_new(view.node_count + 1, sizeof(*view.nodes));
	for (size_t i = 0; i < view.node_count; i++)
		view.nodes[i] = view_node_of(fleet, posts, listed[i]);
	free(listed);
	return view;
}

void view_free(struct cluster_view *view)
{
	for (size_t i = 0; i < view->incident_count; i++)
		free(view->incidents[i].members->nodes);
	arena_free(&view->arena);
	free(view->incidents);
	free(view->nodes);
	free(view->budgets);
	free(view->jobs);
	*view = (struct cluster_view){0};
}

static int name_to_node(const void *name, const void *node)
{
	return strcmp(name, ((const struct view_node *)node)->slurm.name);
}

const struct view_node *view_find_node(const struct cluster_view *view, const char *name)
{
	return bsearch(name, view->nodes, view->node_count, sizeof(*view->nodes), name_to_node);
}

bool view_node_fails(const struct view_node *node)
{
	if (post_is_live(&node->post))
		return true;
	if (!node_is_drained_by_us(&node->slurm))
		return false;

	enum code code = reason_code(node->slurm.reason);

	/* A node's own checks can't show that a fault between nodes is gone. */
	return node->post.kind != POST_NONE ||
	       (code != CODE_COUNT && (code_table[code].traits & CODE_BETWEEN_NODES));
}

bool view_node_is_unchecked(const struct view_node *node)
{
	return node->post.says_unchecked && node_is_in_service(&node->slurm) && !node->slurm.is_powered_down;
}

const char *view_node_reason(const struct view_node *node)
{
	return post_is_live(&node->post) ? node->post.reason : node->slurm.reason;
}

size_t view_node_ports(const struct view_node *node, struct posted_port ports[MOST_POSTED_PORTS])
{
	bool has_post = post_is_live(&node->post);
	const char *words = has_post ? node->post.ports : "";
	size_t count = 0;

	while (count < MOST_POSTED_PORTS && posted_port_next(&words, &ports[count]))
		count++;
	if (count)
		return count;
	return posted_port_of_reason(view_node_reason(node), has_post ? node->post.since : node->slurm.reason_time,
				     ports);
}

struct view_counts view_count(const struct cluster_view *view)
{
	struct view_counts counts = {0};

	for (const struct view_node *node = view->nodes; node < view->nodes + view->node_count; node++) {
		bool fails = view_node_fails(node);

		counts.drained += node_is_drained_by_us(&node->slurm);
		counts.failing += fails;
		counts.unchecked += view_node_is_unchecked(node);
		counts.failing_in_service += fails && node_is_in_service(&node->slurm);
		counts.unanswered += post_is_overdue(&node->post, &node->slurm, view->time);
	}
	for (size_t i = 0; i < view->job_count; i++) {
		counts.waiting_jobs += view->jobs[i].waits_until != 0;
		counts.held_jobs += view->jobs[i].is_held;
		counts.excluding_jobs += view->jobs[i].has_exclusions;
	}
	return counts;
}

enum verdict view_verdict(const struct cluster_view *view)
{
	struct view_counts counts = view_count(view);
	enum verdict verdict = view->job_count || counts.drained ? VERDICT_WARN : VERDICT_PASS;

	for (size_t i = 0; i < view->incident_count; i++)
		if (verdict != VERDICT_FAIL)
			verdict = severity_verdict(view->incidents[i].severity);
	return counts.unchecked && verdict != VERDICT_FAIL ? VERDICT_UNKNOWN : verdict;
}
