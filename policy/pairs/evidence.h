/* What a pair test shows, and the findings that say so. */
#pragma once

#include "policy/pairs/pair_test.h"

enum question { QUESTION_TRANSFER, QUESTION_SPEED, QUESTION_MIDDLEWARE };

/* False if the pair test does not answer the question. Otherwise gives each end's failed rails, a bit for each. */
bool evidence_read(const struct member *members, const struct pair_test *pair_test, enum question question,
		   rail_set failed_rails[2]);

/* The largest message that every failed direction still carried. */
int evidence_good_bytes(const struct pair_test *pair_test);

/* Whether the node's rails are slow only by a rule that is stricter than the one under which they last passed. */
bool evidence_meets_old_rule(const struct member *members, const struct pair_test *pair_test, uint32_t node,
			     rail_set rails);

/* Each adds one finding. */
void evidence_against_node(const struct member *members, const struct pair_test *pair_test, enum question question,
			   uint32_t node, rail_set rails, struct findings *findings);
void evidence_against_pairs(const struct member *members, const struct pair_test *example, enum question question,
			    size_t pair_count, struct findings *findings);
/* `unconfirmed_by` is NULL, or a node for want of which the MTU stays as it is. */
void evidence_for_lowering(const struct member *members, const struct pair_test *cause, int mtu_bytes,
			   const char *unconfirmed_by, struct findings *findings);
