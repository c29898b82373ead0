/* A finished pair check in figures. */
#pragma once

#include "policy/pairs/pair_check.h"

struct summary {
	bool is_link_test;
	size_t pairs[MOST_KINDS], rail_tests, unanswered;
	const char *(*kind_title)(unsigned kind);
	size_t cut_short; /* directions too slow to carry the largest message in time */
	int32_t slowest_kbps, median_kbps, median_latency_ns; /* NOT_KNOWN if nothing was measured */
	struct transfer slowest;
	char first_unanswered[256];
};

struct summary summary_of(const struct pair_check *pair_check);

/* One line for the job's owner. */
void summary_describe(const struct summary *summary, char *buffer, size_t size);
