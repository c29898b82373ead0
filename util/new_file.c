#include "util/new_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "util/file.h"

bool file_create(const char *path, const void *bytes, size_t size, mode_t mode, struct error *error)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);

	if (fd < 0 && errno == EEXIST)
		return error_set(error, "%s exists already; move it away, or give --output another name", path);
	if (fd < 0)
		return error_set(error, "%s: %s", path, strerror(errno));

	bool written = file_write_all(fd, bytes, size);

	if (close(fd) == 0 && written)
		return true;
	error_set(error, "%s: %s", path, strerror(errno));
	unlink(path);
	return false;
}
