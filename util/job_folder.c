#include "util/job_folder.h"

#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/contract.h"
#include "util/file.h"

bool job_folder_open_to(uid_t owner, const char *path, bool is_folder, struct error *error)
{
	return owner == geteuid() || file_let_read(path, owner, is_folder, error);
}

bool job_folder_list_as_running(const char *node, const char *settings)
{
	unsigned char random[12] = {0};
	char path[PATH_MAX];

	if (getrandom(random, sizeof(random), GRND_NONBLOCK) < 0)
		return false;
	TEXT_FORMAT(path, RUNNING_FOLDER "/%s.", node);
	for (size_t i = 0; i < sizeof(random); i++)
		TEXT_APPEND(path, "%c", 'a' + random[i] % 26);
	mkdir(RUNNING_FOLDER, 0755);
	return link(settings, path) == 0;
}
