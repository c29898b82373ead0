#include "util/job_files.h"

#include <dirent.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <unistd.h>

#include "util/contract.h"
#include "util/text.h"

void job_files_remove(const char *node, uint32_t job_id)
{
	char path[PATH_MAX];

	TEXT_FORMAT(path, RESULT_PATH_FORMAT, node, job_id);
	unlink(path);
	TEXT_FORMAT(path, BASELINE_PATH_FORMAT, node, job_id);
	unlink(path);
	TEXT_FORMAT(path, JOB_FOLDER_FORMAT, job_id);

	int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	DIR *folder = fd < 0 ? NULL : fdopendir(fd);

	if (!folder) {
		if (fd >= 0)
			close(fd);
		return;
	}
	for (const struct dirent *entry; (entry = readdir(folder));)
		if (entry->d_name[0] != '.')
			unlinkat(fd, entry->d_name, 0);
	closedir(folder);
	rmdir(path);
}

bool job_files_of_others_exist(const char *node, uint32_t job_id)
{
	char pattern[PATH_MAX], own[PATH_MAX];
	glob_t found = {0};

	TEXT_FORMAT(pattern, STATE_DIRECTORY "/%s.[0-9]*.result", node);
	TEXT_FORMAT(own, RESULT_PATH_FORMAT, node, job_id);
	glob(pattern, GLOB_NOSORT, NULL, &found);

	bool exist = found.gl_pathc > (access(own, F_OK) == 0);

	globfree(&found);
	return exist;
}
