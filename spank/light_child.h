/*
 * Children that can be abandoned, as those of util/child.h, but share our memory. Copying that of a Slurm program
 * costs more than all else that we do for a short job.
 *
 * One may be killed at any point, so its work must allocate nothing, take no lock of libc's and write only to its
 * own stack. What it reads must stay in place after it was abandoned. All share one errno with us.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum light_answer { LIGHT_YES, LIGHT_NO, LIGHT_ABANDONED };

struct light_work {
	bool (*run)(const void *context, size_t index);
	const void *context;
	size_t count; /* of children, which run side by side */
	int kept_fd;  /* the one of our descriptors that they keep, or -1 */
	int64_t deadline_ms;
};

/* Yes if all say so. One that could not be started says no. */
enum light_answer light_children_ask(struct light_work work);
