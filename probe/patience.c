#include "probe/patience.h"

#include <sched.h>
#include <unistd.h>

#include "util/clock.h"

enum { LONGEST_LIVE_GAP_MS = 20, SPIN_MS = 3, NAP_US = 500 };

struct patience patience_start(int64_t duration_ms)
{
	int64_t now_ms = clock_now_ms();

	return (struct patience){duration_ms, now_ms, now_ms};
}

bool patience_remains(struct patience *patience)
{
	/* A software device may need this very core to make progress. */
	if (patience->last_ms - patience->started_ms < SPIN_MS)
		sched_yield();
	else
		usleep(NAP_US);

	int64_t now_ms = clock_now_ms();

	if (now_ms - patience->last_ms <= LONGEST_LIVE_GAP_MS)
		patience->left_ms -= now_ms - patience->last_ms;
	patience->last_ms = now_ms;
	return patience->left_ms > 0;
}
