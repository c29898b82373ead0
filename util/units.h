/* From the units that are stored to those that people read. */
#pragma once

#include <stdint.h>

static inline double in_gbps(int64_t kbps)
{
	return (double)kbps / 1e6;
}

static inline double in_microseconds(int64_t ns)
{
	return (double)ns / 1e3;
}

static inline double in_hours(int64_t seconds)
{
	return (double)seconds / 3600;
}
