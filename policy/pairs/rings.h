/*
 * Puts a phase's nodes in the order in which they meet. A link test has a ring for each group, and others have one.
 * Nodes of one switch stand together, so that a ring meets within each leaf and crosses each leaf's uplinks twice.
 */
#pragma once

#include "policy/pairs/pair_check.h"

struct rings {
	const struct pair_check *pair_check;
	uint32_t *nodes;
	size_t count;
};

/* Whether two nodes belong to one ring. */
bool rings_join(const struct pair_check *pair_check, const struct member *a, const struct member *b);

/* Sorts the nodes, which the caller has listed. */
void rings_arrange(struct rings *rings);

/* By member, for the caller to free: its switch's first place, or without a switch the place after its own. */
uint32_t *rings_find_nearest(const struct rings *rings);

/* The same round of every ring. `pairs` has room for half the nodes. Returns 0 past the last round. */
size_t rings_plan(const struct rings *rings, enum schedule schedule, size_t round, struct pairing *pairs);
