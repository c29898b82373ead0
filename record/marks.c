#include "record/marks.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "util/log.h"

struct marks marks_in(const char *parent, const char *node, const char *kind)
{
	struct marks marks;

	TEXT_FORMAT(marks.folder, "%s/%s.%s", parent, node, kind);
	return marks;
}

bool marks_add(const struct marks *marks, const char *name)
{
	char path[PATH_MAX];

	TEXT_FORMAT(path, "%s/%s", marks->folder, name);
	mkdir(marks->folder, 0700);

	int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);

	if (fd < 0)
		log_error("%s: %s", path, strerror(errno));
	return fd >= 0 && close(fd) == 0;
}

void marks_remove(const struct marks *marks, const char *name)
{
	char path[PATH_MAX];

	TEXT_FORMAT(path, "%s/%s", marks->folder, name);
	unlink(path);
}

size_t marks_visit(const struct marks *marks, mark_visitor *visit, void *context)
{
	DIR *folder = opendir(marks->folder);
	struct stat status;
	size_t count = 0;

	if (!folder)
		return 0;
	for (const struct dirent *entry; (entry = readdir(folder));) {
		if (fstatat(dirfd(folder), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) < 0 ||
		    !S_ISREG(status.st_mode))
			continue;
		count++;
		/* One from the future, after the clock was set back, must not stand for ever. */
		if (visit)
			visit(context, entry->d_name, llabs(time(NULL) - status.st_mtime));
	}
	closedir(folder);
	return count;
}
