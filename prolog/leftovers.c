#include "prolog/leftovers.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "controller/job_record.h"
#include "util/child.h"
#include "util/file.h"
#include "util/job_files.h"

enum { DEADLINE_MS = 5000 };

struct sweep {
	const struct state *state;
	time_t seen_idle_at;
};

/* A file's time may lag the clock by a tick. */
static bool is_old(const struct sweep *sweep, DIR *folder, const char *name)
{
	struct stat status;

	return fstatat(dirfd(folder), name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
	       status.st_mtime < sweep->seen_idle_at - 1;
}

/* Of NODE.JOB.KIND and job.JOB; 0 for any other name. */
static uint32_t job_of(const char *name, const char *node)
{
	const char *rest = text_starts(name, "job.") ? name + strlen("job") : text_after_prefix((char *)name, node);
	char *end;

	if (!rest || *rest != '.')
		return 0;

	unsigned long id = strtoul(rest + 1, &end, 10);

	return id <= UINT32_MAX && (*end == '.' || !*end) ? (uint32_t)id : 0;
}

/* A node whose jobs are all suspended is idle too, so the controller is asked. Meanwhile the job may start anew. */
static void sweep_in_child(void *context, int out)
{
	const struct sweep *sweep = context;
	DIR *folder = opendir(sweep->state->folder);

	(void)out;
	if (!folder)
		return;
	slurm_init(NULL);
	for (const struct dirent *entry; (entry = readdir(folder));) {
		uint32_t id = job_of(entry->d_name, sweep->state->node);

		if (!is_old(sweep, folder, entry->d_name))
			continue;
		if (strstr(entry->d_name, FILE_DRAFT_MARK))
			unlinkat(dirfd(folder), entry->d_name, 0);
		else if (id && !job_may_be_running(id) && is_old(sweep, folder, entry->d_name))
			job_files_remove(sweep->state->node, id);
	}
	closedir(folder);
}

void leftovers_remove(const struct state *state, time_t seen_idle_at)
{
	if (state->access == STATE_WRITE)
		child_ask(sweep_in_child, &(struct sweep){state, seen_idle_at}, DEADLINE_MS, NULL, 0);
}
