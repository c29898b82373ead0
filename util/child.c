#include "util/child.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/clock.h"
#include "util/log.h"
#include "util/memory.h"

enum { OUT = 3, FIRST_CAPACITY = 16384, EXIT_WAIT_MS = 100, LAST_MOMENT_MS = 250, MOST_OUTPUT_BYTES = 128 << 20 };

static void keep_only(int out, int extra, int log_fd)
{
	int last = extra < 0 ? OUT : CHILD_EXTRA_FD;

	/* Out of the way first, as each may have another's number. */
	out = fcntl(out, F_DUPFD, CHILD_EXTRA_FD + 1);
	log_fd = fcntl(log_fd, F_DUPFD, CHILD_EXTRA_FD + 1);
	if (extra >= 0)
		dup2(fcntl(extra, F_DUPFD, CHILD_EXTRA_FD + 1), CHILD_EXTRA_FD);
	dup2(out, OUT);

	int null = open("/dev/null", O_RDWR);

	dup2(null, STDIN_FILENO);
	dup2(null, STDOUT_FILENO);
	dup2(log_fd < 0 ? null : log_fd, STDERR_FILENO);
#ifdef SYS_close_range
	if (syscall(SYS_close_range, last + 1, ~0U, 0) == 0)
		return;
#endif

	/* Kernels before 5.9. The limit on descriptors may be a billion, so only the open ones are closed. */
	DIR *open_ones = opendir("/proc/self/fd");

	for (const struct dirent *entry; open_ones && (entry = readdir(open_ones));) {
		int fd = (int)strtol(entry->d_name, NULL, 10);

		if (fd > last && fd != dirfd(open_ones))
			close(fd);
	}
	if (open_ones)
		closedir(open_ones);
	for (long fd = last + 1; !open_ones && fd < sysconf(_SC_OPEN_MAX); fd++)
		close((int)fd);
}

static void stop_reading(struct child *child, enum child_end end)
{
	close(child->fd);
	if (child->log_fd >= 0)
		log_relay(child->log_fd);
	child->fd = child->log_fd = -1;
	child->end = end;
}

void child_start(struct child *child, child_work *work, void *context)
{
	child_start_with(child, work, context, -1);
}

void child_start_with(struct child *child, child_work *work, void *context, int fd)
{
	int ends[2];

	*child = (struct child){.end = CHILD_NOT_STARTED, .fd = -1, .log_fd = -1};
	if (pipe(ends) < 0) {
		child->cause = errno;
		return;
	}
	child->end = CHILD_RUNNING;
	child->fd = ends[0];
	child->log_fd = log_open_for_child();
	child->pid = fork();
	if (child->pid == 0) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
		keep_only(ends[1], fd, child->log_fd);
		log_set_relayed(true);
		work(context, OUT);
		_exit(0);
	}
	if (child->pid < 0) {
		child->cause = errno;
		stop_reading(child, CHILD_NOT_STARTED);
	}
	close(ends[1]);
}

int child_start_with_line(struct child *child, child_work *work, void *context)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0) {
		*child = (struct child){.end = CHILD_NOT_STARTED, .cause = errno, .fd = -1, .log_fd = -1};
		return -1;
	}
	child_start_with(child, work, context, ends[1]);
	close(ends[1]);
	return ends[0];
}

/* Its pipe has closed, so it is about to go, unless the driver holds it as it releases a device. */
static void reap(struct child *child)
{
	int64_t give_up_ms = clock_now_ms() + EXIT_WAIT_MS;
	int status = 0;

	while (waitpid(child->pid, &status, WNOHANG) == 0 && clock_now_ms() < give_up_ms)
		usleep(100);
	stop_reading(child, WIFSIGNALED(status) ? CHILD_CRASHED : CHILD_EXITED);
	child->cause = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
	if (child->cause)
		log_verbose("child %d ended by a signal: %s", child->pid, strsignal(child->cause));
}

void child_receive(struct child *child)
{
	if (child->length == child->capacity) {
		child->capacity = child->capacity ? 2 * child->capacity : FIRST_CAPACITY;
		child->output = memory_check(realloc(child->output, child->capacity));
	}

	ssize_t got =
		TEMP_FAILURE_RETRY(read(child->fd, child->output + child->length, child->capacity - child->length));

	if (got > 0 && child->length < MOST_OUTPUT_BYTES) {
		child->length += (size_t)got;
		return;
	}
	if (got > 0)
		kill(child->pid, SIGKILL);
	reap(child);
}

static int64_t latest_ms = INT64_MAX;

void child_wait_no_later_than(int64_t end_ms)
{
	latest_ms = end_ms;
}

pid_t child_detach(int out, unsigned seconds)
{
	pid_t pid = setsid() < 0 || chdir("/") < 0 ? -1 : fork();

	if (pid != 0)
		return pid;
	close(out);
	log_set_relayed(false);
	signal(SIGTERM, SIG_DFL);
	signal(SIGALRM, SIG_DFL);
	alarm(seconds);
	child_wait_no_later_than(INT64_MAX);
	return 0;
}

struct enough {
	size_t bytes;
	child_test *has_answered; /* may be NULL */
};

static bool is_awaited(const struct child *child, struct enough enough)
{
	return child->end == CHILD_RUNNING && child->length < enough.bytes &&
	       !(enough.has_answered && enough.has_answered(child));
}

static void await_output(struct child *children, size_t count, struct enough enough, int64_t deadline_ms)
{
	struct pollfd *watched = memory_new(count, sizeof(*watched));

	deadline_ms = MIN(deadline_ms, MAX(latest_ms, clock_now_ms() + LAST_MOMENT_MS));
	for (;;) {
		int64_t left_ms = deadline_ms - clock_now_ms();
		bool any_awaited = false;

		for (size_t i = 0; i < count; i++) {
			watched[i] = (struct pollfd){.fd = children[i].fd, .events = POLLIN};
			any_awaited |= is_awaited(&children[i], enough);
		}
		if (!any_awaited)
			break;

		/* Past the deadline, still take what has arrived: it may be we who were kept from running. */
		int ready = poll(watched, count, left_ms > 0 ? (int)left_ms : 0);

		for (size_t i = 0; i < count && ready > 0; i++)
			if (watched[i].revents)
				child_receive(&children[i]);
		if (left_ms <= 0 && (ready <= 0 || left_ms < -EXIT_WAIT_MS))
			break;
	}
	for (size_t i = 0; i < count; i++) {
		if (is_awaited(&children[i], enough)) {
			kill(children[i].pid, SIGKILL);
			stop_reading(&children[i], CHILD_ABANDONED);
			log_verbose("child %d is abandoned at its deadline", children[i].pid);
		}
	}
	free(watched);
}

void child_await(struct child *children, size_t count, int64_t deadline_ms)
{
	child_await_answers(children, count, NULL, deadline_ms);
}

void child_await_answers(struct child *children, size_t count, child_test *has_answered, int64_t deadline_ms)
{
	await_output(children, count, (struct enough){SIZE_MAX, has_answered}, deadline_ms);
}

void *child_take(struct child *child, size_t size, int64_t deadline_ms)
{
	await_output(child, 1, (struct enough){.bytes = size}, deadline_ms);
	if (child->length < size)
		return NULL;

	void *taken = memory_new(size, 1);

	if (size) {
		memcpy(taken, child->output, size);
		child->length -= size;
		memmove(child->output, child->output + size, child->length);
	}
	return taken;
}

void child_free(struct child *child)
{
	free(child->output);
	child->output = NULL;
	child->length = child->capacity = 0;
}

bool child_ask(child_work *work, const void *context, int64_t allowed_ms, void *answer, size_t size)
{
	struct child child;

	child_start(&child, work, (void *)context);
	child_await(&child, 1, clock_now_ms() + allowed_ms);

	bool has_answered = size ? child.output && child.length >= size : child.end == CHILD_EXITED;

	if (size && has_answered)
		memcpy(answer, child.output + (child.length / size - 1) * size, size);
	child_free(&child);
	return has_answered;
}
