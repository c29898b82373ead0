/*
 * Keeps a job from starting, from inside its prolog. Failing the prolog instead would let a batch script start
 * for a moment, and can make slurmd drain the node again every 15 seconds.
 */
#pragma once

#include "policy/job_plan.h"

/* `why` is one line, like "cn007: port-down mlx5_0:1 is Down/Polling, want Active". Tries at least once. */
enum stop_state stop_job(const struct job *job, const struct drain_rules *rules, const char *why,
			 int64_t give_up_ms);

/* For a job that has just been requeued, as late in the prolog as can be. */
void stop_delay_restart(const struct job *job);
