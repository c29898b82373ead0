/* Puts a phase's nodes in the order in which they meet. A link test has a ring for each group, and others have one.
 */
#pragma once

#include "policy/pairs/pair_check.h"

struct rings {
	const struct pair_check *pair_check;
	const struct member **members;
	size_t count;
};

/* Whether two nodes belong to one ring. */
bool rings_join(const struct pair_check *pair_check, const struct member *a, const struct member *b);

/* Sorts the members, which the caller has listed. */
void rings_arrange(struct rings *rings);

/* The same round of every ring. `pairs` has room for half the nodes. Returns 0 past the last round. */
size_t rings_plan(const struct rings *rings, enum schedule schedule, size_t round, struct pairing *pairs);
