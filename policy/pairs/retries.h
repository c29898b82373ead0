/*
 * Chooses who meets whom next in an inquiry: suspects meet witnesses, or each other while those are scarce; bad
 * paths are tried a second time; and a node that nothing is known of gets one more partner.
 */
#pragma once

#include "policy/pairs/blame.h"

enum { MOST_RETRY_ROUNDS = 12 };

enum fitness { FITNESS_NONE, FITNESS_POOR, FITNESS_GOOD };

struct retries {
	const struct blame *blame;
	/* How likely a meeting with `witness` is to tell of these rails of `node`; of any, if `rails` is 0. */
	enum fitness (*fitness)(const void *context, uint32_t node, uint32_t rails, uint32_t witness);
	const void *context;

	size_t rounds, rounds_without_witness, fruitless_rounds, last_witnesses;
	struct hearings *hearings; /* by node */
};

/* After a review. `pairs` has room for half the nodes. Returns 0 once there is nothing more to learn. */
size_t retries_plan(struct retries *retries, struct pairing *pairs);

void retries_free(struct retries *retries);
