/* Who calls the controller, under which policy, and until when. */
#pragma once

#include "policy/job.h"
#include "record/state.h"

struct actor {
	const struct job *job; /* with id 0 in a health check */
	const struct state *state;
	const struct policy *policy; /* NULL: nothing is done */
	bool has_waiting_job;	     /* in a prolog */
	int64_t actions_end_ms;	     /* while the job waits for us */
	int64_t whole_end_ms;	     /* once it is stopped */
	bool has_whole_margin;	     /* between those and Slurm's limits */
};
