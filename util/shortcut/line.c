#include "util/shortcut/line.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/file.h"
#include "util/memory.h"

bool line_append(int fd, const char *line)
{
	struct stat status = {0};
	char last = '\n', *whole;

	/* A line that was torn must not take this one with it. */
	if (fstat(fd, &status) < 0 || (status.st_size > 0 && pread(fd, &last, 1, status.st_size - 1) < 0))
		last = '\0';
	/* One write, so that the lines of jobs which start together don't mix. */
	whole = memory_check(asprintf(&whole, "%s%s\n", last == '\n' ? "" : "\n", line) < 0 ? NULL : whole);

	bool is_written = file_write_all(fd, whole, strlen(whole));
	int cause = errno;

	free(whole);
	errno = cause;
	return is_written;
}
