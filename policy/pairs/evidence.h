/* What a meeting shows, and the findings that say so. */
#pragma once

#include "policy/pairs/pair_test.h"

enum question { QUESTION_TRANSFER, QUESTION_SPEED, QUESTION_UCX };

/* False if the meeting does not answer the question. Otherwise gives each end's failed rails, a bit for each. */
bool evidence_weigh(const struct member *members, const struct pair_test *pair_test, enum question question,
		    uint32_t failed_rails[2]);

/* The largest message that every failed leg still carried. */
int evidence_good_bytes(const struct pair_test *pair_test);

/* Each adds one finding. */
void evidence_against_node(const struct member *members, const struct pair_test *pair_test, enum question question,
			   uint32_t node, uint32_t rails, struct findings *findings);
void evidence_against_pairs(const struct member *members, const struct pair_test *example, enum question question,
			    size_t pair_count, struct findings *findings);
void evidence_for_lowering(const struct member *members, const struct pair_test *cause, int mtu_bytes,
			   struct findings *findings);
