/*
 * Keeps a job from starting, from inside its prolog. Failing the prolog instead would let a batch script start
 * for a moment, and can make slurmd drain the node again every 15 seconds. Use a child.
 */
#pragma once

#include "controller/actor.h"
#include "policy/job_plan.h"

struct stop_result {
	enum stop_state state;
	int delay_s; /* for stop_set_start_time; 0 where Slurm's own will do */
};

/* Tries at least once. Writes a struct stop_result to `out`, and again if it changes. Without `may_cancel`,
 * STOP_CANCELLED says only that it should be. */
void stop_job(const struct actor *actor, const struct action_request *request, bool may_cancel, int64_t end_ms,
	      int out);

/* For a job that has just been requeued, as late in the prolog as can be. */
void stop_set_start_time(const struct job *job, int delay_s);
