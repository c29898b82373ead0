/* Who meets whom. In one round no node has more than one partner, so all of its pairs run at once. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* A node's further ports are not tested between nodes. */
enum { MOST_RAILS = 64 };

/* A bit for each of a node's rails. */
typedef uint64_t rail_set;
#define RAIL(index) ((rail_set)1 << (index))

static inline rail_set rails_all(size_t count)
{
	return count < MOST_RAILS ? RAIL(count) - 1 : UINT64_MAX;
}

struct pairing {
	uint32_t a, b;
};

/* The lower place comes first. */
struct pairing pairing_of(size_t one, size_t other);

/* End 0 is a, and end 1 is b. */
static inline uint32_t pairing_end(struct pairing pair, int end)
{
	return end ? pair.b : pair.a;
}

enum schedule {
	SCHEDULE_ONE_PARTNER,	/* every node meets one other: a round, and another for the odd one out */
	SCHEDULE_OTHER_PARTNER, /* the round that makes a ring of that */
	SCHEDULE_TWO_PARTNERS,	/* a ring: two rounds, and a third to close an odd one */
	SCHEDULE_ALL,
};

size_t rounds_count(enum schedule schedule, size_t nodes);

/* `pairs` has room for nodes / 2. Returns their number. */
size_t rounds_plan(enum schedule schedule, size_t nodes, size_t round, struct pairing *pairs);
