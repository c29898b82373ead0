/*
 * What a failed probe proves. One that has never passed on a node may fail for a reason of its own, such as a
 * library that no job uses or a driver that we have never met. So it counts against the node only if
 *
 *  - the policy asks for that probe by name (the kind's is_asked_for), or
 *  - it is known to work on that family of adapters (the adapter's works_with), or
 *  - it has passed on this node, on a port of that family and link layer.
 *
 * Any other failure becomes PROBE_UNSUPPORTED, which withholds the settings that it tried, and a warning.
 */
#pragma once

#include "policy/policy.h"

/* One line for each pass, such as "ucx bnxt_re ethernet". */
struct passes {
	char lines[2048];
};

/* Whether any failure depends on the node's earlier passes. */
bool proof_needs_passes(const struct group *group, const struct node_facts *facts);

/* Turns the failures that prove nothing into warnings. The passes among `facts` count too. */
void proof_weigh(const struct group *group, const struct passes *earlier, struct node_facts *facts);

/* The passes that were not reused, and that a later failure could depend on. */
struct passes proof_new_passes(const struct node_facts *facts);

/* Returns whether any was new. */
bool passes_merge(struct passes *passes, const struct passes *more);
