/*
 * For LD_PRELOAD, ahead of the verbs double: notes that a process has sent over the double's cable, which shows a
 * test between nodes. Such a process next looks at the clock.
 */
#include <dlfcn.h>
#include <stdbool.h>
#include <stdint.h>

#include "events.h"

extern int64_t verbs_bytes_across;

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
	return next(clock, now);
}
