#include "spank/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <slurm/spank.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spank/output.h"
#include "spank/plugin.h"
#include "spank/shortcut.h"
#include "util/clock.h"
#include "util/contract.h"
#include "util/shortcut/file.h"
#include "util/text.h"
#include "util/trust.h"

enum {
	/* The program ends itself by an alarm. This is for one that not even a signal can end. */
	LAST_RESORT_MS = 900 * 1000,
	/* Under the off switch it only reads the policy, for which it may wait 5 s. */
	SWITCHED_OFF_MS = 6000,
};
enum { EXIT_REFUSED = 126, EXIT_NOT_STARTED = 127 };

/* `words` starts as NULLs, and has room for all options. */
static void build_command_line(const char **words, const char *command, int argc, char **argv)
{
	const char *program = PROGRAM_PATH, *policy = NULL, *sysroot = NULL, *value;
	bool is_verbose = false;

	for (int i = 0; i < argc; i++) {
		if ((value = text_after_prefix(argv[i], "program=")))
			program = value;
		else if ((value = text_after_prefix(argv[i], "policy=")))
			policy = value;
		else if ((value = text_after_prefix(argv[i], "sysroot=")))
			sysroot = value;
		else if (text_equal(argv[i], "verbose"))
			is_verbose = true;
		else
			slurm_error(
				"fabric-check: plugstack.conf: '%s' is not policy=, program=, sysroot= or verbose",
				argv[i]);
	}
	*words++ = program;
	*words++ = command;
	if (is_verbose)
		*words++ = "--verbose";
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

static void add_own_variables(uint64_t question)
{
	char text[32];

	TEXT_FORMAT(text, "%llx", (unsigned long long)question);
	if (question)
		setenv(SHORTCUT_VARIABLE, text, 1);
	if (!plugin_has_epilog)
		setenv(NO_EPILOG_VARIABLE, "1", 1);
}

static _Noreturn void become_program(const char *const *words, uint64_t question, int output)
{
	struct distrust why;
	sigset_t none;

	/* An alarm outlives exec, so it also bounds a program that lies on a hung file system. */
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	signal(SIGALRM, SIG_DFL);
	alarm(PROGRAM_START_SECONDS);

	/* Its disk may hang, so it is looked for here. The answer is the first byte of the output. */
	bool is_off = access(OFF_SWITCH, F_OK) == 0;

	if (write(output, &is_off, sizeof(is_off)) < 0 || (is_off && !text_equal(words[1], "prolog")))
		_exit(0);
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
	add_own_variables(question);
	execv(words[0], (char *const *)words);
	_exit(EXIT_NOT_STARTED);
}

/* Returns its exit status, or 0 if it has none. */
static int await_program(const char *program, pid_t pid, int output)
{
	bool is_off = false;
	int status = 0;

	if (!output_await(output, clock_now_ms() + OFF_SWITCH_MS) || read(output, &is_off, sizeof(is_off)) < 0) {
		kill(pid, SIGKILL);
		slurm_error("fabric-check: looking for " OFF_SWITCH " hangs, so nothing is checked");
		return 0;
	}
	if (!output_relay(output, clock_now_ms() + (is_off ? SWITCHED_OFF_MS : LAST_RESORT_MS))) {
		kill(pid, SIGKILL);
		slurm_error("fabric-check: %s does not end, and is abandoned", program);
		return 0;
	}
	TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
	if (WIFSIGNALED(status))
		slurm_error("fabric-check: %s ended by a signal: %s", program, strsignal(WTERMSIG(status)));
	else if (WEXITSTATUS(status) == EXIT_NOT_STARTED)
		slurm_error("fabric-check: %s, or a library that it needs, is missing", program);
	else if (WEXITSTATUS(status) == EXIT_REFUSED)
		slurm_error("fabric-check: %s is not safe for root to run; see fabric-check doctor", program);
	else if (WEXITSTATUS(status) != 0 && WEXITSTATUS(status) != EXIT_FAIL_EPILOG)
		slurm_error("fabric-check: %s exited with status %d", program, WEXITSTATUS(status));
	return WIFEXITED(status) ? WEXITSTATUS(status) : 0;
}

int launch_program(const char *command, int argc, char **argv)
{
	const char *words[8] = {0};
	int ends[2];

	build_command_line(words, command, argc, argv);

	/* Whoever asks for `verbose` wants to see the check. */
	uint64_t question =
		words[2] && text_equal(words[2], "--verbose") ? 0 : shortcut_question(command, argc, argv);

	if (question && shortcut_take(command, shortcut_key(question, words[0])))
		return 0;
	if (pipe2(ends, O_CLOEXEC) < 0) {
		slurm_error("fabric-check: pipe: %s", strerror(errno));
		return 0;
	}

	pid_t pid = fork();

	if (pid == 0)
		become_program(words, question, ends[1]);
	if (pid < 0)
		slurm_error("fabric-check: fork: %s", strerror(errno));
	close(ends[1]);

	int status = pid > 0 ? await_program(words[0], pid, ends[0]) : 0;

	close(ends[0]);
	return status;
}
