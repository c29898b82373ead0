/*
 * Finds which nodes are to blame for failed pairs.
 *
 * A node is a suspect while it has failed on a rail on which it has never passed. Any other that has passed is
 * healthy. A suspect is blamed once it has failed retries, on one rail, with two healthy partners. A failure
 * between two healthy nodes is a bad path, if it repeats. That is sound while most nodes are healthy and none has
 * more than one bad path. Where the results contradict either, the cause is shared and nobody is blamed.
 */
#pragma once

#include <stdbool.h>

#include "policy/pairs/rounds.h"

struct pair_result {
	struct pairing pair;
	rail_set rails[2];	  /* that were tested: a bit for each of a's, and of b's */
	rail_set failed_rails[2]; /* none if the pair passed */
	bool is_retry;
	size_t reference; /* the caller's */
};

struct failure {
	struct pair_result result; /* the latest */
	size_t first_reference;
	bool is_repeated, has_passed_since;
	size_t next[2]; /* in a's list and in b's, plus one */
};

enum blame_status { NODE_UNTESTED, NODE_HEALTHY, NODE_SUSPECT, NODE_GONE, NODE_STATUS_COUNT };

/* Why a node with blamed rails is not blamed, from the least doubt to the most. */
enum doubt { DOUBT_NONE, DOUBT_SWITCH, DOUBT_UPLINKS, DOUBT_ISLAND, DOUBT_TRAFFIC, DOUBT_MERELY_LOW, DOUBT_NOISE };

struct blame_node {
	bool is_gone; /* it is neither tested nor blamed, and what failed with it no longer counts */
	rail_set passed_rails;
	size_t first_failure; /* plus one */

	/* Set by blame_review. */
	enum blame_status status;
	rail_set suspect_rails, failed_once_rails, blamed_rails;

	/* Set by doubts_review. */
	enum doubt doubt;
	int shown_rail;	  /* the blamed rail to report */
	size_t reference; /* of a failure on it */
};

struct blame {
	size_t node_count, failure_count;
	struct blame_node *nodes;
	struct failure *failures;

	/* Set by blame_review. */
	size_t count_of[NODE_STATUS_COUNT];
	bool has_shared_cause;
};

void blame_open(struct blame *blame, size_t node_count);
void blame_add_result(struct blame *blame, const struct pair_result *result);

/* Goes through all results. The questions below are answered as of the last review. */
void blame_review(struct blame *blame);

/* NULL if the two have never failed together. */
struct failure *blame_failure_of(const struct blame *blame, struct pairing pair);
bool blame_is_bad_path(const struct blame *blame, const struct failure *failure);

/* The rails for which a node is blamed, or 0. */
rail_set blame_of_node(const struct blame *blame, uint32_t node);

/* Whether a failure stands, with neither of its ends to blame. */
bool blame_is_unexplained(const struct blame *blame, const struct failure *failure);

void blame_free(struct blame *blame);
