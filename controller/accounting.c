#include "controller/accounting.h"

#include <dlfcn.h>
#include <signal.h>
#include <slurm/slurm.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "policy/epilog_note.h"
#include "util/array.h"
#include "util/child.h"
#include "util/clock.h"
#include "util/file.h"
#include "util/trust.h"

#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(24, 5, 0)
#define FORMAT "--format=" ROW_FIELDS ROW_PATH_FIELDS
#else
#define FORMAT "--format=" ROW_FIELDS
#endif

enum { DEADLINE_MS = 20000 };

/* A hook has no PATH. It looks beside libslurm, which is in PREFIX/lib or a folder below that. */
static bool find_tool(const char *name, char path[PATH_MAX])
{
	static const char *const beside[] = {"../bin", "../../bin"};
	const char *folders = getenv("PATH");
	char folder[PATH_MAX];
	struct distrust why;
	Dl_info library;

	for (const char *rest = folders; rest && text_next_item(&rest, ':', folder, sizeof(folder));)
		if (text_format(path, PATH_MAX, "%s/%s", folder, name) && access(path, X_OK) == 0)
			return true;
	for (size_t i = 0; i < COUNT_OF(beside) && dladdr((void *)slurm_init, &library); i++) {
		TEXT_FORMAT(folder, "%s/%s", beside[i], name);
		if (access(file_beside(library.dli_fname, folder, path), X_OK) == 0 &&
		    (!trust_is_needed() || trust_path(path, &why)))
			return true;
	}
	return false;
}

/* Answers with what the tool prints, and then a struct error, which is empty if it succeeded. */
static void run_in_child(void *context, int out)
{
	char *const *words = context;
	struct error error = {""};
	char path[PATH_MAX], said[256] = "";
	int status = 0;

	if (!find_tool(words[0], path)) {
		error_set(&error, "%s was not found", words[0]);
		file_write_all(out, &error, sizeof(error));
		return;
	}

	pid_t pid = fork();

	if (pid == 0) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		dup2(out, STDOUT_FILENO);
		setenv("SLURM_TIME_FORMAT", "%s", 1);
		execv(path, words);
		perror(path);
		_exit(1);
	}
	if (pid < 0 || waitpid(pid, &status, 0) < 0 || status != 0) {
		/* A child's standard error is a file in memory. */
		if (pread(STDERR_FILENO, said, sizeof(said) - 1, 0) <= 0)
			TEXT_FORMAT(said, "%s failed", words[0]);
		error_set(&error, "%.*s", (int)strcspn(said, "\n"), said);
	}
	file_write_all(out, &error, sizeof(error));
}

/* What it printed, in the arena; or NULL. */
static char *run_tool(const char *const *words, struct arena *arena, struct error *error)
{
	struct child child;
	char *text = NULL;

	child_start(&child, run_in_child, (void *)words);
	child_await(&child, 1, clock_now_ms() + DEADLINE_MS);
	if (child.end != CHILD_EXITED || child.length < sizeof(*error)) {
		error_set(error, "%s gave no answer", words[0]);
	} else {
		size_t length = child.length - sizeof(*error);

		memcpy(error, child.output + length, sizeof(*error));
		error->text[sizeof(error->text) - 1] = '\0';
		if (!text_clean(error->text)[0])
			text = memcpy(arena_new(arena, length + 1, 1), child.output, length);
	}
	child_free(&child);
	return text;
}

static bool ask(const char *first, const char *second, const char *third, struct arena *arena,
		struct slurm_rows *rows, struct error *error)
{
	static const char format[] = FORMAT, delimiter[] = "--delimiter=" ROW_DELIMITER;
	char *text = run_tool((const char *[]){"sacct", "--noheader", "--parsable", delimiter, format, first,
					       second, third, NULL},
			      arena, error);

	if (text)
		slurm_rows_parse(text, rows);
	return text;
}

bool accounting_ask_job(const char *job, bool with_steps, struct arena *arena, struct slurm_rows *rows,
			struct error *error)
{
	char jobs[80];

	TEXT_FORMAT(jobs, "--jobs=%s", job);
	return ask("--duplicates", jobs, with_steps ? NULL : "--allocations", arena, rows, error);
}

bool accounting_ask_own_jobs(struct arena *arena, struct slurm_rows *rows, struct error *error)
{
	char user[32];

	TEXT_FORMAT(user, "--uid=%u", getuid());
	return ask("--allocations", "--starttime=now-7days", user, arena, rows, error);
}

bool accounting_set_system_comment(const char *job, const char *comment, struct error *error)
{
	char where[80], set[EPILOG_COMMENT_BYTES + 32];
	struct arena arena = {0};

	TEXT_FORMAT(where, "JobID=%s", job);
	TEXT_FORMAT(set, "SystemComment=%s", comment);

	bool is_set = run_tool(
		(const char *[]){"sacctmgr", "--immediate", "modify", "job", "where", where, "set", set, NULL},
		&arena, error);

	arena_free(&arena);
	return is_set;
}
