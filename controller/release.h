/* Gives back jobs and nodes, as policy/job_release.h and policy/undo_plan.h plan. Each call runs in a child. */
#pragma once

#include "policy/undo_plan.h"

struct release_request {
	const struct cluster_view *view; /* NULL: all is undone, whether or not its cause is gone */
	const uint32_t *jobs;		 /* NULL: all. An array's id names all its tasks. */
	size_t job_count;
	bool is_dry_run;
	int64_t allowed_ms; /* for the updates */
};

struct released_job {
	uint32_t id;
	bool is_done; /* false if Slurm refused */
	bool lifts_hold, lifts_exclusions;
	int64_t start_time; /* 0 if it stays */
};

struct released_jobs {
	struct released_job *items; /* the caller frees them */
	size_t count;
	bool has_more; /* time ran out, or a job could not be given back yet */
};

/* Loads all jobs once, and reads each again before it is changed. */
bool jobs_release(const struct release_request *request, struct released_jobs *released, struct error *error);

/* Sets one flag for each node: false if it was left alone, as it has changed meanwhile or Slurm refused. */
void nodes_undo(const struct view_node *const *nodes, size_t count, enum undo_scope scope, bool *is_done);
