#include "spank/result_file.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/contract.h"
#include "util/text.h"

static int fd = -1;

const char *this_node(void)
{
	const char *name = getenv("SLURMD_NODENAME");

	return name ? name : "this node";
}

uint32_t this_job(spank_t spank)
{
	uint32_t id = 0;

	spank_get_item(spank, S_JOB_ID, &id);
	return id;
}

void result_file_open(spank_t spank)
{
	char path[PATH_MAX];
	struct stat status;

	TEXT_FORMAT(path, RESULT_PATH_FORMAT, this_node(), this_job(spank));
	fd = open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
	if (fd >= 0 && (fstat(fd, &status) < 0 || !S_ISREG(status.st_mode) || status.st_uid != geteuid()))
		result_file_close();
}

char *result_file_read(void)
{
	char *content = fd < 0 ? NULL : calloc(1, RESULT_MOST_BYTES + 1);

	if (content && pread(fd, content, RESULT_MOST_BYTES, 0) > 0 && text_starts(content, RESULT_HEADER))
		return content;
	free(content);
	return NULL;
}

bool result_file_claim(off_t offset)
{
	char mark = 0;
	bool is_ours = flock(fd, LOCK_EX | LOCK_NB) == 0 && pread(fd, &mark, 1, offset) == 1 &&
		       mark == RESULT_UNPRINTED[0] && pwrite(fd, RESULT_PRINTED, 1, offset) == 1;

	flock(fd, LOCK_UN);
	return is_ours;
}

void result_file_close(void)
{
	if (fd >= 0)
		close(fd);
	fd = -1;
}
