/*
 * Finds which nodes are to blame for failed pairs.
 *
 * A node that has passed with anyone is a witness; one that has only failed is a suspect. A suspect is blamed once
 * it has failed again, on one rail, with two different witnesses. A failure between two witnesses is a bad path, if
 * it repeats. That is sound while most nodes are healthy and none has more than one bad path. Where the results
 * contradict either, the cause is shared and nobody is blamed.
 */
#pragma once

#include <stdbool.h>

#include "policy/pairs/rounds.h"

enum { MOST_RETRY_ROUNDS = 8 };

struct testimony {
	struct pairing pair;
	uint32_t failed_rails[2]; /* a bit for each of a's, and of b's; none if the pair passed */
	bool is_retry;
	size_t reference; /* the caller's */
};

struct failure {
	struct testimony testimony;
	bool is_repeated, is_withdrawn;
	size_t next[2]; /* in a's list and in b's, plus one */
};

struct inquiry {
	size_t node_count, failure_count, retry_rounds, blind_rounds;
	struct inquiry_node *nodes;
	struct failure *failures;
	bool has_shared_cause; /* set by inquiry_close */
};

void inquiry_open(struct inquiry *inquiry, size_t node_count);
void inquiry_hear(struct inquiry *inquiry, const struct testimony *testimony);

/* A node that is gone is neither tested nor blamed, and what failed with it no longer counts. */
void inquiry_dismiss(struct inquiry *inquiry, uint32_t node);

/* `pairs` has room for node_count / 2. Returns 0 once there is nothing more to learn. */
size_t inquiry_plan_retries(struct inquiry *inquiry, struct pairing *pairs);

void inquiry_close(struct inquiry *inquiry);

/* After closing: the rails for which a node is blamed, or 0; and the reference of its last failure. */
uint32_t inquiry_blame(const struct inquiry *inquiry, uint32_t node, size_t *reference);

/* After closing: whether a failure stands, with neither of its ends to blame. */
bool inquiry_is_unexplained(const struct inquiry *inquiry, const struct failure *failure);

void inquiry_free(struct inquiry *inquiry);
