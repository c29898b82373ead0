#include "controller/round.h"

#include <errno.h>
#include <slurm/slurm_errno.h>
#include <stdlib.h>
#include <time.h>

#include "controller/exclude.h"
#include "controller/job_record.h"
#include "controller/nodes.h"
#include "controller/post.h"
#include "controller/stand_ins.h"
#include "policy/round.h"
#include "util/clock.h"
#include "util/log.h"

/* Each takes the controller's write locks, and wakes its scheduler. */
enum { MOST_UPDATES = 2000 };

struct round {
	struct cluster *cluster;
	int64_t end_ms;
	size_t updates;
	bool has_failed;
	partition_info_msg_t *partitions; /* once they are needed */
	uint32_t *settled_jobs;		  /* ascending */
	size_t settled_count;
};

static bool may_go_on(const struct round *round)
{
	return !round->has_failed && round->updates < MOST_UPDATES && clock_now_ms() < round->end_ms;
}

static int by_number(const void *left, const void *right)
{
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;

	return (a > b) - (a < b);
}

static bool drop_settled_jobs(const struct round *round, const struct slurm_node *node, const struct post *seen,
			      struct post *post)
{
	size_t before = post->job_count;

	for (size_t i = 0; i < seen->job_count; i++)
		if (!node_is_in_service(node) ||
		    (round->settled_count && bsearch(&seen->jobs[i], round->settled_jobs, round->settled_count,
						     sizeof(uint32_t), by_number)))
			post_remove_job(post, seen->jobs[i]);
	return post->job_count < before;
}

/* `action` may be NULL. */
static void update_node(struct round *round, size_t index, const struct round_action *action)
{
	struct slurm_node *node = &round->cluster->fleet.nodes.items[index];
	struct post *post = &round->cluster->posts[index];
	struct posted_node old, new;

	round->updates++;
	if (!posted_node_load(node->name, &old)) {
		round->has_failed = true;
		return;
	}
	new = old;

	bool applies = action && round_apply(action, post, &new.slurm, &new.post, time(NULL));

	drop_settled_jobs(round, &new.slurm, post, &new.post);
	/* An update that timed out may yet be carried out, so no further drain is sure to fit. */
	round->has_failed = !posted_node_write(&old, &new);
	if (round->has_failed)
		return;
	if (applies && action->step == ROUND_DRAIN)
		log_error("%s: drained: %s", node->name, new.slurm.reason);
	if (applies && action->step == ROUND_LIFT)
		log_error("%s: resumed, as its drain is past the budget", node->name);
	/* Room that was to come from a lifted drain has not come. */
	round->has_failed = action && action->step == ROUND_LIFT && !applies;
	*node = new.slurm;
	*post = new.post;
}

/* A job, and a node that it has met. It sorts by its first member. */
struct met {
	uint32_t job;
	const char *node;
};

/* Returns whether the job needs no further look. Only once it has left its nodes does its record give its size. */
static bool keep_away(struct round *round, const struct met *met, size_t count)
{
	const char **nodes = memory_new(count, sizeof(*nodes));
	struct job_record record;
	size_t wanted = 0;

	if (!job_record_load(&record, met->job, NULL)) {
		round->has_failed = errno != ESLURM_INVALID_JOB_ID;
		free(nodes);
		return !round->has_failed;
	}
	for (size_t i = 0; record.job.is_pending && !record.job.is_completing && i < count; i++)
		if (!host_list_holds(record.info->exc_nodes, met[i].node) &&
		    !host_list_holds(record.info->req_nodes, met[i].node))
			nodes[wanted++] = met[i].node;
	if (wanted && !round->partitions)
		round->has_failed = !(round->partitions = partitions_load());
	if (wanted && round->partitions &&
	    job_has_stand_ins_in(round->cluster, round->partitions, record.info, nodes[0]))
		exclusion_add(&record, nodes, wanted);
	round->updates += wanted > 0;
	job_record_free(&record);
	free(nodes);
	return !round->has_failed && !record.job.is_completing;
}

static void keep_jobs_away(struct round *round)
{
	const struct cluster *cluster = round->cluster;
	struct met *met = NULL;
	size_t count = 0;

	for (size_t i = 0; i < cluster->fleet.nodes.count; i++) {
		const struct slurm_node *node = &cluster->fleet.nodes.items[i];
		const struct post *post = &cluster->posts[i];

		for (size_t j = 0; post_is_live(post) && node_is_in_service(node) && j < post->job_count; j++) {
			met = memory_grow(met, count, sizeof(*met));
			met[count++] = (struct met){post->jobs[j], node->name};
		}
	}
	if (!met)
		return;
	qsort(met, count, sizeof(*met), by_number);
	round->settled_jobs = memory_new(count, sizeof(*round->settled_jobs));
	for (size_t first = 0, end; first < count && may_go_on(round); first = end) {
		for (end = first; end < count && met[end].job == met[first].job;)
			end++;
		if (keep_away(round, &met[first], end - first))
			round->settled_jobs[round->settled_count++] = met[first].job;
	}
	free(met);
}

static void update_nodes(struct round *round, const struct round_plan *plan, bool answers)
{
	for (size_t i = 0; i < plan->count && may_go_on(round); i++)
		if ((plan->items[i].step == ROUND_ANSWER) == answers)
			update_node(round, plan->items[i].node, &plan->items[i]);
}

void round_carry_out(struct cluster *cluster, int64_t end_ms)
{
	struct round round = {.cluster = cluster, .end_ms = end_ms};
	struct round_plan plan = round_plan(&cluster->fleet, cluster->posts, time(NULL));

	update_nodes(&round, &plan, false);
	keep_jobs_away(&round);
	update_nodes(&round, &plan, true);
	for (size_t i = 0; i < cluster->fleet.nodes.count && may_go_on(&round); i++) {
		const struct post *post = &cluster->posts[i];
		struct post trial;

		if (!post_is_live(post) || !post->job_count)
			continue;
		trial = *post;
		if (drop_settled_jobs(&round, &cluster->fleet.nodes.items[i], post, &trial))
			update_node(&round, i, NULL);
	}
	slurm_free_partition_info_msg(round.partitions);
	free(round.settled_jobs);
	free(plan.items);
}
