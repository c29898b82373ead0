/*
 * Slurm starts a heterogeneous job's script once the prologs of its first component are over, whatever becomes of
 * the others. So the first node's prolog lasts until theirs have ended, or one of them has stopped the job. A
 * component that is later than the deadline sees that the script may have begun, and lets it run.
 */
#pragma once

#include "policy/job.h"

/* Does nothing on any other node, or for any other job. */
void components_await(const struct job *job, int64_t deadline_ms);
