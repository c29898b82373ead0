/* What a pair test shows, and the findings that say so. */
#pragma once

#include "policy/pairs/pair_check.h"

enum question { QUESTION_TRANSFER, QUESTION_SPEED, QUESTION_MIDDLEWARE };

/* False if the pair test does not answer the question. Otherwise gives each end's failed rails, a bit for each. */
bool evidence_read(const struct pair_check *pair_check, const struct pair_test *pair_test, enum question question,
		   rail_set failed_rails[2]);

/* The largest message that every failed direction still carried. */
int evidence_good_bytes(const struct pair_test *pair_test);

/* Whether the node's rails are slow only by a rule that is stricter than the one under which they last passed. */
bool evidence_meets_old_rule(const struct pair_check *pair_check, const struct pair_test *pair_test, uint32_t node,
			     rail_set rails);

/* Whether some direction crawls, or breaks a rule. */
bool evidence_is_badly_slow(const struct pair_check *pair_check, const struct pair_test *pair_test);

/* The slowest or else first transfer at fault on the given rails of one end. Without one, the very first stands in.
 */
struct transfer evidence_worst(const struct pair_check *pair_check, const struct pair_test *pair_test,
			       enum question question, int end, rail_set rails);

/* Those that any of the pair test's faults has. */
unsigned evidence_switch_traits(const struct pair_check *pair_check, const struct pair_test *example,
				const struct pair_test *pair_test, enum question question);

struct failed_pairs {
	const struct pair_test *example;
	size_t count;
	unsigned switch_traits; /* that all have */
};

/* Each adds one finding. */
void evidence_against_node(const struct pair_check *pair_check, const struct pair_test *pair_test,
			   enum question question, uint32_t node, rail_set rails, struct findings *findings);
void evidence_against_pairs(const struct pair_check *pair_check, const struct failed_pairs *pairs,
			    enum question question, struct findings *findings);
/* `unconfirmed_by` is NULL, or a node for want of which the MTU stays as it is. */
void evidence_for_lowering(const struct pair_check *pair_check, const struct pair_test *cause, int mtu_bytes,
			   const char *unconfirmed_by, struct findings *findings);
