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
#include "probe/trace.h"
#include "util/file.h"
#include "util/shortcut/fingerprint.h"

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

static void note_bytes(const struct sysfs *sysfs, enum shortcut_kind kind, const char *path, const char *bytes,
		       ssize_t length, size_t most_bytes)
{
	if (trace_is_on())
		trace_note(sysfs, &(struct shortcut_item){kind, .most_bytes = (uint32_t)most_bytes, .path = path,
							  .fingerprint = fingerprint_of_bytes(bytes, length)});
}

static ssize_t read_start(const struct sysfs *sysfs, const char *path, char *buffer, size_t size)
{
	ssize_t length = file_read_start(sysfs->root, path, buffer, size);

	note_bytes(sysfs, SHORTCUT_CONTENT, path, buffer, length, size);
	return length;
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
	ssize_t length = read_start(sysfs, path, buffer, size - 1);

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

	ssize_t length = readlinkat(sysfs->root, link, target, sizeof(target) - 1);

	note_bytes(sysfs, SHORTCUT_LINK, link, target, length, 0);
	buffer[0] = '\0';
	if (length < 0)
		return note_failure(sysfs);
	text_copy(buffer, size, basename(target));
	return true;
}

bool sysfs_exists(struct sysfs *sysfs, const char *path, ...)
{
	struct stat status;

	FORMATTED_PATH(file, path);

	int answer = fstatat(sysfs->root, file, &status, AT_SYMLINK_NOFOLLOW);

	note_bytes(sysfs, SHORTCUT_EXISTENCE, file, "", answer, 0);
	return answer == 0 || note_failure(sysfs);
}

bool sysfs_status(struct sysfs *sysfs, const char *path, struct stat *status)
{
	bool exists = fstatat(sysfs->root, path, status, 0) == 0;

	trace_note(sysfs, &(struct shortcut_item){SHORTCUT_INODE, .path = path,
						  .fingerprint = fingerprint_of_inode(exists ? status : NULL)});
	return exists;
}

uint64_t sysfs_inode(struct sysfs *sysfs, const char *path, ...)
{
	struct stat status;

	FORMATTED_PATH(file, path);
	return sysfs_status(sysfs, file, &status) ? status.st_ino : 0;
}

bool sysfs_contains(struct sysfs *sysfs, const char *text, const char *path, ...)
{
	char content[4096];

	FORMATTED_PATH(file, path);

	ssize_t length = read_start(sysfs, file, content, sizeof(content));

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
	uint64_t fingerprint = count < 0 ? fingerprint_of_bytes("", -1) : 0;

	for (int i = 0; i < count; i++)
		fingerprint += fingerprint_of_name(entries[i]->d_name);
	trace_note(sysfs, &(struct shortcut_item){SHORTCUT_LISTING, .fingerprint = fingerprint, .path = folder});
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
