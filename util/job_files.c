#include "util/job_files.h"

#include <dirent.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/contract.h"
#include "util/text.h"

/* Follows no link, as the folder may not have been vouched for. Returns whether it is there. */
static bool remove_files_in(const char *path, nlink_t most_links)
{
	int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	DIR *folder = fd < 0 ? NULL : fdopendir(fd);
	struct stat status;

	if (!folder) {
		if (fd >= 0)
			close(fd);
		return false;
	}
	for (const struct dirent *entry; (entry = readdir(folder));)
		if (entry->d_name[0] != '.' && fstatat(fd, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
		    status.st_nlink <= most_links)
			unlinkat(fd, entry->d_name, 0);
	closedir(folder);
	return true;
}

/* The result goes last, as a search for leftovers finds the rest by it. */
void job_files_remove(const char *node, uint32_t job_id)
{
	char path[PATH_MAX];

	TEXT_FORMAT(path, BASELINE_PATH_FORMAT, node, job_id);
	unlink(path);
	TEXT_FORMAT(path, TRAFFIC_PATH_FORMAT, node, job_id);
	unlink(path);
	TEXT_FORMAT(path, JOB_FOLDER_FORMAT, job_id);
	if (remove_files_in(path, UINT_MAX)) {
		rmdir(path);
		/* The link whose file has just lost its other name. */
		remove_files_in(RUNNING_FOLDER, 1);
	}
	TEXT_FORMAT(path, RESULT_PATH_FORMAT, node, job_id);
	unlink(path);
}

static bool matches_more_than(const char *pattern, const char *own)
{
	glob_t found = {0};

	glob(pattern, GLOB_NOSORT, NULL, &found);

	size_t count = found.gl_pathc;

	globfree(&found);
	return count > (access(own, F_OK) == 0);
}

bool job_files_of_others_exist(const char *node, uint32_t job_id)
{
	char pattern[PATH_MAX], own[PATH_MAX];

	if (access(STATE_DIRECTORY, R_OK) == 0) {
		TEXT_FORMAT(pattern, STATE_DIRECTORY "/%s.[0-9]*.result", node);
		TEXT_FORMAT(own, RESULT_PATH_FORMAT, node, job_id);
	} else {
		TEXT_FORMAT(pattern, RUNNING_FOLDER "/%s.*", node);
		TEXT_FORMAT(own, JOB_FOLDER_FORMAT, job_id);
	}
	return matches_more_than(pattern, own);
}
