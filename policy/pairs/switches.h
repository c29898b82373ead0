/* Which switches the ends of transfers are on, and what failed pairs have in common there. */
#pragma once

#include "policy/pairs/pair_test.h"

enum switch_relation { SWITCHES_NOT_KNOWN, SWITCHES_SAME, SWITCHES_DIFFER };

enum switch_relation switches_of(const struct rail *a, const struct rail *b);

/* To sort by, and to show. Both are empty if the switch is not known. */
const char *rail_switch_key(const struct rail *rail);
const char *rail_switch_title(const struct rail *rail);

enum switch_trait {
	ON_FIRST = 1 << 0, /* an end is on the switch of the example's sender */
	ON_SECOND = 1 << 1,
	ACROSS_SWITCHES = 1 << 2,
	ON_BOTH_SWITCHES = 1 << 3,
};

unsigned switch_traits_of(struct transfer example, struct transfer transfer);

/* The end of a finding about `pair_count` pairs, all of which have the `shared` traits. */
void switches_describe(struct transfer example, unsigned shared, size_t pair_count, char *buffer, size_t size);
