#include "probe/patience.h"

#include <sched.h>

#include "util/clock.h"

enum { LONGEST_LIVE_GAP_MS = 20 };

struct patience patience_start(int64_t duration_ms)
{
	return (struct patience){.left_ms = duration_ms, .last_ms = clock_now_ms()};
}

bool patience_remains(struct patience *patience)
{
	/* A software device may need this very core to make progress. */
	sched_yield();

	int64_t now_ms = clock_now_ms();

	if (now_ms - patience->last_ms <= LONGEST_LIVE_GAP_MS)
		patience->left_ms -= now_ms - patience->last_ms;
	patience->last_ms = now_ms;
	return patience->left_ms > 0;
}
