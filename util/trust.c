#include "util/trust.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_LINKS = 40, WRITE_BY_OTHERS = S_IWGRP | S_IWOTH };

struct walk {
	const char *path;
	char reached[PATH_MAX]; /* has no links in it */
	char left[PATH_MAX];
	const char *rest; /* of `left` */
	bool is_in_open_folder;
	int links;
};

static uid_t also_trusted;

void trust_also(uid_t account)
{
	also_trusted = account;
}

static bool is_trusted_owner(const struct stat *status)
{
	return status->st_uid == 0 || status->st_uid == also_trusted;
}

static bool cannot_follow(const char *path, int cause, struct distrust *why)
{
	why->cause = cause;
	return error_set(&why->error, "%s: %s", path, strerror(cause));
}

static bool is_safe(const struct walk *walk, const char *step, const struct stat *status, struct distrust *why)
{
	/* In a sticky folder, others can't replace what is root's. */
	bool is_sticky_on_way = (status->st_mode & S_ISVTX) && walk->rest[0];

	if (!is_trusted_owner(status)) {
		why->owner = status->st_uid;
		TEXT_COPY(why->owned, step);
		TEXT_FORMAT(why->remedy, "chown -h root %s", step);
		return error_set(&why->error, "%s belongs to uid %u, so root refuses %s", step, status->st_uid,
				 text_equal(step, walk->path) ? "it" : walk->path);
	}
	if (S_ISLNK(status->st_mode) || !(status->st_mode & WRITE_BY_OTHERS) || is_sticky_on_way)
		return true;
	TEXT_FORMAT(why->remedy, "chmod go-w %s", step);
	return error_set(&why->error, "others can write to %s, so root refuses %s", step,
			 text_equal(step, walk->path) ? "it" : walk->path);
}

static bool follow_link(struct walk *walk, const char *link, struct distrust *why)
{
	char target[PATH_MAX];
	ssize_t length = readlink(link, target, sizeof(target) - 1);

	if (length < 0 || ++walk->links > MOST_LINKS)
		return cannot_follow(walk->path, length < 0 ? errno : ELOOP, why);
	target[length] = '\0';
	if (!TEXT_APPEND(target, "/%s", walk->rest))
		return cannot_follow(walk->path, ENAMETOOLONG, why);
	if (target[0] == '/')
		walk->reached[0] = '\0';
	TEXT_COPY(walk->left, target);
	walk->rest = walk->left;
	return true;
}

/* The empty name is the folder that has been reached. */
static bool take_step(struct walk *walk, const char *name, struct distrust *why)
{
	char step[PATH_MAX];
	struct stat status;

	if (!TEXT_FORMAT(step, "%s/%s", walk->reached, name))
		return cannot_follow(walk->path, ENAMETOOLONG, why);
	if (lstat(step, &status) < 0) {
		why->is_safely_absent = errno == ENOENT && !walk->is_in_open_folder;
		return cannot_follow(walk->path, errno, why);
	}
	if (!is_safe(walk, step, &status, why))
		return false;
	if (S_ISLNK(status.st_mode))
		return follow_link(walk, step, why);
	walk->is_in_open_folder = status.st_mode & WRITE_BY_OTHERS;
	if (name[0])
		TEXT_COPY(walk->reached, step);
	return true;
}

bool trust_path(const char *path, struct distrust *why)
{
	struct walk walk = {.path = path};
	char name[PATH_MAX];

	*why = (struct distrust){0};
	if (path[0] != '/' && !getcwd(walk.left, sizeof(walk.left)))
		return cannot_follow(path, errno, why);
	if (!TEXT_APPEND(walk.left, "%s%s", walk.left[0] ? "/" : "", path))
		return cannot_follow(path, ENAMETOOLONG, why);
	for (walk.rest = walk.left; text_next_item(&walk.rest, '/', name, sizeof(name));)
		if (!take_step(&walk, text_equal(name, ".") ? "" : name, why))
			return false;
	return true;
}

bool trust_path_if_present(const char *path, struct distrust *why)
{
	if (trust_path(path, why) || why->is_safely_absent)
		return true;
	if (why->cause == ENOENT)
		error_set(&why->error, "%s is absent where others could make it, so root refuses it", path);
	return false;
}

/* Most entries need no walk of their own. */
static bool is_plainly_safe(DIR *folder, const char *name)
{
	struct stat status;

	return fstatat(dirfd(folder), name, &status, AT_SYMLINK_NOFOLLOW) == 0 && is_trusted_owner(&status) &&
	       !S_ISLNK(status.st_mode) && !(status.st_mode & WRITE_BY_OTHERS);
}

bool trust_folder_with(const char *folder, const char *names, struct distrust *why)
{
	if (!trust_path_if_present(folder, why))
		return false;

	DIR *entries = opendir(folder);
	bool is_trusted = entries || errno == ENOENT || cannot_follow(folder, errno, why);
	char path[2 * PATH_MAX];

	for (const struct dirent *entry; is_trusted && entries && (entry = readdir(entries));) {
		const char *name = entry->d_name;

		if (text_equal(name, ".") || text_equal(name, "..") || fnmatch(names, name, 0) != 0 ||
		    is_plainly_safe(entries, name))
			continue;
		TEXT_FORMAT(path, "%s/%s", folder, name);
		is_trusted = trust_path_if_present(path, why);
	}
	if (entries)
		closedir(entries);
	return is_trusted;
}

bool trust_own_program(struct distrust *why)
{
	char program[PATH_MAX];

	/* One that an upgrade has just replaced can't be followed. */
	return !trust_is_needed() || !realpath("/proc/self/exe", program) || trust_path(program, why) || why->cause;
}

bool trust_is_needed(void)
{
	return geteuid() == 0;
}
