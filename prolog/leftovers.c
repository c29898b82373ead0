#include "prolog/leftovers.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <syslog.h>
#include <unistd.h>

#include "controller/job_record.h"
#include "record/probe_cache.h"
#include "util/child.h"
#include "util/file.h"
#include "util/job_files.h"

enum { DEADLINE_MS = 5000, BEFORE_TEST_MS = 500, DETACH_MS = 500, DETACHED_SECONDS = 120 };
enum { FEW_JOBS = 16 };

/* How many jobs the last sweep in the background has left. */
static const struct probe_cache kept = {"leftovers", "kept", 0};

struct sweep {
	const struct state *state;
	time_t before;
	bool asks_once_a_job; /* and so misses one whose prolog left no result */
	bool ends_at_running_job;
};

/* A file's time may lag the clock by a tick. */
static bool is_old(const struct sweep *sweep, DIR *folder, const char *name)
{
	struct stat status;

	return fstatat(dirfd(folder), name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
	       status.st_mtime < sweep->before - 1;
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

static bool is_result(const char *name, const char *node)
{
	return job_of(name, node) && text_equal(strrchr(name, '.'), ".result");
}

/* A node whose jobs are all suspended is idle too, so the controller is asked. Meanwhile the job may start anew. */
static void sweep_in_child(void *context, int out)
{
	const struct sweep *sweep = context;
	const char *node = sweep->state->node;
	DIR *folder = opendir(sweep->state->folder);

	(void)out;
	if (!folder)
		return;
	slurm_init(NULL);
	for (const struct dirent *entry; (entry = readdir(folder));) {
		const char *name = entry->d_name;
		uint32_t id = job_of(name, node);

		if ((sweep->asks_once_a_job && id && !is_result(name, node)) || !is_old(sweep, folder, name))
			continue;
		if (strstr(name, FILE_DRAFT_MARK)) {
			unlinkat(dirfd(folder), name, 0);
		} else if (id && job_may_be_running(id)) {
			if (sweep->ends_at_running_job)
				break;
		} else if (id && is_old(sweep, folder, name)) {
			job_files_remove(node, id);
		}
	}
	closedir(folder);
}

void leftovers_remove(const struct state *state, time_t seen_idle_at)
{
	if (state->access == STATE_WRITE)
		child_ask(sweep_in_child, &(struct sweep){state, .before = seen_idle_at}, DEADLINE_MS, NULL, 0);
}

static uint32_t count_jobs(const struct state *state)
{
	DIR *folder = opendir(state->folder);
	uint32_t count = 0;

	for (const struct dirent *entry; folder && (entry = readdir(folder));)
		count += is_result(entry->d_name, state->node);
	if (folder)
		closedir(folder);
	return count;
}

void leftovers_remove_before_test(const struct state *state)
{
	if (state->access == STATE_WRITE && count_jobs(state))
		child_ask(sweep_in_child, &(struct sweep){state, time(NULL), true, true}, BEFORE_TEST_MS, NULL, 0);
}

static void note_kept(const struct state *state)
{
	probe_cache_store(state, &kept, &(uint32_t){count_jobs(state)}, sizeof(uint32_t));
}

static void sweep_in_background(void *context, int out)
{
	const struct state *state = context;
	char path[PATH_MAX];

	closelog();
	state_path(state, kept.subject, "turn", path);

	int lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);

	if (lock < 0 || flock(lock, LOCK_EX | LOCK_NB) < 0 || child_detach(out, DETACHED_SECONDS) != 0)
		return;
	sweep_in_child(&(struct sweep){state, time(NULL), true, false}, -1);
	note_kept(state);
}

void leftovers_remove_if_many(const struct state *state)
{
	uint32_t last_kept = 0;
	int64_t stored_ms;

	probe_cache_load(state, &kept, &last_kept, sizeof(last_kept), &stored_ms);
	if (state->access == STATE_WRITE && count_jobs(state) >= 2 * last_kept + FEW_JOBS)
		child_ask(sweep_in_background, state, DETACH_MS, NULL, 0);
}
