#include "util/program.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/clock.h"
#include "util/file.h"
#include "util/trust.h"

#define FIXED_PATH "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

enum { OUTPUT, ERRORS, STREAMS, CANNOT_EXECUTE = 127, LOOK_EVERY_MS = 20 };

struct stream {
	int ends[2];
	char start[1024];
	size_t length;
	char *whole; /* for a caller that wants more than the start; or NULL */
	size_t whole_length, whole_size;
};

static struct program_result ended(enum program_end end, const char *text)
{
	struct program_result result = {.end = end};

	TEXT_COPY(result.text, text);
	text_clean(result.text);
	return result;
}

/*
 * Kills the program's group if we are killed first, as by a parent whose own deadline has come. The kernel's signal
 * at a parent's death reaches the program alone. The program sends its number, and our end closes the pipe.
 */
struct watchdog {
	pid_t pid;
	int ends[2];
};

static bool watchdog_start(struct watchdog *watchdog)
{
	pid_t group = 0;

	if (pipe2(watchdog->ends, O_CLOEXEC) < 0)
		return false;
	watchdog->pid = fork();
	if (watchdog->pid != 0)
		return watchdog->pid > 0;
	setpgid(0, 0);
	close(watchdog->ends[1]);
	while (TEMP_FAILURE_RETRY(read(watchdog->ends[0], &group, sizeof(group))) > 0)
		continue;
	if (group > 0)
		kill(-group, SIGKILL);
	_exit(0);
}

static void close_if_open(int fd)
{
	if (fd >= 0)
		close(fd);
}

static void watchdog_stop(const struct watchdog *watchdog)
{
	if (watchdog->pid > 0) {
		kill(watchdog->pid, SIGKILL);
		TEMP_FAILURE_RETRY(waitpid(watchdog->pid, NULL, 0));
	}
	close_if_open(watchdog->ends[0]);
	close_if_open(watchdog->ends[1]);
}

static void become(const struct program_request *request, int input, const struct stream streams[STREAMS],
		   const struct watchdog *watchdog)
{
	pid_t group = getpid();
	sigset_t none;

	setpgid(0, 0);
	file_write_all(watchdog->ends[1], &group, sizeof(group));
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	for (int number = 1; number < NSIG; number++)
		signal(number, SIG_DFL);
	dup2(input, STDIN_FILENO);
	dup2(streams[OUTPUT].ends[1], STDOUT_FILENO);
	dup2(streams[ERRORS].ends[1], STDERR_FILENO);
	clearenv();
	setenv("PATH", FIXED_PATH, 1);
	for (const char *const *at = request->variables; at && *at; at++)
		putenv((char *)*at);
	if (chdir("/") == 0)
		execv(request->words[0], (char *const *)request->words);
	dprintf(STDERR_FILENO, "%s: %s\n", request->words[0], strerror(errno));
	_exit(CANNOT_EXECUTE);
}

/* What does not fit is read and dropped, so that the program never waits for us. True if `whole` has grown. */
static bool receive(struct stream streams[STREAMS], int wait_ms)
{
	struct pollfd watched[STREAMS];
	size_t before = streams[OUTPUT].whole_length;
	char bytes[16384];

	for (size_t i = 0; i < STREAMS; i++)
		watched[i] = (struct pollfd){.fd = streams[i].ends[0], .events = POLLIN};
	if (poll(watched, STREAMS, wait_ms) <= 0)
		return false;
	for (size_t i = 0; i < STREAMS; i++) {
		struct stream *stream = &streams[i];
		ssize_t got = watched[i].revents ? read(stream->ends[0], bytes, sizeof(bytes)) : -1;

		for (ssize_t j = 0; j < got && stream->length + 1 < sizeof(stream->start); j++)
			stream->start[stream->length++] = (char)(bytes[j] ? bytes[j] : '?');
		for (ssize_t j = 0; j < got && stream->whole_length + 1 < stream->whole_size; j++)
			stream->whole[stream->whole_length++] = (char)(bytes[j] ? bytes[j] : '?');
		if (got == 0) {
			close(stream->ends[0]);
			stream->ends[0] = -1;
		}
	}
	return streams[OUTPUT].whole_length > before;
}

static const char *first_line(struct stream *stream)
{
	char *line = stream->start + strspn(stream->start, " \t\r\n");

	line[strcspn(line, "\r\n")] = '\0';
	return text_trim(line);
}

/* It waits for the program and not for the end of its output, which a daemon that it started may hold. */
static struct program_result await(pid_t pid, struct stream streams[STREAMS], int64_t deadline_ms)
{
	int status = 0;

	for (pid_t reaped; (reaped = waitpid(pid, &status, WNOHANG)) != pid;) {
		int64_t left_ms = deadline_ms - clock_now_ms();
		bool is_about_to_go = streams[OUTPUT].ends[0] < 0 && streams[ERRORS].ends[0] < 0;

		if (reaped < 0)
			return ended(PROGRAM_NOT_RUN, strerror(errno));
		if (left_ms <= 0) {
			kill(-pid, SIGKILL);
			return ended(PROGRAM_TIMED_OUT, "it was killed at its deadline");
		}
		receive(streams, (int)MIN(left_ms, is_about_to_go ? 1 : LOOK_EVERY_MS));
	}
	if (WIFSIGNALED(status))
		return ended(PROGRAM_CRASHED, strsignal(WTERMSIG(status)));
	while (receive(streams, 0))
		continue;

	const char *output = first_line(&streams[OUTPUT]);
	struct program_result result = ended(PROGRAM_EXITED, output[0] ? output : first_line(&streams[ERRORS]));

	result.status = WEXITSTATUS(status);
	return result;
}

/* A file and not a pipe, which a program that reads nothing would let fill. */
static int open_input(const char *text)
{
	int fd = memfd_create("input", MFD_CLOEXEC);

	if (fd >= 0 && text && (!file_write_all(fd, text, strlen(text)) || lseek(fd, 0, SEEK_SET) < 0)) {
		close(fd);
		return -1;
	}
	return fd;
}

struct program_result program_run(const struct program_request *request)
{
	struct stream streams[STREAMS] = {
		{.ends = {-1, -1}, .whole = request->output, .whole_size = request->output_size},
		{.ends = {-1, -1}}};
	struct watchdog watchdog = {.ends = {-1, -1}};
	struct distrust why;

	if (trust_is_needed() && !trust_path(request->words[0], &why))
		return ended(PROGRAM_REFUSED, why.error.text);

	int input = open_input(request->input);
	bool is_ready = input >= 0 && watchdog_start(&watchdog) && pipe2(streams[OUTPUT].ends, O_CLOEXEC) == 0 &&
			pipe2(streams[ERRORS].ends, O_CLOEXEC) == 0;
	pid_t pid = is_ready ? fork() : -1;
	struct program_result result = ended(PROGRAM_NOT_RUN, strerror(errno));

	if (pid == 0)
		become(request, input, streams, &watchdog);
	close_if_open(input);
	for (size_t i = 0; i < STREAMS; i++)
		close_if_open(streams[i].ends[1]);
	if (pid > 0) {
		/* Here too, or a deadline that comes first would find no group. */
		setpgid(pid, pid);
		result = await(pid, streams, request->deadline_ms);
	}
	for (size_t i = 0; i < STREAMS; i++)
		close_if_open(streams[i].ends[0]);
	watchdog_stop(&watchdog);
	return result;
}
