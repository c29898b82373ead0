#pragma once

#include "check/quick.h"
#include "policy/traffic.h"

/*
 * Samples the ports that the check found active, side by side in one child, which gets a second at most. NULL
 * without such a port, or without an answer. The caller frees it.
 */
struct traffic_sample *traffic_collect(const struct quick_check *check, const struct state *state,
				       const char *sysroot);
