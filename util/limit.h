#pragma once

#include <stdint.h>
#include <sys/resource.h>
#include <unistd.h>

/* How much memory this process may register with an adapter. The limit does not bind root. */
static inline int64_t limit_lockable_bytes(void)
{
	struct rlimit limit;

	if (geteuid() == 0 || getrlimit(RLIMIT_MEMLOCK, &limit) < 0 || limit.rlim_cur > INT64_MAX)
		return INT64_MAX;
	return (int64_t)limit.rlim_cur;
}
