/*
 * Chooses who meets whom next to find who is to blame: suspects meet healthy nodes, or each other while those are
 * scarce; bad paths are tried a second time; and a node that nothing is known of gets one more partner.
 */
#pragma once

#include "policy/pairs/blame.h"

/* Of a node's retries, two are to blame it, one is for a bad path, and two may give no answer. */
enum { MOST_RETRY_ROUNDS = 12, MOST_RETRIES_OF_NODE = 5 };

enum fitness { FITNESS_NONE, FITNESS_POOR, FITNESS_GOOD };

struct retries {
	const struct blame *blame;
	/* How likely a pair test with `partner` is to tell of these rails of `node`; of any, if `rails` is 0. */
	enum fitness (*fitness)(const void *context, uint32_t node, rail_set rails, uint32_t partner);
	const void *context;
	const uint32_t *order;	 /* of all nodes, in which partners are sought */
	const uint32_t *nearest; /* by node: where in that order to begin */
	size_t most_rounds;

	size_t rounds, rounds_without_healthy, fruitless_rounds, last_healthy;
	struct retried_with {
		uint32_t partners[MOST_RETRIES_OF_NODE];
		size_t count;
	} * retried_with; /* by node; the caller's, and zeroed */
};

/* After a review. `pairs` has room for half the nodes. Returns 0 once there is nothing more to learn. */
size_t retries_plan(struct retries *retries, struct pairing *pairs);
