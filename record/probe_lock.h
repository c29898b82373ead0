/*
 * One probe at a time on a device. It is a file lock, which a child keeps for as long as it is blocked in
 * the driver, killed or not. So the lock itself says whether an abandoned child is still there.
 */
#pragma once

#include "policy/facts.h"
#include "record/state.h"

struct probe_lock {
	const char *subject;
	int64_t deadline_ms; /* when the caller will be abandoned */
	int64_t stuck_after_ms;
	int held_fd; /* plus one, so that it starts as 0 */
};

/*
 * Waits for the lock, which ends with the process, and outlasts an exec. False, with `refusal` filled, if an
 * abandoned child holds it or the deadline passes. Without write access it only looks for such a child.
 */
bool probe_lock_take(const struct state *state, struct probe_lock *request, struct probe_result *refusal);
void probe_lock_release(struct probe_lock *request);
