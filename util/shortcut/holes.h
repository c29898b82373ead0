/* Where a shortcut's texts differ from job to job. */
#pragma once

#include <stdint.h>

#define HOLE "\037"
#define HOLE_JOB HOLE "J"
#define HOLE_PARTITION HOLE "P"
#define HOLE_TIME HOLE "T"
#define HOLE_PLACE HOLE "H" /* among the records of its second */
#define HOLE_BEGAN HOLE "B"

struct hole_values {
	uint32_t job, place;
	int64_t time, began;
	const char *partition;
};

/* For the caller to free. NULL for a hole that is not known, or a partition whose name a record would have to
 * quote. */
char *holes_fill(const char *text, const struct hole_values *values);
