/* What a job's nodes have found out together about their RoCE rails. All zero where they have not met. */
#pragma once

#include <stdbool.h>

struct rail_reach {
	/* Whether one rail reaches another. */
	enum crossing { CROSSING_UNKNOWN, CROSSING_WORKS, CROSSING_FAILS } crossing;
	bool was_tested; /* and not remembered */

	/* Shared: on every node of the job, like rails are in the same IP subnet. */
	enum like_subnets { SUBNETS_UNKNOWN, SUBNETS_SHARED, SUBNETS_DIFFER } subnets;
};
