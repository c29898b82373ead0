/*
 * Slurm does not always run an epilog after a prolog, as when slurmd is killed during the prolog, and a writer that
 * is killed leaves its draft. A job's stale result would also make every full check take the node for shared.
 */
#pragma once

#include <time.h>

#include "record/state.h"

/* Removes drafts, and the files of jobs that the controller says do not run, from before the node was seen idle. */
void leftovers_remove(const struct state *state, time_t seen_idle_at);

/*
 * The rest is for the plugin without an epilog, which sees only a batch script end. This one returns at once. It
 * waits until the jobs have doubled in number, so that the controller is asked at most twice for each new job.
 */
void leftovers_remove_if_many(const struct state *state);

/* Before a test between nodes. It ends at the first job that still runs, as the node is then shared anyway. */
void leftovers_remove_before_test(const struct state *state);
