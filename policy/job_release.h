/* Undoing what we did to a pending job: its later start time, its exclusions, and for `undo` its hold. */
#pragma once

#include "policy/cluster_view.h"
#include "policy/job_plan.h"

/* False if the job is not pending, or has nothing of ours. */
bool job_is_touched(const struct slurm_job *seen, const struct slurm_setup *setup, int64_t now,
		    struct view_job *touched);

struct release {
	int64_t start_time; /* 0: it stays. Never before Slurm's own delay is over. */
	bool lifts_hold;
	char *excluded;	      /* the new list, which the caller frees; NULL: it stays */
	struct job_note note; /* goes with that list */
	bool is_too_early;    /* it is still completing, and Slurm's delay has not begun: look again */
};

/* Undoes what has lost its cause, or with no `view` everything. `excluded` is the job's list, or NULL. */
struct release release_plan(const struct slurm_job *seen, const char *excluded, const struct cluster_view *view,
			    const struct slurm_setup *setup, int64_t now);

bool release_changes_job(const struct release *release);
