#include "policy/meeting.h"

#include <string.h>
#include <sys/param.h>

#include "util/hash.h"
#include "util/text.h"

enum { MOST_CANDIDATES = 4, GLANCES_IN_MEET = 20, MOST_MISSES = 3, GIVEN_UP_MS = 60 * 60 * 1000 };
enum { BITS_OF_NAME = 3 };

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

void meetings_add_meeting(struct meetings *meetings, int64_t now_ms)
{
	meetings->misses = 0;
	meetings->met_ms = now_ms;
	meetings->trouble[0] = '\0';
}

static size_t bit_of(const struct meetings *meetings, const char *node, uint64_t which)
{
	return (hash_term(hash_add(HASH_START, node, strlen(node)), which) >> 32) %
	       (8 * sizeof(meetings->passed_with));
}

void meetings_add_pass(struct meetings *meetings, const char *node)
{
	for (uint64_t which = 0; which < BITS_OF_NAME; which++) {
		size_t bit = bit_of(meetings, node, which);

		meetings->passed_with[bit / 8] |= (uint8_t)(1 << bit % 8);
	}
}

bool meetings_have_passed_with(const struct meetings *meetings, const char *node)
{
	for (uint64_t which = 0; which < BITS_OF_NAME; which++) {
		size_t bit = bit_of(meetings, node, which);

		if (!(meetings->passed_with[bit / 8] & 1 << bit % 8))
			return false;
	}
	return true;
}

void meetings_forget_passes(struct meetings *meetings)
{
	memset(meetings->passed_with, 0, sizeof(meetings->passed_with));
}
