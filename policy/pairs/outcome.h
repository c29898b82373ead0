/* What a phase has come to, and the findings that say so. */
#pragma once

#include "policy/pairs/phase.h"

struct phase_outcome {
	size_t blamed;
	struct failed_pairs unexplained; /* its example is valid until the next round */
	bool has_lost_every_rail;	 /* the example */
	int good_bytes;			 /* the largest message that all of the unexplained carried */
};

/* Of a pair that fails with nobody to blame: the end that has been blamed before, or else the second. */
int outcome_node_to_avoid(const struct pair_check *pair_check, struct pairing pair);

/* Between nodes that have passed a link test before. */
bool outcome_has_lost_every_rail(const struct pair_check *pair_check, const struct pair_test *pair_test);

struct phase_outcome phase_sum_up(const struct phase *phase);

/* Ends the phase, and frees its blame. */
struct phase_outcome phase_conclude(struct phase *phase);

/* For pairs that fail with nobody to blame. */
struct node_finding *phase_report_pairs(const struct phase *phase, const struct failed_pairs *pairs);
