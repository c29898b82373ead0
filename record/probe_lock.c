#include "record/probe_lock.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <string.h>
#include <unistd.h>

#include "util/clock.h"
#include "util/file.h"

enum { HOLDER_FORMAT = 1, RETRY_MS = 5, DYING_MS = 500 };

struct holder {
	int32_t format, pid;
	int64_t since_ms, deadline_ms;
};

/* Any of its threads may be the one, and the others are gone. */
static bool is_blocked_in_kernel(pid_t pid)
{
	char pattern[64];
	glob_t threads = {0};
	bool is_blocked = false;

	TEXT_FORMAT(pattern, "/proc/%d/task/*/stat", pid);
	glob(pattern, GLOB_NOSORT, NULL, &threads);
	for (size_t i = 0; i < threads.gl_pathc && !is_blocked; i++) {
		char status[512] = "";

		file_read_start(AT_FDCWD, threads.gl_pathv[i], status, sizeof(status) - 1);
		is_blocked = strchr(status, ')') && text_starts(strrchr(status, ')'), ") D");
	}
	globfree(&threads);
	return is_blocked;
}

static bool is_held_by_abandoned(int fd, int64_t stuck_after_ms, struct probe_result *refusal)
{
	struct flock lock = {.l_type = F_WRLCK};
	struct holder holder;

	if (fcntl(fd, F_GETLK, &lock) < 0 || lock.l_type == F_UNLCK ||
	    pread(fd, &holder, sizeof(holder), 0) != sizeof(holder) || holder.format != HOLDER_FORMAT ||
	    holder.pid != lock.l_pid || clock_now_ms() < holder.deadline_ms + DYING_MS)
		return false;

	int64_t blocked_ms = clock_now_ms() - holder.since_ms;
	bool is_stuck = blocked_ms >= stuck_after_ms && is_blocked_in_kernel(holder.pid);

	*refusal = probe_result_of(is_stuck ? PROBE_STUCK : PROBE_TIMED_OUT,
				   "has held an earlier probe (pid %d) for %lld s", holder.pid,
				   (long long)(blocked_ms / 1000));
	return true;
}

bool probe_lock_take(const struct state *state, struct probe_lock *request, struct probe_result *refusal)
{
	char path[PATH_MAX];

	if (state->access == STATE_NONE)
		return true;
	state_path(state, request->subject, "turn", path);

	/* For root alone: whoever can open the file can hold its lock. */
	int fd = open(path, state->access == STATE_WRITE ? O_RDWR | O_CREAT : O_RDONLY, 0600);

	if (fd < 0)
		return true;
	request->held_fd = fd + 1;
	if (state->access == STATE_READ)
		return !is_held_by_abandoned(fd, request->stuck_after_ms, refusal);
	while (fcntl(fd, F_SETLK, &(struct flock){.l_type = F_WRLCK}) < 0 && (errno == EAGAIN || errno == EACCES)) {
		if (is_held_by_abandoned(fd, request->stuck_after_ms, refusal))
			return false;
		if (clock_now_ms() > request->deadline_ms) {
			*refusal = probe_result_of(PROBE_TIMED_OUT,
						   "was busy with another job's probe until the deadline");
			return false;
		}
		clock_sleep_ms(RETRY_MS);
	}

	struct holder holder = {HOLDER_FORMAT, getpid(), clock_now_ms(), request->deadline_ms};

	/* If the disk is full, those who come later wait out their deadline instead. */
	file_write_all(fd, &holder, sizeof(holder));
	return true;
}

void probe_lock_release(struct probe_lock *request)
{
	if (request->held_fd)
		close(request->held_fd - 1);
	request->held_fd = 0;
}
