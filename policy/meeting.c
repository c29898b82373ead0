#include "policy/meeting.h"

#include <sys/param.h>

#include "util/text.h"

enum { MOST_CANDIDATES = 4, GLANCES_IN_MEET = 20, MOST_MISSES = 3, GIVEN_UP_MS = 60 * 60 * 1000 };

/* The last node would have nobody left to meet. */
size_t meeting_candidate_count(size_t expected_nodes)
{
	return expected_nodes < 2 ? 0 : MIN(expected_nodes - 1, MOST_CANDIDATES);
}

int64_t meeting_glance_ms(int64_t meet_ms)
{
	return meet_ms / GLANCES_IN_MEET;
}

bool meetings_have_given_up(const struct meetings *meetings, int64_t now_ms)
{
	return meetings->misses >= MOST_MISSES && now_ms - meetings->missed_ms < GIVEN_UP_MS;
}

bool meeting_is_worth_waiting_for(const struct meetings *meetings, bool host_answers, int64_t now_ms)
{
	return !meetings->misses || (host_answers && !meetings_have_given_up(meetings, now_ms));
}

bool meetings_are_working(const struct meetings *meetings)
{
	return meetings->met_ms && meetings->misses < MOST_MISSES;
}

void meetings_add_miss(struct meetings *meetings, const char *trouble, int64_t now_ms)
{
	meetings->misses = MIN(meetings->misses + 1, MOST_MISSES);
	meetings->missed_ms = now_ms;
	TEXT_COPY(meetings->trouble, trouble);
}

void meetings_add_meeting(struct meetings *meetings, bool has_passed, int64_t now_ms)
{
	*meetings = (struct meetings){.met_ms = now_ms, .has_passed = meetings->has_passed || has_passed};
}
