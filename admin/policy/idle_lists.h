/* Which of a policy's host lists have no effect. */
#pragma once

#include "policy/policy.h"

/*
 * A flag for each group and then each exception, for the caller to free. A group is idle if earlier groups take all
 * its nodes, and an exception if it names no node of any group.
 */
bool *idle_lists_find(const struct policy *policy);
