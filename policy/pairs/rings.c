#include "policy/pairs/rings.h"

#include <stdlib.h>
#include <string.h>

#include "policy/pairs/switches.h"

bool rings_join(const struct pair_check *pair_check, const struct member *a, const struct member *b)
{
	return !pair_check->is_link_test || a->group == b->group;
}

static int compare_addresses(const void *a, const void *b)
{
	return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

/* Where each rail has a leaf of its own, the same nodes share them all. */
static const char *switch_of(const struct member *member)
{
	return member->rail_count ? rail_switch_key(&member->rails[0]) : "";
}

static int compare(const void *one, const void *other, void *pair_check)
{
	const struct member *members = ((const struct pair_check *)pair_check)->members;
	const struct member *a = &members[*(const uint32_t *)one], *b = &members[*(const uint32_t *)other];

	if (!rings_join(pair_check, a, b))
		return compare_addresses(a->group, b->group);

	int order = strcmp(switch_of(a), switch_of(b));

	return order ? order : compare_addresses(a, b);
}

void rings_arrange(struct rings *rings)
{
	qsort_r(rings->nodes, rings->count, sizeof(*rings->nodes), compare, (void *)rings->pair_check);
}

uint32_t *rings_find_nearest(const struct rings *rings)
{
	const struct member *members = rings->pair_check->members;
	uint32_t *nearest = memory_new(rings->pair_check->member_count, sizeof(*nearest));

	for (uint32_t place = 0, start = 0; place < rings->count; place++) {
		const struct member *member = &members[rings->nodes[place]], *first = &members[rings->nodes[start]];

		if (!rings_join(rings->pair_check, member, first) ||
		    !text_equal(switch_of(member), switch_of(first)))
			start = place;
		nearest[rings->nodes[place]] = switch_of(member)[0] ? start : place + 1;
	}
	return nearest;
}

size_t rings_plan(const struct rings *rings, enum schedule schedule, size_t round, struct pairing *pairs)
{
	const struct member *members = rings->pair_check->members;
	size_t count = 0;

	for (size_t start = 0, length; start < rings->count; start += length) {
		const uint32_t *ring = rings->nodes + start;

		length = 1;
		while (start + length < rings->count &&
		       rings_join(rings->pair_check, &members[ring[0]], &members[ring[length]]))
			length++;
		if (round >= rounds_count(schedule, length))
			continue;
		for (size_t end = count + rounds_plan(schedule, length, round, pairs + count); count < end; count++)
			pairs[count] = pairing_of(ring[pairs[count].a], ring[pairs[count].b]);
	}
	return count;
}
