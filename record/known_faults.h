/* The faults that this node has met since it booted, and still has. Losing them makes each new once more. */
#pragma once

#include "policy/finding.h"
#include "record/state.h"

/*
 * Sets `is_known` on each failure that was first met before `began_ms`, so that jobs which start together are
 * treated alike, and remembers the others.
 */
void known_faults_mark(const struct state *state, int64_t began_ms, struct findings *findings);

/* After a whole check. Only a test between nodes can clear a fault between nodes. */
void known_faults_forget_absent(const struct state *state, const struct findings *findings,
				bool was_proved_with_peers);

/*
 * Forgets the faults between nodes, so that the node does not say that it fails. But until a test between nodes has
 * passed, it expects one: that would not be new to it.
 */
void known_faults_begin_probation(const struct state *state);
bool known_faults_expect_peer_fault(const struct state *state);

bool known_faults_exist(const struct state *state);
bool known_faults_has_peer_fault(const struct state *state);
