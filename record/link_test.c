#include "record/link_test.h"

#include "record/probe_cache.h"

enum { LINK_TEST_FORMAT = 1 };

static const struct probe_cache cache = {"peers", "met", LINK_TEST_FORMAT};

struct meetings link_test_load(const struct state *state)
{
	struct meetings meetings;
	int64_t stored_ms;

	return probe_cache_load(state, &cache, &meetings, sizeof(meetings), &stored_ms) ? meetings
											: (struct meetings){0};
}

void link_test_store(const struct state *state, const struct meetings *meetings)
{
	probe_cache_store(state, &cache, meetings, sizeof(*meetings));
}

bool link_test_has_met(const struct state *state)
{
	struct meetings meetings = link_test_load(state);

	return meetings_are_working(&meetings);
}
