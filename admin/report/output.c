#include "admin/report/output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "admin/cli/complain.h"
#include "util/file.h"
#include "util/memory.h"

void output_open(struct output *output, const char *path)
{
	*output = (struct output){.stream = stdout};
	if (!path || text_equal(path, "-"))
		return;
	output->path = path;
	output->stream = memory_check(open_memstream(&output->text, &output->size));
}

/* Its owner, group, mode and access list. A group that we can't keep loses its rights, or ours would gain them. */
static bool copy_access(int fd, const char *path, const struct stat *old)
{
	static const char name[] = "system.posix_acl_access";
	static char list[XATTR_SIZE_MAX];
	ssize_t size = lgetxattr(path, name, list, sizeof(list));

	if (fchown(fd, old->st_uid, old->st_gid) < 0 && fchown(fd, (uid_t)-1, old->st_gid) < 0)
		return fchmod(fd, old->st_mode & (S_IRWXU | S_IRWXO)) == 0;
	if (size > 0)
		return fsetxattr(fd, name, list, (size_t)size, 0) == 0;
	fremovexattr(fd, name);
	return fchmod(fd, old->st_mode & ACCESSPERMS) == 0;
}

static bool replace(const struct output *output, struct error *error)
{
	char draft[PATH_MAX];
	struct stat old;
	bool exists = lstat(output->path, &old) == 0;
	mode_t mask = umask(0);

	umask(mask);
	/* A rename would put a plain file in the place of /dev/null or /dev/stdout. */
	if (exists && !S_ISREG(old.st_mode))
		return error_set(error, "%s: is not a regular file; use --output - and redirect", output->path);
	if (!exists)
		return file_replace(output->path, output->text, output->size, 0644 & ~mask, error);
	TEXT_FORMAT(draft, "%s" FILE_DRAFT_MARK "XXXXXX", output->path);

	int fd = mkostemp(draft, O_CLOEXEC);

	if (fd < 0)
		return error_set(error, "%s: %s", output->path, strerror(errno));

	bool is_written = copy_access(fd, output->path, &old) && file_write_all(fd, output->text, output->size);

	if (close(fd) == 0 && is_written && rename(draft, output->path) == 0)
		return true;
	error_set(error, "%s: %s", output->path, strerror(errno));
	unlink(draft);
	return false;
}

int output_close(struct output *output)
{
	struct error error;

	if (!output->path)
		return 0;
	fclose(output->stream);
	memory_check(output->text);

	bool is_written = replace(output, &error);

	free(output->text);
	return is_written ? 0 : complain("%s", error.text);
}
