/*
 * Keeps a requeued job away from a node that stays in service, by the job's own exclusion list. The node keeps a
 * mark for each such job beside its records, as a repair often ends in a reboot, and its health check lifts them.
 */
#pragma once

#include "controller/actor.h"

/* Does nothing unless the job is pending, and enough other nodes that suit it are up. Use a child. */
bool exclude_node(const struct job *job, const char *node);

/* On a node whose job another node has stopped, and may have kept away from this one. */
void exclusion_expect(const struct job *job);

/* Takes this node off the lists of the jobs that it was put on at least this long ago. */
void exclusions_lift(const struct actor *actor, int64_t lifetime_s);
