#include "spank/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <slurm/spank.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/contract.h"
#include "util/text.h"
#include "util/trust.h"

/* The program ends itself by an alarm. This is for one that not even a signal can end. */
enum { LAST_RESORT_MS = 900 * 1000, EXIT_REFUSED = 126, EXIT_NOT_STARTED = 127 };

/* `words` starts as NULLs, and has room for both options. */
static void build_command_line(const char **words, const char *command, int argc, char **argv)
{
	const char *program = PROGRAM_PATH, *policy = NULL, *sysroot = NULL, *value;

	for (int i = 0; i < argc; i++) {
		if ((value = text_after_prefix(argv[i], "program=")))
			program = value;
		else if ((value = text_after_prefix(argv[i], "policy=")))
			policy = value;
		else if ((value = text_after_prefix(argv[i], "sysroot=")))
			sysroot = value;
		else
			slurm_error("fabric-check: plugstack.conf: '%s' is not policy=, program= or sysroot=",
				    argv[i]);
	}
	*words++ = program;
	*words++ = command;
	if (policy) {
		*words++ = "--policy";
		*words++ = policy;
	}
	*words++ = sysroot ? "--sysroot" : NULL;
	*words = sysroot;
}

/* Slurm also gives us the job's name, comment and directory, and whatever its owner set with the prefix SPANK_. */
static void keep_only_job_variables(void)
{
	char **kept = environ, name[64];

	for (char **entry = environ; *entry; entry++) {
		TEXT_FORMAT(name, "%.*s", (int)strcspn(*entry, "="), *entry);
		if (text_list_holds(PROGRAM_VARIABLES, ' ', name))
			*kept++ = *entry;
	}
	*kept = NULL;
}

static _Noreturn void become_program(const char *const *words, int output)
{
	struct distrust why;
	sigset_t none;

	/* An alarm outlives exec, so it also bounds a program that lies on a hung file system. */
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	signal(SIGALRM, SIG_DFL);
	alarm(PROGRAM_START_SECONDS);
	dup2(output, STDOUT_FILENO);
	dup2(output, STDERR_FILENO);
	/* The user chooses the job's directory, and a relative path must not lead there. */
	if (chdir("/") < 0)
		_exit(EXIT_NOT_STARTED);
	if (trust_is_needed() && !trust_path(words[0], &why)) {
		dprintf(STDERR_FILENO, "%s\n", why.error.text);
		_exit(why.cause == ENOENT ? EXIT_NOT_STARTED : EXIT_REFUSED);
	}
	keep_only_job_variables();
	execv(words[0], (char *const *)words);
	_exit(EXIT_NOT_STARTED);
}

/* True once the program has closed its output. */
static bool log_output(int output)
{
	struct pollfd watched = {.fd = output, .events = POLLIN};
	char text[4096], *rest;

	while (TEMP_FAILURE_RETRY(poll(&watched, 1, LAST_RESORT_MS)) > 0) {
		ssize_t length = TEMP_FAILURE_RETRY(read(output, text, sizeof(text) - 1));

		if (length <= 0)
			return true;
		text[length] = '\0';
		for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
			slurm_info("fabric-check: %s", line);
	}
	return false;
}

static void await_program(const char *program, pid_t pid, int output)
{
	int status = 0;

	if (!log_output(output)) {
		kill(pid, SIGKILL);
		slurm_error("fabric-check: %s does not end, and is abandoned", program);
		return;
	}
	TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
	if (WIFSIGNALED(status))
		slurm_error("fabric-check: %s ended by a signal: %s", program, strsignal(WTERMSIG(status)));
	else if (WEXITSTATUS(status) == EXIT_NOT_STARTED)
		slurm_error("fabric-check: %s, or a library that it needs, is missing", program);
	else if (WEXITSTATUS(status) == EXIT_REFUSED)
		slurm_error("fabric-check: %s is not safe for root to run; see fabric-check doctor", program);
	else if (WEXITSTATUS(status) != 0)
		slurm_error("fabric-check: %s exited with status %d", program, WEXITSTATUS(status));
}

void launch_program(const char *command, int argc, char **argv)
{
	const char *words[8] = {0};
	int ends[2];

	build_command_line(words, command, argc, argv);
	if (access(OFF_SWITCH, F_OK) == 0)
		return;
	if (pipe2(ends, O_CLOEXEC) < 0) {
		slurm_error("fabric-check: pipe: %s", strerror(errno));
		return;
	}

	pid_t pid = fork();

	if (pid == 0)
		become_program(words, ends[1]);
	if (pid < 0)
		slurm_error("fabric-check: fork: %s", strerror(errno));
	close(ends[1]);
	if (pid > 0)
		await_program(words[0], pid, ends[0]);
	close(ends[0]);
}
