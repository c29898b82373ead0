/* A `watch`, in steps between which the cluster moves on, or it is killed. */
#include <stdlib.h>

#include "policy/job_release.h"
#include "tests/model/model.h"

void watcher_plan(struct model *model, struct watcher *watcher)
{
	free(watcher->plan.items);
	free(watcher->planned_on);
	watcher->plan = round_plan(&model->fleet, model->posts, model->now);
	watcher->planned_on = memory_new(watcher->plan.count + 1, sizeof(*watcher->planned_on));
	for (size_t i = 0; i < watcher->plan.count; i++)
		watcher->planned_on[i] = model->posts[watcher->plan.items[i].node];
}

void watcher_act(struct model *model, struct watcher *watcher, size_t most_updates)
{
	for (size_t i = 0; i < watcher->plan.count && i < most_updates; i++) {
		const struct round_action *action = &watcher->plan.items[i];
		struct slurm_node *node = &model->fleet.nodes.items[action->node];
		struct post post = model->posts[action->node];
		bool was_drained = node->is_drained;

		if (!round_apply(action, &watcher->planned_on[i], node, &post, model->now))
			continue;
		model_write_post(model, action->node, &post);
		model->counts.lifts += action->step == ROUND_LIFT;
		if (action->step != ROUND_DRAIN)
			continue;
		require(model, !was_drained, "%s is drained twice", node->name);
		require(model, model->now - model->nodes[action->node].last_faulty_at <= POST_FRESH_S,
			"%s is drained long after its mend", node->name);
		model->counts.watch_drains++;
	}
}

static void keep_jobs_away(struct model *model)
{
	for (size_t node = 0; node < NODE_COUNT; node++) {
		struct post *post = &model->posts[node];

		for (; post->job_count; post->job_count--) {
			struct model_job *job = model->jobs[post->jobs[post->job_count - 1]];

			if (job && job->seen.is_pending && !model->fleet.nodes.items[node].is_drained)
				job_set_exclusion(model, job, node, true);
		}
	}
}

static bool tell(void *context, const struct incident *incident, enum incident_event event)
{
	((struct model *)context)->counts.told[incident->cause] += event == INCIDENT_BEGINS;
	return true;
}

static void require_one_leaf_each(const struct model *model, const struct cluster_view *view)
{
	for (const struct incident *at = view->incidents; at < view->incidents + view->incident_count; at++) {
		for (size_t i = 0; at->cause == CAUSE_SWITCH && i < at->node_count; i++) {
			size_t node = strtoul(at->members->items[i].node->slurm.name + 1, NULL, 10);
			char id[INCIDENT_ID_BYTES] = "switch:mlx5_0:1";

			if (node < FIRST_WITHOUT_LEAF)
				TEXT_FORMAT(id, "switch:%zu", node / LEAF_NODES);
			require(model, text_equal(at->id, id), "n%zu is in %s, want %s", node, at->id, id);
		}
	}
}

static void release_jobs(struct model *model, const struct cluster_view *view)
{
	for (size_t id = model->first_job; id < model->job_count; id++) {
		struct model_job *job = model->jobs[id];

		if (!job)
			continue;

		struct release release = release_plan(&job->seen, job->excluded, view, &model->setup, model->now);

		if (release.start_time)
			job->seen.start_time = release.start_time;
		if (release.excluded) {
			free(job->excluded);
			job->excluded = release.excluded;
			model_write_note(job, &release.note);
		}
		model->counts.releases += release_changes_job(&release);
	}
}

static void require_that_no_job_waits(struct model *model)
{
	struct view_job touched;

	for (size_t id = model->first_job; id < model->job_count; id++)
		require(model,
			!model->jobs[id] ||
				!job_is_touched(&model->jobs[id]->seen, &model->setup, model->now, &touched),
			"job %zu still waits, though the last incident has ended", id);
}

void watcher_finish_round(struct model *model, struct watcher *watcher)
{
	keep_jobs_away(model);

	struct cluster_view view = view_of_fleet(&model->fleet, model->posts, model->now);

	view_find_incidents(&view);
	require_one_leaf_each(model, &view);
	if (incident_log_update(&watcher->log, &view, tell, model) || watcher->owes_jobs_a_look) {
		release_jobs(model, &view);
		if (!view.incident_count)
			require_that_no_job_waits(model);
	}
	watcher->owes_jobs_a_look = false;
	view_free(&view);
}

void watcher_kill(struct watcher *watcher)
{
	free(watcher->log.items);
	free(watcher->plan.items);
	free(watcher->planned_on);
	*watcher = (struct watcher){.owes_jobs_a_look = true};
}
