#include "util/shortcut/line.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/file.h"

char *line_frame(const char *text)
{
	char *framed;

	return asprintf(&framed, "\n%s\n", text) < 0 ? NULL : framed;
}

bool line_append(int fd, const char *framed)
{
	struct stat status = {0};
	char last = '\n';

	/* A line that was torn must not take this one with it. */
	if (fstat(fd, &status) < 0 || (status.st_size > 0 && pread(fd, &last, 1, status.st_size - 1) < 0))
		last = '\0';
	framed += last == '\n';
	/* One write, so that the lines of jobs which start together don't mix. */
	return file_write_all(fd, framed, strlen(framed));
}
