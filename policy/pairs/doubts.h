/*
 * A node that has failed with two healthy partners is still not blamed where something else explains that as well:
 * its switch, other jobs' traffic, noise, or a choice of nodes that were never meant to reach each other.
 */
#pragma once

#include "policy/pairs/blame.h"
#include "policy/pairs/evidence.h"

/* After the last review. Sets `doubt`, `shown_rail` and `reference` of each node that has blamed rails. */
void doubts_review(const struct pair_check *pair_check, enum question question, struct blame *blame);

/* How a finding against the node goes on after "but". */
void doubt_describe(enum doubt doubt, const struct rail *rail, char *buffer, size_t size);
