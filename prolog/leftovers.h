/*
 * Slurm does not always run an epilog after a prolog, as when slurmd is killed during the prolog, and a writer that
 * is killed leaves its draft. A job's stale result would also make every full check take the node for shared.
 */
#pragma once

#include <time.h>

#include "record/state.h"

/* Removes drafts, and the files of jobs that the controller says do not run, from before the node was seen idle. */
void leftovers_remove(const struct state *state, time_t seen_idle_at);
