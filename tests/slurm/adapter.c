/*
 * For LD_PRELOAD: the verbs double as a node's adapter, with a cable to every other node's. With DROPS_FROM_BYTES
 * set, what this node sends of that size or more is lost on the cable. What it receives is not.
 */
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "tests/doubles/verbs.h"
#include "util/text.h"

__attribute__((constructor)) static void plug_in(void)
{
	const char *given = getenv("DROPS_FROM_BYTES");
	int64_t bytes;

	verbs_reset(IBV_LINK_LAYER_INFINIBAND);
	verbs->device_count = VERBS_MOST_DEVICES;
	verbs->has_cable = true;
	if (given && text_to_number(given, 10, INT32_MAX, &bytes))
		verbs->trouble = (struct verbs_trouble){FAULT_ERROR_COMPLETION, IBV_WR_RDMA_WRITE, (uint32_t)bytes,
							INT32_MAX};
}

enum { BYTES_IN_NS = 2, TICK_NS = 500, SECOND_NS = 1000000000 };

/*
 * The double moves bytes at the pace of a processor that many clusters share, and a starved node would pass for a
 * slow link. So in a process that has sent over the cable, time goes by the bytes.
 */
int cable_clock(clockid_t clock, struct timespec *now) __asm__("clock_gettime");

int cable_clock(clockid_t clock, struct timespec *now)
{
	static int64_t base_ns;

	if (clock != CLOCK_MONOTONIC || !verbs_bytes_across || !base_ns) {
		int status = (int)syscall(SYS_clock_gettime, clock, now);

		if (clock == CLOCK_MONOTONIC && verbs_bytes_across)
			base_ns = now->tv_sec * SECOND_NS + now->tv_nsec - verbs_bytes_across / BYTES_IN_NS;
		return status;
	}
	base_ns += TICK_NS;

	int64_t now_ns = base_ns + verbs_bytes_across / BYTES_IN_NS;

	*now = (struct timespec){now_ns / SECOND_NS, now_ns % SECOND_NS};
	return 0;
}
