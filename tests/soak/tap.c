/*
 * For LD_PRELOAD, ahead of the verbs double: notes that a process has sent over the double's cable, which shows a
 * test between nodes. Such a process next looks at the clock. It also slows the cable, or each full check would
 * copy a gigabyte.
 */
#include <dlfcn.h>
#include <stdbool.h>
#include <stdint.h>

#include "events.h"

extern int64_t verbs_bytes_across;

enum { NS_FOR_A_BYTE = 16, SECOND_NS = 1000000000 };

static const char *node, *job;

/* The program clears its environment. */
__attribute__((constructor)) static void remember_job(void)
{
	node = variable("SLURMD_NODENAME");
	job = variable("SLURM_JOB_ID");
}

int tapped_clock(clockid_t clock, struct timespec *now) __asm__("clock_gettime");

int tapped_clock(clockid_t clock, struct timespec *now)
{
	static int (*next)(clockid_t, struct timespec *);
	static bool has_sent;

	if (!next)
		*(void **)&next = dlsym(RTLD_NEXT, "clock_gettime");
	if (verbs_bytes_across && !has_sent) {
		has_sent = true;
		note_for(node, job, FOLDER, "sent", "prolog");
	}

	int status = next(clock, now);

	if (clock == CLOCK_MONOTONIC) {
		int64_t ns = now->tv_nsec + verbs_bytes_across * NS_FOR_A_BYTE;

		*now = (struct timespec){now->tv_sec + ns / SECOND_NS, ns % SECOND_NS};
	}
	return status;
}
