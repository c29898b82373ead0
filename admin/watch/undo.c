/* `fabric-check undo`. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "admin/cli/commands.h"
#include "admin/cli/complain.h"
#include "controller/cluster.h"
#include "controller/release.h"

enum { JOBS_MS = 3600 * 1000 };

struct undo {
	bool is_dry_run;
	enum undo_scope scope;
	struct hosts *nodes; /* those named, or NULL */
	uint32_t *jobs;
	size_t job_count;
	size_t touched;
	enum verdict verdict;
};

static void leave(struct undo *undo, enum verdict verdict)
{
	undo->verdict = MAX(undo->verdict, verdict);
}

static void list_the_untouched(struct undo *undo, const struct cluster_view *view)
{
	char name[LONGEST_NODE_NAME];

	while (undo->nodes && hosts_shift(undo->nodes, name, sizeof(name))) {
		const struct view_node *node = view_find_node(view, name);

		if (node && node_is_drained_by_us(&node->slurm))
			continue;
		printf("%s: left out, as it has no drain of ours\n", name);
		leave(undo, VERDICT_WARN);
	}
}

static void undo_nodes(struct undo *undo, const struct cluster_view *view)
{
	const struct view_node **chosen = memory_new(view->node_count + 1, sizeof(const struct view_node *));
	bool *is_done = memory_new(view->node_count + 1, sizeof(*is_done));
	size_t count = 0;

	for (const struct view_node *node = view->nodes; node < view->nodes + view->node_count; node++) {
		struct undo_plan plan = undo_plan(node, undo->scope);

		if (undo->nodes && hosts_find(undo->nodes, node->slurm.name) < 0)
			continue;
		if (plan.resumes || plan.clears_post)
			chosen[count++] = node;
		if (plan.obstacle) {
			printf("%s: left out, as %s: %s\n", node->slurm.name, plan.obstacle, node->slurm.reason);
			leave(undo, VERDICT_WARN);
		}
	}
	list_the_untouched(undo, view);
	fflush(stdout);
	if (count && !undo->is_dry_run)
		nodes_undo(chosen, count, undo->scope, is_done);
	for (size_t i = 0; i < count; i++) {
		const struct slurm_node *node = &chosen[i]->slurm;

		if (!undo->is_dry_run && !is_done[i]) {
			printf("%s: left out, as it has changed meanwhile, or Slurm refused\n", node->name);
			leave(undo, VERDICT_UNKNOWN);
		} else if (undo_plan(chosen[i], undo->scope).resumes) {
			printf("%s: %s: %s\n", node->name, undo->is_dry_run ? "would be resumed" : "resumed",
			       node->reason);
		} else {
			printf("%s: its post %s cleared\n", node->name, undo->is_dry_run ? "would be" : "is");
		}
	}
	undo->touched += count;
	free(is_done);
	free(chosen);
}

static void print_job(struct undo *undo, const struct released_job *job)
{
	char what[64] = "";

	if (job->lifts_hold)
		TEXT_JOIN(what, " and ", "hold");
	if (job->start_time)
		TEXT_JOIN(what, " and ", "delay");
	if (job->lifts_exclusions)
		TEXT_JOIN(what, " and ", "exclusions");
	printf("job %u: %s our %s\n", job->id,
	       undo->is_dry_run ? "would lift"
	       : job->is_done	? "lifted"
				: "Slurm refused to lift",
	       what);
	if (!job->is_done)
		leave(undo, VERDICT_UNKNOWN);
}

static void undo_jobs(struct undo *undo)
{
	struct released_jobs released;
	struct error error;

	fflush(stdout);
	if (!jobs_release(&(struct release_request){NULL, undo->jobs, undo->job_count, undo->is_dry_run, JOBS_MS},
			  &released, &error)) {
		leave(undo, (enum verdict)complain("%s", error.text));
	} else if (released.has_more) {
		puts("Some jobs are still leaving their nodes; run this again in a moment.");
		leave(undo, VERDICT_WARN);
	}
	for (size_t i = 0; i < released.count; i++)
		print_job(undo, &released.items[i]);
	undo->touched += released.count;
	free(released.items);
}

static bool read_names(const struct options *options, struct undo *undo, struct error *error)
{
	const char *jobs = options->value[OPTION_JOB], *nodes = options->value[OPTION_NODES];
	char item[64];
	int64_t id;

	if (options->value[OPTION_ALL] && (jobs || nodes))
		return error_set(error, "--all does not go with --nodes or --job");
	while (jobs && text_next_item(&jobs, ',', item, sizeof(item))) {
		if (!text_to_number(item, 10, UINT32_MAX, &id) || id == 0)
			return error_set(error, "--job takes numbers such as status shows, not '%s'", item);
		undo->jobs = memory_grow(undo->jobs, undo->job_count, sizeof(*undo->jobs));
		undo->jobs[undo->job_count++] = (uint32_t)id;
	}
	if (jobs && !undo->jobs)
		return error_set(error, "--job names no job");
	undo->scope = nodes ? UNDO_NAMED : options->value[OPTION_ALL] ? UNDO_ALL : UNDO_MENDED;
	return !nodes || (undo->nodes = hosts_parse(nodes, error));
}

int command_undo(const struct options *options)
{
	struct undo undo = {.is_dry_run = options->value[OPTION_DRY_RUN] != NULL};
	bool names_jobs = options->value[OPTION_JOB], names_nodes = options->value[OPTION_NODES];
	struct cluster_view view = {0};
	struct error error;

	if (!read_names(options, &undo, &error) ||
	    ((names_nodes || !names_jobs) && !cluster_view_ask(NULL, false, &view, &error))) {
		leave(&undo, (enum verdict)complain("%s", error.text));
	} else {
		/* Nodes first, so that the jobs find them. */
		undo_nodes(&undo, &view);
		if (names_jobs || !names_nodes)
			undo_jobs(&undo);
	}
	if (!undo.touched && undo.verdict == VERDICT_PASS)
		puts("Nothing to undo.");
	view_free(&view);
	hosts_free(undo.nodes);
	free(undo.jobs);
	return (int)undo.verdict;
}
