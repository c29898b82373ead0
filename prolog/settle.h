/*
 * A policy that is overwritten in place is cut short for a moment, and what is there may well be valid: without its
 * exceptions, say, so that it condemns healthy nodes. So a policy counts only once its file has stood still.
 */
#pragma once

#include "prolog/quick.h"

enum { SETTLE_STILL_MS = 2000, SETTLE_MOST_MS = 5000 };

/* As quick_prepare. A file that keeps changing for SETTLE_MOST_MS is no policy. */
void settle_and_prepare(struct quick_check *check, const char *policy_path, const char *node);
