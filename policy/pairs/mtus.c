#include "policy/pairs/mtus.h"

#include <sys/param.h>

enum { MOST_SAMPLES = 4 * MOST_RAILS };

struct mtu_spread mtus_spread(const struct member *members, size_t count)
{
	struct mtu_spread spread = {.least = INT32_MAX};

	for (size_t i = 0; i < count; i++) {
		for (size_t j = 0; members[i].is_present && j < members[i].rail_count; j++) {
			int bytes = members[i].rails[j].mtu_bytes;

			if (bytes > 0)
				spread = (struct mtu_spread){MIN(spread.least, bytes), MAX(spread.most, bytes)};
		}
	}
	return spread;
}

const char *mtus_untold_consumer(const struct member *members, size_t count, int mtu_bytes)
{
	const char *name = NULL;

	if (mtu_bytes >= mtus_spread(members, count).least)
		return NULL;
	for (size_t i = 0; i < count && !name; i++)
		if (members[i].group)
			name = export_name_with_trait(members[i].group, SENDS_AT_PORTS_MTU);
	return name;
}

/* Adds to `matched` those rails of b that have their like in a. */
static bool are_unlike(const struct member *a, const struct member *b, rail_set *matched)
{
	struct rail_test rail_tests[MOST_RAILS];
	size_t count = rail_tests_between(a, b, PAIR_TEST_VERBS, rail_tests);

	for (size_t i = 0; i < count; i++) {
		const struct rail *x = &a->rails[rail_tests[i].rail[0]], *y = &b->rails[rail_tests[i].rail[1]];

		if (x->mtu_bytes > 0 && y->mtu_bytes > 0 && x->mtu_bytes != y->mtu_bytes)
			return true;
		if (x->position == y->position)
			*matched |= RAIL(rail_tests[i].rail[1]);
	}
	return false;
}

/* The first node need not have every rail, so each is compared with all that brought a new one. */
bool mtus_find_unlike_pair(const struct member *members, size_t count, struct pairing *pair)
{
	uint32_t samples[MOST_SAMPLES];
	size_t sample_count = 0;

	for (uint32_t b = 0; b < count; b++) {
		rail_set matched = 0;

		if (!members[b].is_present)
			continue;
		for (size_t i = 0; i < sample_count; i++) {
			*pair = (struct pairing){samples[i], b};
			if (are_unlike(&members[samples[i]], &members[b], &matched))
				return true;
		}
		if (matched != rails_all(members[b].rail_count) && sample_count < MOST_SAMPLES)
			samples[sample_count++] = b;
	}
	return false;
}
