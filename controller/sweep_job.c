#include "controller/sweep_job.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <slurm/slurm.h>
#include <slurm/slurm_errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "controller/call.h"
#include "util/array.h"
#include "util/child.h"
#include "util/clock.h"
#include "util/contract.h"
#include "util/file.h"
#include "util/hash.h"
#include "util/log.h"

enum {
	/* For the site's prolog, and for Slurm, which looks at time limits twice a minute. */
	OVERTIME_MS = 180000,
	TERMINATE_MS = 5000,
	COMPLETING_MS = 15000,
	FIRST_LOOK_MS = 100,
	LAST_LOOK_MS = 2000,
	CALL_MS = 15000,
	TICK_MS = 200,
	MOST_OUTPUT_BYTES = 256 << 20,
	MOST_WORDS = 32,
	EXIT_NOT_STARTED = 127,
};

/* srun takes options from its environment. Those of a job in which we run, or of the user's habits, would change
 * ours. */
#define KEPT_VARIABLES                                                                                             \
	"SLURM_CONF SLURM_CONF_SERVER SLURM_JWT SLURM_SACK_SOCKET SLURM_CLUSTER_NAME SLURM_ACCOUNT SLURM_QOS "     \
	"SLURM_WCKEY SLURM_CONSTRAINT SLURM_GRES"

struct srun {
	const struct sweep_launch *launch;
	char name[32];
	pid_t pid;
	int out, errors; /* -1 once closed */
	FILE *output;
	char line[1200];
	size_t line_length;
	bool is_barred; /* Slurm has queued the job, though its partition will never run it */
};

static void set_environment(void)
{
	char **kept = environ, name[64];

	for (char **entry = environ; *entry; entry++) {
		TEXT_FORMAT(name, "%.*s", (int)strcspn(*entry, "="), *entry);
		if (text_list_holds(KEPT_VARIABLES, ' ', name) ||
		    !(text_starts(name, "SLURM_") || text_starts(name, "SRUN_") || text_starts(name, "_SLURM_")))
			*kept++ = *entry;
	}
	*kept = NULL;
}

static const char *word(const char *format, ...) PRINTF_LIKE(1);

/* For a process that is about to become another. */
static const char *word(const char *format, ...)
{
	va_list values;

	va_start(values, format);

	const char *text = memory_format(format, values);

	va_end(values);
	return text;
}

/* In a file, as a large cluster's names may not fit into one argument. */
static int list_excluded(const struct sweep_job *job)
{
	int fd = memfd_create("excluded", 0);

	for (size_t i = 0; fd >= 0 && i < job->excluded_count; i++)
		if (dprintf(fd, "%s\n", job->excluded[i]) < 0)
			return -1;
	return fd;
}

static _Noreturn void become_srun(const struct srun *srun, pid_t parent, int out, int errors)
{
	const struct sweep_launch *launch = srun->launch;
	const struct sweep_job *job = launch->job;
	const char *words[MOST_WORDS] = {
		"srun",
		word("--job-name=%s", srun->name),
		word("--partition=%s", job->partition),
		word("--nodes=%zu-%zu", job->least_nodes, job->most_nodes),
		word("--time=%lld", (long long)job->minutes),
		word("--immediate=%d", launch->wait_s),
		word("--fabric-check=%s", LEVEL_OF_SWEEP),
		"--exclusive",
		"--kill-on-bad-exit=0",
		"--wait=0",
		"--mpi=none",
		"--chdir=/",
	};
	size_t count = 0;

	while (words[count])
		count++;
	signal(SIGINT, SIG_DFL);
	signal(SIGTERM, SIG_DFL);
	signal(SIGHUP, SIG_DFL);
	/* Out of the terminal's reach: at a first Ctrl-C, srun would only print its tasks. */
	setsid();
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
	dup2(out, STDOUT_FILENO);
	dup2(errors, STDERR_FILENO);

	int excluded = list_excluded(job);

	if (job->excluded_count)
		words[count++] = word("--exclude=/proc/self/fd/%d", excluded);
	/* What root's shell or timer happens to have must not decide a verdict. */
	if (geteuid() == 0) {
		words[count++] = "--export=NONE";
		words[count++] = "--propagate=NONE";
	}
	for (const char *const *at = launch->task; *at && count < MOST_WORDS - 1; at++)
		words[count++] = *at;
	set_environment();
	if (excluded >= 0 && getppid() == parent)
		execvp(words[0], (char *const *)words);
	dprintf(STDERR_FILENO, "srun: %s\n", strerror(errno));
	_exit(EXIT_NOT_STARTED);
}

static bool start(struct srun *srun, struct error *error)
{
	int out[2] = {-1, -1}, errors[2] = {-1, -1};
	pid_t parent = getpid();

	srun->pid = pipe2(out, O_CLOEXEC) == 0 && pipe2(errors, O_CLOEXEC) == 0 ? fork() : -1;
	if (srun->pid == 0)
		become_srun(srun, parent, out[1], errors[1]);
	if (srun->pid < 0)
		error_set(error, "srun could not be started: %s", strerror(errno));
	close(out[1]);
	close(errors[1]);
	srun->out = out[0];
	srun->errors = errors[0];
	return srun->pid > 0;
}

static void pass_on_lines(struct srun *srun, const char *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		if (bytes[i] != '\n' && srun->line_length < sizeof(srun->line) - 1)
			srun->line[srun->line_length++] = bytes[i];
		if (bytes[i] != '\n' || !srun->line_length)
			continue;
		srun->line[srun->line_length] = '\0';
		srun->line_length = 0;
		srun->is_barred |=
			strstr(srun->line, slurm_strerror(ESLURM_REQUESTED_PART_CONFIG_UNAVAILABLE)) != NULL;
		srun->launch->on_error_line(srun->launch->context, text_clean(srun->line));
	}
}

static void receive(struct srun *srun, int *from)
{
	char bytes[65536];
	ssize_t got = TEMP_FAILURE_RETRY(read(*from, bytes, sizeof(bytes)));

	if (got <= 0) {
		close(*from);
		*from = -1;
	} else if (from == &srun->errors) {
		pass_on_lines(srun, bytes, (size_t)got);
	} else if (ftell(srun->output) < MOST_OUTPUT_BYTES) {
		fwrite(bytes, 1, (size_t)got, srun->output);
	}
}

/* False if it still runs at the deadline, or once it is of no more use. */
static bool await_end(struct srun *srun, int64_t deadline_ms, bool may_give_up)
{
	while (srun->out >= 0 || srun->errors >= 0) {
		if (clock_now_ms() > deadline_ms ||
		    (may_give_up && (srun->is_barred || *srun->launch->is_interrupted)))
			return false;

		struct pollfd watched[] = {{.fd = srun->out, .events = POLLIN},
					   {.fd = srun->errors, .events = POLLIN}};

		poll(watched, COUNT_OF(watched), TICK_MS);
		if (watched[0].revents)
			receive(srun, &srun->out);
		if (watched[1].revents)
			receive(srun, &srun->errors);
	}
	return true;
}

/* Its host list follows it. */
struct answer {
	size_t id;
	size_t nodes_bytes;
};

static const slurm_job_info_t *find_job(const job_info_msg_t *jobs, const char *name)
{
	for (uint32_t i = 0; i < jobs->record_count; i++)
		if (jobs->job_array[i].name && text_equal(jobs->job_array[i].name, name))
			return &jobs->job_array[i];
	return NULL;
}

/* While a job is completing, Slurm names only the nodes that are still at it. */
static void note_job(const slurm_job_info_t *job, struct sweep_run *seen)
{
	if (seen->id && (job->job_state & JOB_COMPLETING))
		return;
	free(seen->nodes);
	seen->id = job->job_id;
	seen->nodes = job->nodes && job->nodes[0] ? memory_check(strdup(job->nodes)) : NULL;
}

/* Cancels the job if it has not ended. True while it, or its epilog, is still there. */
static bool look_for_job(const char *name, struct sweep_run *seen)
{
	job_info_msg_t *jobs = NULL;
	char id[16];

	if (!call_succeeded(slurm_load_job_user(&jobs, getuid(), SHOW_ALL | SHOW_LOCAL), "load our jobs"))
		return false;

	const slurm_job_info_t *job = find_job(jobs, name);
	bool is_active = job && (job->job_state & JOB_STATE_BASE) <= JOB_SUSPENDED;
	bool is_there = is_active || (job && (job->job_state & JOB_COMPLETING));

	seen->is_known = true;
	if (job)
		note_job(job, seen);
	if (is_active && TEXT_FORMAT(id, "%u", job->job_id))
		call_succeeded(slurm_kill_job2(id, SIGKILL, 0, NULL), "cancel job %s", id);
	slurm_free_job_info_msg(jobs);
	return is_there;
}

/* Waits a little for the epilogs too, so that the next look does not take our own nodes for busy. */
static void end_job_in_child(void *context, int out)
{
	const struct srun *srun = context;
	int64_t give_up_ms = clock_now_ms() + (*srun->launch->is_interrupted ? 0 : COMPLETING_MS);
	struct sweep_run seen = {0};

	slurm_init(NULL);
	for (int64_t pause_ms = FIRST_LOOK_MS; look_for_job(srun->name, &seen) && clock_now_ms() < give_up_ms;
	     pause_ms = MIN(2 * pause_ms, LAST_LOOK_MS))
		clock_sleep_ms(pause_ms);

	struct answer answer = {seen.id, seen.nodes ? strlen(seen.nodes) + 1 : 0};

	if (seen.is_known && file_write_all(out, &answer, sizeof(answer)))
		file_write_all(out, seen.nodes, answer.nodes_bytes);
	sweep_run_free(&seen);
}

static void end_job(struct srun *srun, struct sweep_run *run)
{
	struct child child;

	child_start(&child, end_job_in_child, srun);
	child_await(&child, 1, clock_now_ms() + COMPLETING_MS + CALL_MS);

	struct answer *answer = child_take(&child, sizeof(*answer), 0);

	if (answer) {
		run->is_known = true;
		run->id = (uint32_t)answer->id;
		run->nodes = answer->nodes_bytes ? child_take(&child, answer->nodes_bytes, 0) : NULL;
	}
	free(answer);
	child_free(&child);
}

static void name_job(struct srun *srun)
{
	char unique[48];

	TEXT_FORMAT(unique, "%lld %d", (long long)clock_now_ns(), getpid());
	TEXT_FORMAT(srun->name, "fabric-sweep-%08x",
		    (unsigned)(hash_add(HASH_START, unique, strlen(unique)) >> 16));
}

bool sweep_job_run(const struct sweep_launch *launch, struct sweep_run *run, struct error *error)
{
	struct srun srun = {.launch = launch};
	int64_t allowed_ms = launch->wait_s * INT64_C(1000) + launch->job->minutes * 60000 + OVERTIME_MS;
	size_t size;
	int status = 0;

	*run = (struct sweep_run){0};
	name_job(&srun);
	srun.output = memory_check(open_memstream(&run->output, &size));

	bool has_started = start(&srun, error);

	if (has_started && !await_end(&srun, clock_now_ms() + allowed_ms, true)) {
		kill(srun.pid, SIGTERM);
		if (!await_end(&srun, clock_now_ms() + TERMINATE_MS, false))
			kill(srun.pid, SIGKILL);
	}
	close(srun.out);
	close(srun.errors);
	fclose(srun.output);
	memory_check(run->output);
	if (!has_started)
		return false;
	TEMP_FAILURE_RETRY(waitpid(srun.pid, &status, 0));
	log_verbose("srun for %s ended with wait status %d", srun.name, status);
	end_job(&srun, run);
	run->was_refused = run->is_known && (!run->id || (srun.is_barred && !run->nodes));
	if (!run->id && WIFEXITED(status) && WEXITSTATUS(status) == EXIT_NOT_STARTED)
		return error_set(error, "srun could not be started; is Slurm's client in PATH?");
	return true;
}

void sweep_run_free(struct sweep_run *run)
{
	free(run->output);
	free(run->nodes);
}
