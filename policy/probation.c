#include "policy/probation.h"

#include <sys/param.h>

#include "util/hash.h"

enum { FORGIVEN_AFTER_S = 7 * 24 * 3600 };
enum { HOLDS_AT_FIRST = 3, GROWTH = 4, LEAST_TO_GROW_MS = 30 * 60 * 1000, LONGEST_MS = 24 * 3600 * 1000 };

/* A prime, so that all of a hash's bits count. */
enum { SPREAD_STEPS = 1009 };

int probations_before(const struct probations *probations, int64_t drained_at)
{
	return drained_at - probations->last_at < FORGIVEN_AFTER_S ? probations->count : 0;
}

void probations_add(struct probations *probations, int64_t drained_at, int64_t returned_at)
{
	*probations = (struct probations){probations_before(probations, drained_at) + 1, returned_at};
}

int64_t probation_wait_ms(const struct resume_rule *rule, int relapses, const char *node)
{
	int64_t wait_ms = HOLDS_AT_FIRST * rule->hold_ms;
	uint64_t step = hash_text(HASH_START, node) % SPREAD_STEPS;

	for (int i = 0; i < relapses && wait_ms < LONGEST_MS; i++)
		wait_ms = GROWTH * MAX(wait_ms, LEAST_TO_GROW_MS);
	wait_ms = MIN(wait_ms, LONGEST_MS);
	return wait_ms + wait_ms * (int64_t)step / SPREAD_STEPS;
}
