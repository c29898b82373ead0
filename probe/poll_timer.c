#include "probe/poll_timer.h"

#include <sched.h>
#include <unistd.h>

#include "util/clock.h"

enum { LONGEST_LIVE_GAP_MS = 20, SPIN_MS = 3, NAP_US = 500 };

bool poll_timer_remains(struct poll_timer *timer)
{
	if (!timer->started_ms)
		timer->started_ms = timer->last_ms = clock_now_ms();
	/* A software device may need this very core to make progress. */
	if (timer->last_ms - timer->started_ms < SPIN_MS)
		sched_yield();
	else
		usleep(NAP_US);

	int64_t now_ms = clock_now_ms();

	if (now_ms - timer->last_ms <= LONGEST_LIVE_GAP_MS)
		timer->left_ms -= now_ms - timer->last_ms;
	timer->last_ms = now_ms;
	return timer->left_ms > 0;
}
