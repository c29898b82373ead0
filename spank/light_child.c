#include "spank/light_child.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/clock.h"

/* The guard is a whole page on every architecture. */
enum { GUARD_BYTES = 64 * 1024, STACK_BYTES = 192 * 1024, USUAL_MOST_FD = 1023 };

/* It is never unmapped under a child that may be alive. */
struct room {
	char guard[GUARD_BYTES], stack[STACK_BYTES - 256];
	_Alignas(256) struct start {
		struct light_work work;
		size_t index;
		int alive_fd; /* closes as the child ends */
		pid_t pid;
	} start;
};

static void close_from_to(int first, int last)
{
#ifdef SYS_close_range
	if (first > last || syscall(SYS_close_range, first, last, 0) == 0)
		return;
#endif
	/* Kernels before 5.9. */
	for (int fd = first; fd <= MIN(last, USUAL_MOST_FD); fd++)
		syscall(SYS_close, fd);
}

static int enter(void *context)
{
	const struct start *start = context;
	int low = MIN(start->alive_fd, start->work.kept_fd), high = MAX(start->alive_fd, start->work.kept_fd);

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	close_from_to(0, low - 1);
	close_from_to(low + 1, high - 1);
	close_from_to(high + 1, INT32_MAX);
	return start->work.run(start->work.context, start->index) ? LIGHT_YES : LIGHT_NO;
}

/* No handler of Slurm's may run in a child, and its end sends Slurm no SIGCHLD. */
static void start_all(struct room *rooms, struct light_work work, int alive_fd)
{
	sigset_t all, before;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	for (size_t i = 0; i < work.count; i++) {
		struct start *start = &rooms[i].start;

		*start = (struct start){work, i, alive_fd, -1};
		if (mprotect(rooms[i].guard, GUARD_BYTES, PROT_NONE) == 0)
			start->pid = clone(enter, start, CLONE_VM, start);
	}
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static bool all_end_by(int alive_fd, int64_t deadline_ms)
{
	struct pollfd watched = {.fd = alive_fd};
	int ready;

	do {
		int64_t left_ms = deadline_ms - clock_now_ms();

		ready = poll(&watched, 1, (int)MAX(left_ms, 0));
	} while (ready < 0 && clock_now_ms() < deadline_ms);
	return ready > 0;
}

static enum light_answer collect(struct room *rooms, size_t count, bool have_ended)
{
	bool all_say_yes = true;

	for (size_t i = 0; i < count; i++) {
		pid_t pid = rooms[i].start.pid;
		int status = -1;

		if (pid > 0 && have_ended)
			TEMP_FAILURE_RETRY(waitpid(pid, &status, (int)__WCLONE));
		else if (pid > 0)
			kill(pid, SIGKILL);
		all_say_yes &= status == 0;
	}
	if (!have_ended)
		return LIGHT_ABANDONED;
	munmap(rooms, count * sizeof(*rooms));
	return all_say_yes ? LIGHT_YES : LIGHT_NO;
}

enum light_answer light_children_ask(struct light_work work)
{
	enum light_answer answer = LIGHT_NO;
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return answer;

	struct room *rooms = mmap(NULL, work.count * sizeof(*rooms), PROT_READ | PROT_WRITE,
				  MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);

	if (rooms != MAP_FAILED)
		start_all(rooms, work, ends[1]);
	close(ends[1]);
	if (rooms != MAP_FAILED)
		answer = collect(rooms, work.count, all_end_by(ends[0], work.deadline_ms));
	close(ends[0]);
	return answer;
}
