#include "controller/release.h"

#include <errno.h>
#include <slurm/slurm_errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

#include "controller/call.h"
#include "controller/config.h"
#include "controller/job_record.h"
#include "controller/post.h"
#include "policy/job_release.h"
#include "util/child.h"
#include "util/clock.h"
#include "util/file.h"

enum { LOAD_MS = 60000, NODE_MS = 100, JOBS_A_WRITE = 256 };

/* The child sends the jobs, then this. */
struct ending {
	bool has_more;
	struct error error; /* empty on success */
};

static bool is_named(const struct release_request *request, const slurm_job_info_t *job)
{
	for (size_t i = 0; i < request->job_count; i++)
		if (request->jobs[i] == job->job_id || request->jobs[i] == job->array_job_id ||
		    request->jobs[i] == job->het_job_id)
			return true;
	return !request->jobs;
}

static bool write_release(const struct job_record *record, const struct release *release)
{
	char comment[JOB_NOTE_BYTES];
	job_desc_msg_t update;

	job_update_begin(&update, record->info->job_id);
	update.begin_time = release->start_time;
	if (release->lifts_hold)
		update.priority = INFINITE;
	if (release->excluded)
		job_update_exclusions(&update, &record->job, release->excluded, release->note, comment);
	return call_succeeded(slurm_update_job(&update), "give back job %u", record->info->job_id);
}

struct releasing {
	const struct release_request *request;
	struct slurm_setup setup;
	struct ending ending;
};

/* Returns whether there was anything to do. Does it only with a `record`. */
static bool release(struct releasing *releasing, const slurm_job_info_t *info, const struct job_record *record,
		    struct released_job *job)
{
	struct slurm_job seen = record ? record->job : job_from_slurm(info, NULL);
	struct release plan =
		release_plan(&seen, info->exc_nodes, releasing->request->view, &releasing->setup, time(NULL));
	bool changes = release_changes_job(&plan);

	*job = (struct released_job){info->job_id, !record || !changes || write_release(record, &plan),
				     plan.lifts_hold, plan.excluded != NULL, plan.start_time};
	releasing->ending.has_more |= plan.is_too_early;
	free(plan.excluded);
	return changes;
}

/* Since all jobs were loaded, this one may have started and been requeued, with a new delay of Slurm's. */
static bool release_afresh(struct releasing *releasing, struct released_job *job)
{
	struct job_record record;

	if (!job_record_load(&record, job->id, NULL)) {
		job->is_done = false;
		releasing->ending.has_more |= errno != ESLURM_INVALID_JOB_ID;
		return errno != ESLURM_INVALID_JOB_ID;
	}

	bool changes = release(releasing, record.info, &record, job);

	job_record_free(&record);
	return changes;
}

static void release_in_child(void *context, int out)
{
	const struct release_request *request = context;

	slurm_init(NULL);

	struct releasing releasing = {request, config_current(), {0}};
	job_info_msg_t *all = jobs_load();
	int64_t end_ms = clock_now_ms() + request->allowed_ms;
	struct released_job jobs[JOBS_A_WRITE];
	size_t count = 0;

	if (!all)
		error_set(&releasing.ending.error, "Slurm did not answer: %s", slurm_strerror(errno));
	for (uint32_t i = 0; all && i < all->record_count; i++) {
		const slurm_job_info_t *info = &all->job_array[i];

		if (!info->admin_comment || !is_named(request, info) ||
		    !release(&releasing, info, NULL, &jobs[count]))
			continue;
		if (clock_now_ms() > end_ms) {
			releasing.ending.has_more = true;
			break;
		}
		count += request->is_dry_run || release_afresh(&releasing, &jobs[count]);
		if (count == JOBS_A_WRITE && file_write_all(out, jobs, sizeof(jobs)))
			count = 0;
		else if (count == JOBS_A_WRITE)
			return;
	}
	file_write_all(out, jobs, count * sizeof(*jobs));
	file_write_all(out, &releasing.ending, sizeof(releasing.ending));
}

bool jobs_release(const struct release_request *request, struct released_jobs *released, struct error *error)
{
	struct ending ending = {true, {"Slurm did not answer in time"}};
	struct child child;

	child_start(&child, release_in_child, (void *)request);
	child_await(&child, 1, clock_now_ms() + LOAD_MS + request->allowed_ms);
	*released = (struct released_jobs){0};
	if (child.end == CHILD_EXITED && child.length >= sizeof(ending)) {
		released->count = (child.length - sizeof(ending)) / sizeof(*released->items);
		memcpy(&ending, child.output + child.length - sizeof(ending), sizeof(ending));
		released->items = child_take(&child, released->count * sizeof(*released->items), 0);
	}
	released->has_more = ending.has_more;
	*error = ending.error;
	child_free(&child);
	return !error->text[0];
}

struct undoing {
	const struct view_node *const *nodes;
	size_t count;
	enum undo_scope scope;
};

static bool undo_node(const struct view_node *seen, enum undo_scope scope)
{
	struct posted_node old, new;

	if (!posted_node_load(seen->slurm.name, &old))
		return false;

	struct undo_plan planned = undo_plan(seen, scope),
			 plan = undo_plan(&(struct view_node){old.slurm, old.post, NOT_KNOWN}, scope);

	if (plan.resumes != planned.resumes)
		return false;
	new = old;
	new.slurm.is_drained &= !plan.resumes;
	if (plan.clears_post) {
		/* All else leaves the notice of unchecked jobs alone, as it does the site's text. */
		old.post.kind = POST_OURS;
		new.post = (struct post){0};
	}
	return posted_node_write(&old, &new);
}

static void undo_in_child(void *context, int out)
{
	const struct undoing *undoing = context;

	slurm_init(NULL);
	for (size_t i = 0; i < undoing->count; i++)
		file_write_all(out, &(bool){undo_node(undoing->nodes[i], undoing->scope)}, sizeof(bool));
}

void nodes_undo(const struct view_node *const *nodes, size_t count, enum undo_scope scope, bool *is_done)
{
	struct child child;

	child_start(&child, undo_in_child, &(struct undoing){nodes, count, scope});
	child_await(&child, 1, clock_now_ms() + LOAD_MS + (int64_t)count * NODE_MS);
	for (size_t i = 0; i < count; i++)
		is_done[i] = i < child.length && child.output[i];
	child_free(&child);
}
