#include "util/inside_job.h"

#include <fcntl.h>
#include <string.h>

#include "util/file.h"

bool process_is_inside_job(void)
{
	char groups[4096] = "";

	file_read_start(AT_FDCWD, "/proc/self/cgroup", groups, sizeof(groups) - 1);
	return strstr(groups, "/step_");
}
