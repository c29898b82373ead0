#include "policy/pairs/rounds.h"

size_t rounds_count(enum schedule schedule, size_t nodes)
{
	if (nodes <= 2)
		return nodes / 2;
	if (schedule == SCHEDULE_ALL)
		return nodes - 1 + nodes % 2;
	return (schedule == SCHEDULE_TWO_PARTNERS ? 2 : 1) + nodes % 2;
}

static struct pairing pairing(size_t a, size_t b)
{
	return (struct pairing){(uint32_t)(a < b ? a : b), (uint32_t)(a < b ? b : a)};
}

/* The circle method: one place stays, the others turn. With an odd count, that place is empty. */
static size_t plan_tournament(size_t nodes, size_t round, struct pairing *pairs)
{
	size_t turning = nodes - 1 + nodes % 2, count = 0;

	if (turning < nodes)
		pairs[count++] = pairing(round, turning);
	for (size_t step = 1; step <= turning / 2; step++)
		pairs[count++] = pairing((round + step) % turning, (round + turning - step) % turning);
	return count;
}

size_t rounds_plan(enum schedule schedule, size_t nodes, size_t round, struct pairing *pairs)
{
	size_t count = 0;

	if (schedule == SCHEDULE_ALL)
		return plan_tournament(nodes, round, pairs);
	if (nodes % 2 && round + 1 == rounds_count(schedule, nodes)) {
		pairs[0] = pairing(0, nodes - 1);
		return 1;
	}
	for (; count < nodes / 2; count++)
		pairs[count] = pairing(round + 2 * count, (round + 2 * count + 1) % nodes);
	return count;
}
