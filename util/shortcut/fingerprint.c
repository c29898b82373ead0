#include "util/shortcut/fingerprint.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "util/hash.h"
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
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	uint64_t hash = HASH_START;
	ssize_t got = 0;
	char bytes[4096];

	if (fd < 0)
		return of_failure();
	for (; most_bytes && (got = read(fd, bytes, MIN(most_bytes, sizeof(bytes)))) > 0; most_bytes -= (size_t)got)
		hash = hash_add(hash, bytes, (size_t)got);
	if (got < 0)
		hash = of_failure();
	close(fd);
	return hash;
}

static uint64_t take_listing(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_DIRECTORY);
	struct dirent64 entries[16];
	uint64_t sum = 0;
	long got;

	if (fd < 0)
		return of_failure();
	while ((got = syscall(SYS_getdents64, fd, entries, sizeof(entries))) > 0) {
		for (const char *at = (const char *)entries; at < (const char *)entries + got;
		     at += ((const struct dirent64 *)at)->d_reclen)
			sum += fingerprint_of_name(at + offsetof(struct dirent64, d_name));
	}
	if (got < 0)
		sum = of_failure();
	close(fd);
	return sum;
}

/* To word the error of a path that it can't follow, trust_path would take a lock of libc's. */
bool shortcut_may_open(const char *path)
{
	struct distrust why;

	return access(path, F_OK) == 0 && (!trust_is_needed() || trust_path(path, &why));
}

/* It is opened, since NFS answers a mere stat from its cache. */
static uint64_t take_trusted_file(const char *path)
{
	struct stat status;
	int fd = shortcut_may_open(path) ? open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK) : -1;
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

bool fingerprints_hold_in(const struct shortcut *shortcut, uint32_t lane)
{
	for (const struct shortcut_item *at = shortcut->items; at < shortcut->items + shortcut->count; at++)
		if (at->kind < SHORTCUT_JOB_FILE && at->lane == lane && fingerprint_take(at) != at->fingerprint)
			return false;
	return true;
}
