/* A scheduler that starts jobs in their order on the next free nodes, and the prolog's part for the job. */
#include <stdlib.h>

#include "policy/exclusion.h"
#include "tests/model/model.h"

/* After the time that it may wait, a job is still requeued for faults that are new. */
enum { LONGEST_EXTRA_WAIT_S = 1800 };

void jobs_submit(struct model *model, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		struct model_job *job = memory_new(1, sizeof(*job));

		job->id = (uint32_t)model->job_count;
		job->node_count = 1 + model_random(model, MOST_JOB_NODES);
		job->seen.is_pending = job->seen.is_batch = job->seen.may_requeue = job->seen.is_in_prolog = true;
		job->seen.submit_time = job->seen.start_time = model->now;
		model->jobs = memory_grow(model->jobs, model->job_count, sizeof(struct model_job *));
		model->jobs[model->job_count++] = job;
	}
}

static bool has_stand_in(struct model *model)
{
	size_t node = model_random(model, NODE_COUNT);

	return model->posts[node].severity < SEVERITY_FAIL &&
	       node_is_up_for_job(&model->fleet.nodes.items[node], false);
}

void job_set_exclusion(struct model *model, struct model_job *job, size_t node, bool is_excluded)
{
	const char *name = model->fleet.nodes.items[node].name;
	bool is_noted;

	if (is_excluded ? !has_stand_in(model) : !job->seen.note.excluded[0])
		return;

	struct job_note note = job->seen.note;
	char *list = exclusion_edit(job->excluded, &name, 1, is_excluded, &note, &is_noted);

	require(model, list && is_noted, "job %u has an exclusion that its note lacks", job->id);
	free(job->excluded);
	job->excluded = list;
	model_write_note(job, &note);
	model->counts.exclusions += is_excluded;
}

static bool choose_nodes(struct model *model, struct model_job *job)
{
	struct error error;
	struct hosts *excluded = job->excluded && job->excluded[0] ? hosts_parse(job->excluded, &error) : NULL;
	size_t found = 0;

	for (size_t tried = 0; tried < NODE_COUNT && found < job->node_count; tried++) {
		size_t node = model->next_node++ % NODE_COUNT;
		const struct slurm_node *slurm = &model->fleet.nodes.items[node];

		if (!model->nodes[node].is_busy && node_is_in_service(slurm) &&
		    !(excluded && hosts_find(excluded, slurm->name) >= 0))
			job->nodes[found++] = node;
	}
	hosts_free(excluded);
	return found == job->node_count;
}

static bool stops_jobs(const struct model_node *node)
{
	return node->truth == LINK_DOWN || node->truth == NO_SUBNET_MANAGER;
}

static bool requeue(struct model *model, struct model_job *job, size_t node)
{
	struct slurm_job *seen = &job->seen;
	struct job allocated = {
		.id = job->id, .leader_id = job->id, .restarts = seen->restarts, .node_count = job->node_count};
	struct fault fault = {!model->nodes[node].knows_fault, true, true, true};
	struct stop_plan plan = stop_plan(
		&(struct stop_case){&allocated, seen, fault, model->fleet.policy, &model->setup, model->now});

	require(model, plan.step != STOP_HELD && plan.step != STOP_CANCELLED, "job %u is lost", job->id);
	if (!stop_state_stops(plan.step))
		return false;
	if (!job->first_requeued_at)
		job->first_requeued_at = model->now;
	require(model,
		model->now - job->first_requeued_at <
			model->fleet.policy->jobs.max_wait_ms / 1000 + LONGEST_EXTRA_WAIT_S,
		"job %u is requeued without end", job->id);
	TEXT_FORMAT(plan.note.text, "requeued: %s: no link", model->fleet.nodes.items[node].name);
	model_write_note(job, &plan.note);
	seen->restarts++;
	seen->submit_time = model->now;
	seen->start_time = model->now + (plan.delay_s ? plan.delay_s : model->setup.requeue_delay_s);
	model->counts.requeues++;
	return true;
}

static void launch(struct model *model, struct model_job *job)
{
	size_t bad = 0;

	require(model, !job->seen.restarts || model->now >= job->seen.submit_time + model->setup.requeue_delay_s,
		"job %u starts before Slurm's own delay is over", job->id);
	model->counts.launches++;
	job->seen.is_running = true;
	while (bad < job->node_count && !stops_jobs(&model->nodes[job->nodes[bad]]))
		bad++;
	job->seen.is_pending = job->node_count > 1 && bad < job->node_count && requeue(model, job, job->nodes[bad]);
	job->seen.is_running = !job->seen.is_pending;
	job->ends_at = model->now + 60 + (int64_t)model_random(model, 180);
	for (size_t i = 0; i < job->node_count; i++) {
		struct model_node *node = &model->nodes[job->nodes[i]];

		node->is_busy = job->seen.is_running;
		node_check(model, job->nodes[i], job->seen.is_pending && stops_jobs(node) ? job : NULL, false);
	}
}

static void complete(struct model *model, struct model_job *job)
{
	for (size_t i = 0; i < job->node_count; i++)
		model->nodes[job->nodes[i]].is_busy = false;
	model->jobs[job->id] = NULL;
	model->counts.completions++;
	free(job->excluded);
	free(job);
}

void jobs_schedule(struct model *model)
{
	bool has_room = !model->is_stalled;

	while (model->first_job < model->job_count && !model->jobs[model->first_job])
		model->first_job++;
	for (size_t id = model->first_job; id < model->job_count; id++) {
		struct model_job *job = model->jobs[id];

		if (job && job->seen.is_running && job->ends_at <= model->now)
			complete(model, job);
		else if (job && job->seen.is_pending && has_room && job->seen.start_time <= model->now &&
			 (has_room = choose_nodes(model, job)))
			launch(model, job);
	}
}
