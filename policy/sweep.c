#include "policy/sweep.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "policy/job.h"

/* Each round may take the whole of checks.deadline.full, but a healthy one takes a small part of it. */
enum { DEADLINES_IN_JOB = 10, START_AND_DRAIN_MS = 60000 };

/* Slurm suspends nodes in batches. One that is overdue for longer is exempt. */
enum { SUSPEND_MARGIN_S = 60 };

static const struct {
	const char *name, *text;
} outcomes[SWEEP_OUTCOME_COUNT] = {
	[SWEEP_OUT_OF_SERVICE] = {"out-of-service", "drained, down or failing"},
	[SWEEP_POWERED_DOWN] = {"powered-down", "powered down"},
	[SWEEP_POWER_CHANGES] = {"power-change", "powering up, or about to power down or reboot"},
	[SWEEP_NOT_RESPONDING] = {"not-responding", "not responding"},
	[SWEEP_BUSY] = {"busy", "running a job"},
	[SWEEP_RESERVED] = {"reserved", "in a reservation"},
	[SWEEP_PLANNED] = {"planned", "planned for another job"},
	[SWEEP_NO_PORTS] = {"no-ports", "without job ports in the policy"},
	[SWEEP_MODE_OFF] = {"mode-off", "under mode: off"},
	[SWEEP_NO_PARTITION] = {"no-partition", "in no partition that takes the job"},
	[SWEEP_ALONE] = {"alone", "without enough idle partners in the same partition"},
	[SWEEP_NOT_STARTED] = {"not-started", "idle, but Slurm did not start the job there in time"},
	[SWEEP_NO_RESULT] = {"no-result", "no result from the job"},
};

const char *sweep_outcome_name(enum sweep_outcome outcome)
{
	return outcomes[outcome].name;
}

const char *sweep_outcome_text(enum sweep_outcome outcome)
{
	return outcomes[outcome].text;
}

void sweep_view_free(struct sweep_view *view)
{
	free(view->nodes);
	free(view->partitions);
	free(view->membership);
	*view = (struct sweep_view){0};
}

static int compare_with_view(const void *name, const void *node)
{
	return strcmp(name, ((const struct sweep_node *)node)->slurm.name);
}

const struct sweep_node *sweep_view_find(const struct sweep_view *view, const char *name)
{
	return view->node_count
		       ? bsearch(name, view->nodes, view->node_count, sizeof(*view->nodes), compare_with_view)
		       : NULL;
}

static int compare_with_swept(const void *name, const void *node)
{
	return strcmp(name, ((const struct swept_node *)node)->name);
}

static struct swept_node *find(const struct sweep *sweep, const char *name)
{
	return bsearch(name, sweep->nodes, sweep->node_count, sizeof(*sweep->nodes), compare_with_swept);
}

static bool holds(const struct sweep_view *view, const struct sweep_partition *partition, size_t node)
{
	return view->membership[(size_t)(partition - view->partitions) * view->node_count + node];
}

static bool want_partition(struct sweep *sweep, const struct sweep_view *view, const char *name,
			   struct error *error)
{
	struct suggestion suggestion = {.word = name};

	for (const struct sweep_partition *at = view->partitions; at < view->partitions + view->partition_count;
	     at++) {
		suggestion_offer(&suggestion, at->name);
		if (!text_equal(at->name, name))
			continue;
		for (size_t i = 0; i < view->node_count; i++)
			if (holds(view, at, i))
				sweep->nodes[i].outcome = SWEEP_OPEN;
		return true;
	}
	return error_set(error, "Slurm has no partition '%s'%s%s", name, suggestion.best ? "; try " : "",
			 suggestion.best ? suggestion.best : "");
}

/* A node that is named, but is in none of the partitions, is wanted all the same, so that the caller is told. */
static bool want_only(struct sweep *sweep, const char *list, struct error *error)
{
	struct hosts *hosts = hosts_parse(list, error);
	char name[LONGEST_NODE_NAME];
	bool is_sound = hosts != NULL;

	for (size_t i = 0; i < sweep->node_count; i++)
		sweep->nodes[i].outcome = SWEEP_NOT_WANTED;
	while (is_sound && hosts_shift(hosts, name, sizeof(name))) {
		struct swept_node *node = find(sweep, name);

		if (node)
			node->outcome = SWEEP_OPEN;
		else
			is_sound = error_set(error, "Slurm has no node '%s'", name);
	}
	hosts_free(hosts);
	return is_sound;
}

bool sweep_open(struct sweep *sweep, const struct sweep_request *request, const struct sweep_view *view,
		struct error *error)
{
	const char *partitions = request->partitions;
	char name[LONGEST_PARTITION_NAME];

	*sweep = (struct sweep){.request = *request, .node_count = view->node_count};
	sweep->nodes = arena_new(&sweep->arena, view->node_count + 1, sizeof(*sweep->nodes));
	for (size_t i = 0; i < view->node_count; i++)
		sweep->nodes[i] = (struct swept_node){arena_text(&sweep->arena, view->nodes[i].slurm.name),
						      partitions ? SWEEP_NOT_WANTED : SWEEP_OPEN};
	while (partitions && text_next_item(&partitions, ',', name, sizeof(name)))
		if (!want_partition(sweep, view, name, error))
			return false;
	return !request->nodes || want_only(sweep, request->nodes, error);
}

void sweep_close(struct sweep *sweep)
{
	free(sweep->refusing);
	arena_free(&sweep->arena);
}

/* Slurm would wake such a node for our job, if it went down while the job waits. */
static bool is_about_to_suspend(const struct sweep_node *node, int64_t now, int wait_s)
{
	return node->suspends_at && node->suspends_at >= now - SUSPEND_MARGIN_S &&
	       node->suspends_at <= now + wait_s + SUSPEND_MARGIN_S;
}

static enum sweep_outcome outcome_by_state(const struct sweep *sweep, const struct sweep_node *node, int64_t now)
{
	const struct slurm_node *slurm = &node->slurm;

	if (!node_is_in_service(slurm))
		return SWEEP_OUT_OF_SERVICE;
	if (slurm->is_powered_down)
		return SWEEP_POWERED_DOWN;
	if (slurm->is_busy)
		return SWEEP_BUSY;
	if (slurm->is_powering_up || slurm->is_to_power_down || slurm->is_rebooting)
		return SWEEP_POWER_CHANGES;
	if (slurm->is_unanswering || !slurm->boot_time)
		return SWEEP_NOT_RESPONDING;
	if (slurm->is_reserved || slurm->is_in_maintenance)
		return SWEEP_RESERVED;
	if (slurm->is_planned && !sweep->follows_refusal)
		return SWEEP_PLANNED;
	return is_about_to_suspend(node, now, sweep->request.wait_s) ? SWEEP_POWER_CHANGES : SWEEP_OPEN;
}

static enum sweep_outcome outcome_by_policy(const struct policy *policy, const char *node)
{
	const struct group *group = policy_group_of(policy, node);

	if (!group || !group_has_job_ports(group))
		return SWEEP_NO_PORTS;
	return group->settings.mode == MODE_OFF ? SWEEP_MODE_OFF : SWEEP_OPEN;
}

/* Returns a flag for each node of the view that is still open, for the caller to free. */
static bool *leave_out_unfit(struct sweep *sweep, const struct sweep_view *view)
{
	bool *is_open = memory_new(view->node_count + 1, sizeof(*is_open));

	for (struct swept_node *at = sweep->nodes; at < sweep->nodes + sweep->node_count; at++) {
		if (at->outcome != SWEEP_OPEN)
			continue;

		const struct sweep_node *node = sweep_view_find(view, at->name);

		if (sweep->request.policy)
			at->outcome = outcome_by_policy(sweep->request.policy, at->name);
		if (at->outcome == SWEEP_OPEN)
			at->outcome = node ? outcome_by_state(sweep, node, view->time) : SWEEP_OUT_OF_SERVICE;
		if (node)
			is_open[node - view->nodes] = at->outcome == SWEEP_OPEN;
	}
	return is_open;
}

static bool may_use(const struct sweep *sweep, const struct sweep_partition *partition)
{
	const char *named = sweep->request.partitions;

	for (size_t i = 0; i < sweep->refusing_count; i++)
		if (text_equal(sweep->refusing[i], partition->name))
			return false;
	return partition->takes_job && partition->most_nodes >= 2 &&
	       (named ? text_list_holds(named, ',', partition->name) : !partition->is_hidden);
}

static size_t open_nodes_in(const struct sweep_view *view, const struct sweep_partition *partition,
			    const bool *is_open)
{
	size_t count = 0;

	for (size_t i = 0; i < view->node_count; i++)
		count += is_open[i] && holds(view, partition, i);
	return count;
}

/* The lowest tier, whose jobs preempt none by their partition; and there the most nodes. */
static const struct sweep_partition *choose_partition(const struct sweep *sweep, const struct sweep_view *view,
						      const bool *is_open)
{
	const struct sweep_partition *best = NULL;
	size_t best_count = 0;

	for (const struct sweep_partition *at = view->partitions; at < view->partitions + view->partition_count;
	     at++) {
		size_t count = may_use(sweep, at) ? open_nodes_in(view, at, is_open) : 0;

		if (count < MAX(at->least_nodes, 2))
			continue;
		if (!best || at->priority_tier < best->priority_tier ||
		    (at->priority_tier == best->priority_tier && count > best_count)) {
			best = at;
			best_count = count;
		}
	}
	return best;
}

static void leave_out_rest(struct sweep *sweep, const struct sweep_view *view, const bool *is_open)
{
	for (size_t i = 0; i < view->node_count; i++) {
		bool has_partition = false;

		for (size_t j = 0; is_open[i] && j < view->partition_count; j++)
			has_partition |=
				holds(view, &view->partitions[j], i) && may_use(sweep, &view->partitions[j]);
		if (is_open[i])
			find(sweep, view->nodes[i].slurm.name)->outcome =
				has_partition ? SWEEP_ALONE : SWEEP_NO_PARTITION;
	}
}

/* Without the policy, nobody but root is known to be spared the prolog. */
static void fit_to_policy(const struct sweep_request *request, struct sweep_job *job)
{
	struct job as_prolog_sees_it = {.asked_level = LEVEL_OFF, .is_roots_sweep = request->is_roots};
	int64_t longest_ms = 0;
	const char *remark;

	for (size_t i = 0; i < job->asked_count; i++) {
		const struct group *group =
			request->policy ? policy_group_of(request->policy, job->asked[i]) : NULL;
		const struct settings *settings = group ? &group->settings : &default_settings;
		const struct deadlines *deadline = &settings->checks.deadline;

		job->gets_prolog |= level_choose(&as_prolog_sees_it, settings, &remark) != LEVEL_OFF;
		longest_ms = MAX(longest_ms,
				 deadline->quick_ms + deadline->ucx_ms + DEADLINES_IN_JOB * deadline->full_ms);
	}
	job->minutes = MIN(job->minutes, howmany(longest_ms + START_AND_DRAIN_MS, 60000));
}

static void fill_job(struct sweep *sweep, const struct sweep_view *view, const struct sweep_partition *partition,
		     const bool *is_open, struct sweep_job *job)
{
	size_t open_count = open_nodes_in(view, partition, is_open);
	size_t job_count = MAX(howmany(open_count, partition->most_nodes), 1);

	/* Content with one node: Slurm preempts, or waits, only for the least that a job asks for. */
	*job = (struct sweep_job){.partition = arena_text(&sweep->arena, partition->name),
				  .least_nodes = MAX(partition->least_nodes, 1),
				  .minutes = partition->most_minutes};
	job->asked = memory_new(open_count + 1, sizeof(*job->asked));
	job->excluded = memory_new(view->node_count + 1, sizeof(*job->excluded));
	for (size_t i = 0; i < view->node_count; i++) {
		const char *name = view->nodes[i].slurm.name;

		if (holds(view, partition, i) && is_open[i])
			job->asked[job->asked_count++] = find(sweep, name)->name;
		else if (holds(view, partition, i))
			job->excluded[job->excluded_count++] = name;
	}
	/* Equal parts, so that the last job is not left with one node. */
	job->most_nodes = MAX(howmany(open_count, job_count), job->least_nodes);
	fit_to_policy(&sweep->request, job);
}

bool sweep_plan_job(struct sweep *sweep, const struct sweep_view *view, struct sweep_job *job)
{
	bool *is_open = leave_out_unfit(sweep, view);
	const struct sweep_partition *partition = choose_partition(sweep, view, is_open);

	if (partition)
		fill_job(sweep, view, partition, is_open, job);
	else
		leave_out_rest(sweep, view, is_open);
	free(is_open);
	return partition != NULL;
}

void sweep_job_free(struct sweep_job *job)
{
	free(job->asked);
	free(job->excluded);
}

/* Returns how many were still open. */
static size_t settle(struct sweep *sweep, const char *list, enum sweep_outcome outcome)
{
	struct error ignored;
	struct hosts *hosts = list ? hosts_parse(list, &ignored) : NULL;
	char name[LONGEST_NODE_NAME];
	size_t count = 0;

	while (hosts && hosts_shift(hosts, name, sizeof(name))) {
		struct swept_node *node = find(sweep, name);

		if (node && node->outcome == SWEEP_OPEN) {
			node->outcome = outcome;
			count++;
		}
	}
	hosts_free(hosts);
	return count;
}

static void settle_asked(struct sweep *sweep, const struct sweep_job *job, enum sweep_outcome outcome)
{
	for (size_t i = 0; i < job->asked_count; i++) {
		struct swept_node *node = find(sweep, job->asked[i]);

		if (node->outcome == SWEEP_OPEN)
			node->outcome = outcome;
	}
}

void sweep_note_job(struct sweep *sweep, const struct sweep_job *job, const struct sweep_job_end *end)
{
	sweep->follows_refusal = end->was_refused;
	if (end->was_refused) {
		sweep->refusing = memory_grow(sweep->refusing, sweep->refusing_count, sizeof(*sweep->refusing));
		sweep->refusing[sweep->refusing_count++] = job->partition;
	} else if (!end->allocated) {
		settle_asked(sweep, job, SWEEP_NOT_STARTED);
	} else if (end->has_result) {
		size_t count = settle(sweep, end->checked, SWEEP_CHECKED);

		count += settle(sweep, end->without_ports, SWEEP_NO_PORTS);
		count += settle(sweep, end->allocated, end->checked ? SWEEP_NO_RESULT : SWEEP_ALONE);
		/* Once may be chance. Where Slurm gives one node at a time, more jobs would test no more. */
		if (count == 0 || (count == 1 && sweep->had_lone_job))
			settle_asked(sweep, job, SWEEP_NOT_STARTED);
		sweep->had_lone_job = count == 1;
	} else if (!end->lost_a_node) {
		settle_asked(sweep, job, SWEEP_NO_RESULT);
	}
}

void sweep_give_up(struct sweep *sweep)
{
	for (size_t i = 0; i < sweep->node_count; i++)
		if (sweep->nodes[i].outcome == SWEEP_OPEN)
			sweep->nodes[i].outcome = SWEEP_NO_RESULT;
}

char *sweep_nodes_with(const struct sweep *sweep, enum sweep_outcome outcome)
{
	const char **names = memory_new(sweep->node_count + 1, sizeof(*names));
	size_t count = 0;

	for (size_t i = 0; i < sweep->node_count; i++)
		if (sweep->nodes[i].outcome == outcome)
			names[count++] = sweep->nodes[i].name;

	char *list = hosts_fold_sorted(names, count);

	free(names);
	return list;
}

size_t sweep_count(const struct sweep *sweep, enum sweep_outcome outcome)
{
	size_t count = 0;

	for (size_t i = 0; i < sweep->node_count; i++)
		count += sweep->nodes[i].outcome == outcome;
	return count;
}

enum verdict sweep_coverage(const struct sweep *sweep)
{
	return sweep_count(sweep, SWEEP_CHECKED) && !sweep_count(sweep, SWEEP_NO_RESULT) ? VERDICT_PASS
											 : VERDICT_UNKNOWN;
}

enum verdict sweep_worse_verdict(enum verdict a, enum verdict b)
{
	return a == VERDICT_FAIL || b == VERDICT_FAIL ? VERDICT_FAIL : MAX(a, b);
}
