#include "policy/pairs/rounds.h"

#include <sys/param.h>

size_t rounds_count(enum schedule schedule, size_t nodes)
{
	if (schedule == SCHEDULE_OTHER_PARTNER)
		return nodes > 2;
	if (nodes <= 2)
		return nodes / 2;
	if (schedule == SCHEDULE_ALL)
		return nodes - 1 + nodes % 2;
	return (schedule == SCHEDULE_TWO_PARTNERS ? 2 : 1) + nodes % 2;
}

struct pairing pairing_of(size_t one, size_t other)
{
	return (struct pairing){(uint32_t)MIN(one, other), (uint32_t)MAX(one, other)};
}

/* The circle method: one place stays, the others turn. With an odd count, that place is empty. */
static size_t plan_tournament(size_t nodes, size_t round, struct pairing *pairs)
{
	size_t turning = nodes - 1 + nodes % 2, count = 0;

	if (turning < nodes)
		pairs[count++] = pairing_of(round, turning);
	for (size_t step = 1; step <= turning / 2; step++)
		pairs[count++] = pairing_of((round + step) % turning, (round + turning - step) % turning);
	return count;
}

size_t rounds_plan(enum schedule schedule, size_t nodes, size_t round, struct pairing *pairs)
{
	size_t count = 0;

	if (schedule == SCHEDULE_ALL)
		return plan_tournament(nodes, round, pairs);
	round += schedule == SCHEDULE_OTHER_PARTNER;
	if (nodes % 2 && round + 1 == rounds_count(schedule, nodes)) {
		pairs[0] = pairing_of(0, nodes - 1);
		return 1;
	}
	for (; count < nodes / 2; count++)
		pairs[count] = pairing_of(round + 2 * count, (round + 2 * count + 1) % nodes);
	return count;
}
