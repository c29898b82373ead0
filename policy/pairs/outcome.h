/* What a phase has come to, and the findings that say so. */
#pragma once

#include "policy/pairs/phase.h"

struct phase_outcome {
	size_t blamed;
	struct failed_pairs unexplained; /* its example is valid until the next round */
	bool has_lost_every_rail;	 /* the example, between nodes that have passed a link test before */
	int good_bytes;			 /* the largest message that all of the unexplained carried */
};

struct phase_outcome phase_sum_up(const struct phase *phase);

/* Ends the phase, and frees its blame. */
struct phase_outcome phase_conclude(struct phase *phase);

/* For pairs that fail with nobody to blame. */
struct node_finding *phase_report_pairs(const struct phase *phase, const struct failed_pairs *pairs);
