/*
 * A node that was drained for a path can't show alone that the path is mended. It may return on probation, since
 * its next job on several nodes tests the path again. Each relapse costs one job a requeue, so the waits grow.
 */
#pragma once

#include "policy/policy.h"

/* The returns on probation that count against a node. */
struct probations {
	int count;
	int64_t last_at;
};

/* Those before a drain at this time: none, if the node had been back for a week. */
int probations_before(const struct probations *probations, int64_t drained_at);

/* A return, from a drain at `drained_at`. */
void probations_add(struct probations *probations, int64_t drained_at, int64_t returned_at);

/* From the drain. It differs from node to node, so that those behind one switch do not return together. */
int64_t probation_wait_ms(const struct resume_rule *rule, int relapses, const char *node);
