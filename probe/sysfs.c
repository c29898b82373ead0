#include "probe/sysfs.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h> /* its basename ignores slashes at the end */
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "policy/facts.h"
#include "util/file.h"

/* Declares `name` and fills it from the function's variable arguments. */
#define FORMATTED_PATH(name, format)                                                                               \
	char name[PATH_MAX];                                                                                       \
	va_list values;                                                                                            \
	va_start(values, format);                                                                                  \
	vsnprintf(name, sizeof(name), format, values);                                                             \
	va_end(values)

static bool note_failure(struct sysfs *sysfs)
{
	if (error_lack(errno) == LACK_RESOURCE)
		sysfs->trouble = errno;
	return false;
}

bool sysfs_open(struct sysfs *sysfs, const char *sysroot)
{
	*sysfs = (struct sysfs){.root = open(sysroot ? sysroot : "/", O_PATH | O_DIRECTORY | O_CLOEXEC),
				.is_live = !sysroot};
	return sysfs->root >= 0 && faccessat(sysfs->root, sysroot ? "sys" : "sys/class", X_OK, 0) == 0;
}

void sysfs_close(struct sysfs *sysfs)
{
	if (sysfs->root >= 0)
		close(sysfs->root);
}

bool sysfs_raw_text(struct sysfs *sysfs, char *buffer, size_t size, const char *path)
{
	ssize_t length = file_read_start(sysfs->root, path, buffer, size - 1);

	buffer[length < 0 ? 0 : length] = '\0';
	return length >= 0 || note_failure(sysfs);
}

bool sysfs_text(struct sysfs *sysfs, char *buffer, size_t size, const char *path, ...)
{
	FORMATTED_PATH(file, path);
	return sysfs_raw_text(sysfs, buffer, size, file) && text_trim(buffer);
}

int64_t sysfs_number(struct sysfs *sysfs, int base, const char *path, ...)
{
	char text[32], *end;

	FORMATTED_PATH(file, path);
	sysfs_raw_text(sysfs, text, sizeof(text), file);

	long long number = strtoll(text, &end, base);

	return end == text || number < 0 ? NOT_KNOWN : number;
}

bool sysfs_link(struct sysfs *sysfs, char *buffer, size_t size, const char *path, ...)
{
	char target[PATH_MAX] = "";

	FORMATTED_PATH(link, path);
	buffer[0] = '\0';
	if (readlinkat(sysfs->root, link, target, sizeof(target) - 1) < 0)
		return note_failure(sysfs);
	text_copy(buffer, size, basename(target));
	return true;
}

bool sysfs_exists(struct sysfs *sysfs, const char *path, ...)
{
	struct stat status;

	FORMATTED_PATH(file, path);
	return fstatat(sysfs->root, file, &status, AT_SYMLINK_NOFOLLOW) == 0 || note_failure(sysfs);
}

uint64_t sysfs_inode(struct sysfs *sysfs, const char *path, ...)
{
	struct stat status;

	FORMATTED_PATH(file, path);
	return fstatat(sysfs->root, file, &status, 0) == 0 ? status.st_ino : 0;
}

bool sysfs_contains(struct sysfs *sysfs, const char *text, const char *path, ...)
{
	char content[4096];

	FORMATTED_PATH(file, path);

	ssize_t length = file_read_start(sysfs->root, file, content, sizeof(content));

	return length < 0 ? note_failure(sysfs) : memmem(content, (size_t)length, text, strlen(text)) != NULL;
}

static int is_visible(const struct dirent *entry)
{
	return entry->d_name[0] != '.';
}

struct listing sysfs_list(struct sysfs *sysfs, const char *path, ...)
{
	struct dirent **entries;

	FORMATTED_PATH(folder, path);

	int count = scandirat(sysfs->root, folder, &entries, is_visible, versionsort);

	if (count >= 0)
		return (struct listing){entries, (size_t)count};
	if (error_is_ours(errno))
		sysfs->trouble = errno;
	return (struct listing){0};
}

const char *listing_name(const struct listing *listing, size_t index)
{
	return listing->entries[index]->d_name;
}

void listing_free(struct listing *listing)
{
	for (size_t i = 0; i < listing->count; i++)
		free(listing->entries[i]);
	free(listing->entries);
	*listing = (struct listing){0};
}
