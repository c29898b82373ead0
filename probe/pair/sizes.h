/* The WRITEs of rising sizes that a rail test verifies. */
#pragma once

#include "probe/pair/endpoint.h"

enum { MOST_STEPS = 24 };

/* Each size has a place of its own in the target, so that all can be verified at the end. */
struct sizes {
	size_t bytes[MOST_STEPS], offset[MOST_STEPS + 1];
	int count;
};

struct progress {
	int32_t steps; /* that completed */
	bool has_failed;
};

struct sizes sizes_plan(const struct rail_test_plan *plan);

/* Makes the endpoint's source and target. */
bool sizes_allocate(const struct sizes *sizes, struct endpoint *endpoint, struct error *error);

/* These put what went wrong in the direction's detail. The first also gives a guess at the link's speed. */
struct progress sizes_write_in_turn(const struct sizes *sizes, struct endpoint *endpoint,
				    struct direction *direction, double *ns_per_byte);
struct progress sizes_write_at_once(const struct sizes *sizes, struct endpoint *endpoint,
				    struct direction *direction);

/* How many of the partner's steps arrived intact. */
int32_t sizes_count_intact(const struct sizes *sizes, const struct endpoint *endpoint, int32_t steps);
