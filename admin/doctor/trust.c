/* Root runs what these paths lead to, so whoever can change any step on the way is root. */
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "admin/doctor/doctor.h"

enum { MOST_LINKS = 40 };

static bool step_is_safe(const struct patient *patient, const char *path, const char *step,
			 const struct stat *status, bool is_last)
{
	/* In a sticky folder, others can't replace what is root's. */
	bool is_open = !S_ISLNK(status->st_mode) && (status->st_mode & (S_IWGRP | S_IWOTH)) &&
		       (is_last || !(status->st_mode & S_ISVTX));

	if (status->st_uid != 0)
		doctor_note(patient, VERDICT_FAIL, doctor_change("chown -h root %s", step),
			    "root relies on %s, but %s belongs to uid %u", path, step, status->st_uid);
	else if (is_open)
		doctor_note(patient, VERDICT_FAIL, doctor_change("chmod go-w %s", step),
			    "root relies on %s, but others can write to %s", path, step);
	return status->st_uid == 0 && !is_open;
}

static bool walk(const struct patient *patient, const char *path, bool may_be_absent)
{
	char left[PATH_MAX], reached[PATH_MAX] = "", name[PATH_MAX], step[PATH_MAX], target[PATH_MAX];
	struct stat status;
	int links = 0;

	TEXT_FORMAT(left, "./%s", path);
	if (path[0] != '/' && getcwd(target, sizeof(target)))
		TEXT_FORMAT(left, ".%s/%s", target, path);
	for (const char *rest = left; text_next_item(&rest, '/', name, sizeof(name));) {
		if (!name[0])
			continue;
		TEXT_FORMAT(step, "%s/%s", reached, text_equal(name, ".") ? "" : name);
		if (lstat(step, &status) < 0 || links > MOST_LINKS) {
			int cause = links > MOST_LINKS ? ELOOP : errno;

			if (may_be_absent && cause == ENOENT && !rest[0])
				return true;
			doctor_note(patient, cause == EACCES ? VERDICT_UNKNOWN : VERDICT_FAIL,
				    cause == EACCES ? "run this as root" : doctor_change("install %s", path),
				    "%s: %s", path, strerror(cause));
			return false;
		}
		if (!step_is_safe(patient, path, step, &status, !rest[0]))
			return false;

		ssize_t length = S_ISLNK(status.st_mode) ? readlink(step, target, sizeof(target)) : 0;

		if (length > 0) {
			TEXT_FORMAT(name, "%.*s/%s", (int)length, target, rest);
			TEXT_COPY(left, name);
			rest = left;
			links++;
			if (target[0] == '/')
				reached[0] = '\0';
		} else if (!text_equal(name, ".")) {
			TEXT_COPY(reached, step);
		}
	}
	return true;
}

bool path_is_trusted(const struct patient *patient, const char *path)
{
	return walk(patient, path, false);
}

bool folder_is_trusted(const struct patient *patient, const char *path)
{
	struct stat status;

	if (lstat(path, &status) < 0 || S_ISDIR(status.st_mode))
		return walk(patient, path, true);
	doctor_note(patient, VERDICT_FAIL, doctor_change("rm %s", path),
		    "%s is not itself a folder, so nothing is stored there", path);
	return false;
}
