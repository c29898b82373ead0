/* The process that copies: when one starts, and how it gets out of the job's way. */
#include <fcntl.h>
#include <sys/file.h>
#include <sys/param.h>
#include <syslog.h>
#include <unistd.h>

#include "record/copy.h"
#include "record/probe_cache.h"
#include "util/child.h"
#include "util/clock.h"
#include "util/file.h"
#include "util/inside_job.h"

enum { ROUTINE_EVERY_MS = 5 * 60 * 1000, DETACH_MS = 500, RESTORE_WAIT_MS = 2000, LOOK_EVERY_MS = 10 };
enum { COPIER_SECONDS = 120 };

static const struct probe_cache last_start = {"copy", "started", 0};

struct copier {
	const struct state *state;
	const char *folder;
};

static int open_lock(const struct state *state)
{
	char path[PATH_MAX];

	state_path(state, "copy", "turn", path);
	return open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
}

/* A mark that the copier removes as it begins, so that a record which comes meanwhile is not left behind. */
static void path_of_request(const struct state *state, char path[PATH_MAX])
{
	state_path(state, "copy", "due", path);
}

static void copy_while_due(const struct copier *copier, int lock)
{
	char request[PATH_MAX];
	struct error error;

	path_of_request(copier->state, request);
	do {
		alarm(COPIER_SECONDS);
		unlink(request);
		if (!copy_now(copier->state, copier->folder, &error))
			syslog(LOG_WARNING, "the records were not copied: %s", error.text);
		flock(lock, LOCK_UN);
	} while (access(request, F_OK) == 0 && flock(lock, LOCK_EX | LOCK_NB) == 0);
}

/* Answers if it has started a copier. */
static void detach(void *context, int out)
{
	const struct copier *copier = context;
	char request[PATH_MAX];

	closelog();
	path_of_request(copier->state, request);
	close(open(request, O_WRONLY | O_CREAT | O_CLOEXEC, 0600));

	int lock = open_lock(copier->state);

	if (lock < 0 || flock(lock, LOCK_EX | LOCK_NB) < 0)
		return;

	pid_t pid = child_detach(out, COPIER_SECONDS);

	if (pid != 0) {
		file_write_all(out, &(bool){pid > 0}, sizeof(bool));
		return;
	}
	openlog("fabric-check", 0, LOG_DAEMON);
	copy_while_due(copier, lock);
}

static bool start(const struct state *state, const char *folder, bool is_urgent)
{
	bool has_started = false;
	int64_t started_ms;

	if (!folder || state->access != STATE_WRITE ||
	    (!is_urgent && probe_cache_load(state, &last_start, &(char){0}, 1, &started_ms) &&
	     clock_now_ms() - started_ms < ROUTINE_EVERY_MS) ||
	    process_is_inside_job())
		return false;
	probe_cache_store(state, &last_start, "", 1);
	child_ask(detach, &(struct copier){state, folder}, DETACH_MS, &has_started, sizeof(has_started));
	return has_started;
}

void copy_start(const struct state *state, const char *folder, bool is_urgent)
{
	start(state, folder, is_urgent);
}

static void await_in_child(void *context, int out)
{
	const struct copier *copier = context;

	(void)out;
	if (copy_is_restored(copier->state->node) || !start(copier->state, copier->folder, true))
		return;
	for (int lock = open_lock(copier->state); lock >= 0 && flock(lock, LOCK_SH | LOCK_NB) < 0;)
		clock_sleep_ms(LOOK_EVERY_MS);
}

void copy_await_restore(const struct state *state, const char *folder, int64_t deadline_ms)
{
	if (folder && state->access == STATE_WRITE)
		child_ask(await_in_child, &(struct copier){state, folder},
			  MIN(RESTORE_WAIT_MS, deadline_ms - clock_now_ms()), NULL, 0);
}
