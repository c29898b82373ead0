/*
 * From 25.11, Slurm restarts a failed job with --requeue=expedite at once only if one of its epilogs fails, and
 * holds it otherwise. A failed epilog also drains the node, unless that is drained already.
 */
#pragma once

#include "controller/actor.h"

/* Whether the job is such a one, and this node is drained. Makes no call on an older Slurm. */
bool expedited_job_awaits_failure(const struct actor *actor);
