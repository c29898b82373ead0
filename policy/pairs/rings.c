#include "policy/pairs/rings.h"

#include <stdlib.h>

bool rings_join(const struct pair_check *pair_check, const struct member *a, const struct member *b)
{
	return !pair_check->is_link_test || a->group == b->group;
}

static int compare_addresses(const void *a, const void *b)
{
	return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

static int compare(const void *one, const void *other, void *pair_check)
{
	const struct member *a = *(const struct member *const *)one, *b = *(const struct member *const *)other;

	return rings_join(pair_check, a, b) ? compare_addresses(a, b) : compare_addresses(a->group, b->group);
}

void rings_arrange(struct rings *rings)
{
	qsort_r((void *)rings->members, rings->count, sizeof(*rings->members), compare, (void *)rings->pair_check);
}

size_t rings_plan(const struct rings *rings, enum schedule schedule, size_t round, struct pairing *pairs)
{
	const struct member *first = rings->pair_check->members;
	size_t count = 0;

	for (size_t start = 0, length; start < rings->count; start += length) {
		const struct member **ring = rings->members + start;

		length = 1;
		while (start + length < rings->count && rings_join(rings->pair_check, ring[0], ring[length]))
			length++;
		if (round >= rounds_count(schedule, length))
			continue;
		for (size_t end = count + rounds_plan(schedule, length, round, pairs + count); count < end; count++)
			pairs[count] = pairing_of((size_t)(ring[pairs[count].a] - first),
						  (size_t)(ring[pairs[count].b] - first));
	}
	return count;
}
