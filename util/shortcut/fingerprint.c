#include "util/shortcut/fingerprint.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "util/file.h"
#include "util/hash.h"
#include "util/memory.h"
#include "util/trust.h"

static uint64_t of_failure(void)
{
	return hash_term(0, (uint64_t)errno);
}

uint64_t fingerprint_of_bytes(const void *bytes, ssize_t length)
{
	return length < 0 ? of_failure() : hash_add(HASH_START, bytes, (size_t)length);
}

uint64_t fingerprint_of_inode(const struct stat *status)
{
	return status ? hash_term(hash_term(status->st_ino, status->st_mode), status->st_gid) : of_failure();
}

uint64_t fingerprint_of_version(const struct stat *status)
{
	const int64_t terms[] = {(int64_t)status->st_dev, status->st_size,	  status->st_mtim.tv_sec,
				 status->st_mtim.tv_nsec, status->st_ctim.tv_sec, status->st_ctim.tv_nsec};

	return hash_add(fingerprint_of_inode(status), terms, sizeof(terms));
}

uint64_t fingerprint_of_name(const char *name)
{
	return name[0] == '.' ? 0 : hash_term(hash_add(HASH_START, name, strlen(name)), 0);
}

static uint64_t take_content(const char *path, size_t most_bytes)
{
	char *bytes = memory_check(malloc(most_bytes + 1));
	uint64_t fingerprint = fingerprint_of_bytes(bytes, file_read_start(AT_FDCWD, path, bytes, most_bytes));

	free(bytes);
	return fingerprint;
}

static uint64_t take_listing(const char *path)
{
	DIR *folder = opendir(path);
	uint64_t sum = 0;

	if (!folder)
		return of_failure();
	for (const struct dirent *entry; (entry = readdir(folder));)
		sum += fingerprint_of_name(entry->d_name);
	closedir(folder);
	return sum;
}

/* It is opened, since NFS answers a mere stat from its cache. */
static uint64_t take_trusted_file(const char *path)
{
	struct distrust why;
	struct stat status;
	int fd = !trust_is_needed() || trust_path(path, &why)
			 ? open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK)
			 : -1;
	uint64_t fingerprint = fd >= 0 && fstat(fd, &status) == 0 ? fingerprint_of_version(&status) : 0;

	if (fd >= 0)
		close(fd);
	return fingerprint;
}

uint64_t fingerprint_take(const struct shortcut_item *read)
{
	char target[PATH_MAX];
	struct stat status;

	switch (read->kind) {
	case SHORTCUT_CONTENT:
		return take_content(read->path, read->most_bytes);
	case SHORTCUT_LINK:
		return fingerprint_of_bytes(target, readlink(read->path, target, sizeof(target) - 1));
	case SHORTCUT_EXISTENCE:
		return fingerprint_of_bytes("", lstat(read->path, &status));
	case SHORTCUT_INODE:
		return fingerprint_of_inode(stat(read->path, &status) == 0 ? &status : NULL);
	case SHORTCUT_LISTING:
		return take_listing(read->path);
	default:
		return take_trusted_file(read->path);
	}
}

struct lane {
	const struct shortcut *shortcut;
	uint32_t number;
	bool holds, has_thread;
	pthread_t thread;
};

static void *read_lane(void *context)
{
	struct lane *lane = context;
	const struct shortcut_item *items = lane->shortcut->items;

	lane->holds = true;
	for (size_t i = 0; lane->holds && i < lane->shortcut->count; i++)
		if (items[i].kind < SHORTCUT_JOB_FILE && items[i].lane == lane->number)
			lane->holds = fingerprint_take(&items[i]) == items[i].fingerprint;
	return NULL;
}

bool fingerprints_hold(const struct shortcut *shortcut)
{
	size_t last = 0;
	bool all_hold = true;

	for (size_t i = 0; i < shortcut->count; i++)
		last = MAX(last, shortcut->items[i].lane);
	if (last > shortcut->count)
		return false;

	struct lane *lanes = memory_new(last + 1, sizeof(*lanes));

	/* The last needs no thread of its own, and one that gets none is read in its turn. */
	for (size_t i = 0; i <= last; i++) {
		lanes[i] = (struct lane){.shortcut = shortcut, .number = (uint32_t)i};
		lanes[i].has_thread =
			i > 0 && i < last && pthread_create(&lanes[i].thread, NULL, read_lane, &lanes[i]) == 0;
	}
	for (size_t i = last + 1; i-- > 0;) {
		if (lanes[i].has_thread)
			pthread_join(lanes[i].thread, NULL);
		else if (all_hold)
			read_lane(&lanes[i]);
		all_hold &= lanes[i].holds;
	}
	free(lanes);
	return all_hold;
}
