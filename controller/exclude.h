/*
 * Keeps a requeued job away from a node that stays in service, by the job's own exclusion list. The node keeps a
 * mark for each such job beside its records, as a repair often ends in a reboot, and its health check lifts them.
 * The job's note lists them too, for `watch` and `undo`.
 */
#pragma once

#include "controller/actor.h"
#include "controller/job_record.h"

/* Does nothing unless the job is pending, and enough other nodes that suit it are up. Use a child. */
bool exclude_node(const struct job *job, const char *node);

/* Whether the job is pending, and can keep our note. Leaves this node's mark if so. Use a child. */
bool exclusion_can_be_left_to_watch(const struct job *job, const char *node);

/* For `watch`. Does nothing unless the job's note has room to list them as ours. Use a child. */
bool exclusion_add(const struct job_record *record, const char *const *nodes, size_t count);

/* On a node whose job another node has stopped, and may have kept away from this one. */
void exclusion_expect(const struct job *job);

/* Takes this node off the lists of the jobs that it was put on at least this long ago. */
void exclusions_lift(const struct actor *actor, int64_t lifetime_s);
