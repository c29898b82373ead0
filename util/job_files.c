#include "util/job_files.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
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
	DIR *folder = opendir(STATE_DIRECTORY);
	bool found = false;

	for (const struct dirent *entry; folder && !found && (entry = readdir(folder));) {
		const char *after_node = entry->d_name + strlen(node);
		char *end;

		if (text_starts(entry->d_name, node) && *after_node == '.')
			found = strtoul(after_node + 1, &end, 10) != job_id && text_equal(end, ".result");
	}
	if (folder)
		closedir(folder);
	return found;
}
