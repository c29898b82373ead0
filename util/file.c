#include "util/file.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "util/memory.h"

static ssize_t read_and_close(int fd, char *buffer, size_t size)
{
	size_t used = 0;
	ssize_t got = 0;

	while (used < size && (got = TEMP_FAILURE_RETRY(read(fd, buffer + used, size - used))) > 0)
		used += (size_t)got;

	int cause = errno;

	close(fd);
	errno = cause;
	return got < 0 ? -1 : (ssize_t)used;
}

ssize_t file_read_start(int directory, const char *path, void *buffer, size_t size)
{
	int fd = openat(directory, path, O_RDONLY | O_CLOEXEC | O_NOCTTY);

	return fd < 0 ? -1 : read_and_close(fd, buffer, size);
}

static bool is_readable_whole(int fd, const char *path, size_t most, struct stat *status, struct error *error)
{
	if (fd < 0 || fstat(fd, status) < 0)
		return error_set(error, "%s: %s", path, strerror(errno));
	if (!S_ISREG(status->st_mode))
		return error_set(error, "%s: not a regular file", path);
	if ((size_t)status->st_size > most)
		return error_set(error, "%s: larger than the limit of %zu MiB", path, most >> 20);
	return true;
}

char *file_read_whole(const char *path, size_t most, size_t *size, struct error *error)
{
	/* O_NONBLOCK, or a FIFO would hold us before we could refuse it. */
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
	struct stat status;

	if (!is_readable_whole(fd, path, most, &status, error)) {
		if (fd >= 0)
			close(fd);
		return NULL;
	}

	/* The plugin reads so too, and must not exit for lack of memory. */
	char *content = calloc((size_t)status.st_size + 1, 1);

	if (!content) {
		close(fd);
		error_set(error, "%s: %s", path, strerror(ENOMEM));
		return NULL;
	}

	ssize_t got = read_and_close(fd, content, (size_t)status.st_size);

	if (got < 0) {
		error_set(error, "%s: %s", path, strerror(errno));
		free(content);
		return NULL;
	}
	*size = (size_t)got;
	return content;
}

char *file_beside(const char *file, const char *name, char path[PATH_MAX])
{
	text_format(path, PATH_MAX, "%.*s%s", name[0] == '/' ? 0 : (int)(basename(file) - file), file, name);
	return path;
}

bool file_write_all(int fd, const void *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t written = TEMP_FAILURE_RETRY(write(fd, (const char *)bytes + done, size - done));

		if (written < 0)
			return false;
		done += (size_t)written;
	}
	return true;
}

static struct posix_acl_xattr_entry acl_entry(uint16_t tag, uint16_t rights, uid_t uid)
{
	return (struct posix_acl_xattr_entry){htole16(tag), htole16(rights), htole32(uid)};
}

bool file_let_read(const char *path, uid_t uid, bool is_folder, struct error *error)
{
	uint16_t rights = is_folder ? ACL_READ | ACL_EXECUTE : ACL_READ;
	struct {
		struct posix_acl_xattr_header header;
		struct posix_acl_xattr_entry entries[5];
	} acl = {{htole32(POSIX_ACL_XATTR_VERSION)},
		 {acl_entry(ACL_USER_OBJ, rights | ACL_WRITE, 0), acl_entry(ACL_USER, rights, uid),
		  acl_entry(ACL_GROUP_OBJ, 0, 0), acl_entry(ACL_MASK, rights, 0), acl_entry(ACL_OTHER, 0, 0)}};

	return lsetxattr(path, "system.posix_acl_access", &acl, sizeof(acl), 0) == 0 ||
	       error_set(error, "%s: can't set an ACL for uid %u: %s", path, uid, strerror(errno));
}

bool file_replace(const char *path, const void *bytes, size_t size, mode_t mode, struct error *error)
{
	char draft[PATH_MAX];

	if (!TEXT_FORMAT(draft, "%s" FILE_DRAFT_MARK "XXXXXX", path))
		return error_set(error, "%s: %s", path, strerror(ENAMETOOLONG));

	int fd = mkostemp(draft, O_CLOEXEC);

	if (fd < 0)
		return error_set(error, "%s: %s", path, strerror(errno));

	bool written = fchmod(fd, mode) == 0 && file_write_all(fd, bytes, size);

	if (close(fd) == 0 && written && rename(draft, path) == 0)
		return true;
	error_set(error, "%s: %s", path, strerror(errno));
	unlink(draft);
	return false;
}
