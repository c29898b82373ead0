/*
 * Keeps a job from starting, from inside its prolog. Failing the prolog instead would let a batch script start
 * for a moment, and can make slurmd drain the node again every 15 seconds.
 */
#pragma once

#include "policy/job.h"

enum stop_state {
	STOP_NOT_TRIED,
	STOP_REQUEUED,
	STOP_HELD,
	STOP_CANCELLED,
	STOP_ALREADY_STOPPED, /* by another of its nodes, or by its owner */
	STOP_LET_RUN,	      /* its requeues are used up, and the policy says run */
	STOP_UNREACHABLE,
};

/* `why` is one line, like "cn007: port-down mlx5_0:1 is Down/Polling, want Active". Tries at least once. */
enum stop_state stop_job(const struct job *job, const struct drain_rules *rules, const char *why,
			 int64_t give_up_ms);

/* For a job that has just been requeued, as late in the prolog as can be. */
void stop_delay_restart(const struct job *job);

const char *stop_state_text(enum stop_state state);
