/*
 * A policy that is overwritten in place is cut short for a moment, and what is there may well be valid: without its
 * exceptions, say, so that it condemns healthy nodes. So a policy counts only once its file has stopped changing.
 */
#pragma once

#include "check/quick.h"

enum { POLICY_STABLE_MS = 2000, POLICY_WAIT_MOST_MS = 5000 };

/*
 * As quick_prepare, for the policy that this node runs under. A file that keeps changing for POLICY_WAIT_MOST_MS is
 * no policy. Without a policy the last good one serves, at mode: export at most, and the finding stays.
 */
void policy_load_stable(struct quick_check *check, const char *policy_path, const char *node);

/* The same, without the last good one. */
void policy_load_current(struct quick_check *check, const char *policy_path, const char *node);
