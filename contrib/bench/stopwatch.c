/* Runs a command and prints its wall time in microseconds and the peak resident KiB of its
 * largest process. A shell's own fork would add the same amount to both sides of a ratio.
 * Usage: stopwatch [NAME=VALUE] PATH [ARGUMENT...] */
#include <err.h>
#include <errno.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static long long now_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000LL + now.tv_nsec / 1000;
}

int main(int argc, char **argv)
{
	posix_spawn_file_actions_t actions;
	struct rusage usage;
	int status;
	pid_t pid;

	if (argc > 2 && strchr(argv[1], '='))
		putenv(*++argv);
	if (argc < 2)
		errx(2, "usage: stopwatch [NAME=VALUE] PATH [ARGUMENT...]");
	/* Standard output is for our figures alone. */
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);

	long long start_us = now_us();

	errno = posix_spawn(&pid, argv[1], &actions, NULL, argv + 1, environ);
	if (errno || wait4(pid, &status, 0, &usage) < 0)
		err(2, "%s", argv[1]);
	printf("%lld %ld\n", now_us() - start_us, usage.ru_maxrss);
	return status != 0;
}
