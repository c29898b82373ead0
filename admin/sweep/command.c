/* fabric-check sweep: look, run a job on idle nodes, and so on until none is left. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "admin/cli/commands.h"
#include "admin/cli/complain.h"
#include "admin/cli/json.h"
#include "admin/report/output.h"
#include "admin/sweep/result.h"
#include "admin/sweep/task.h"
#include "controller/sweep_view.h"
#include "util/contract.h"
#include "util/trust.h"

/* Behind pending jobs only the backfill scheduler starts ours, by default every 30 s. */
enum { USUAL_WAIT_S = 60, LONGEST_WAIT_S = 3600 };

struct command_run {
	const struct options *options;
	struct sweep_result result;
	struct sweep_view view;
	struct policy *policy;
	char program[PATH_MAX], policy_path[PATH_MAX];
	bool shows_progress, has_told_of_prolog;
};

static volatile sig_atomic_t is_interrupted;

static void on_signal(int number)
{
	(void)number;
	is_interrupted = 1;
}

/* One that the caller ignores, as under nohup, stays ignored. */
static void catch_signals(void)
{
	for (const int *number = (const int[]){SIGINT, SIGTERM, SIGHUP, 0}; *number; number++)
		if (signal(*number, on_signal) == SIG_IGN)
			signal(*number, SIG_IGN);
}

static void on_error_line(void *context, char *line)
{
	struct command_run *run = context;
	const char *progress = text_after_prefix(line, SWEEP_PROGRESS);

	if (!progress)
		result_add_error_line(&run->result, line);
	else if (run->shows_progress)
		fprintf(stderr, LOG_PREFIX "%s\n", progress);
}

static void announce(struct command_run *run, const struct sweep_job *job)
{
	if (job->gets_prolog && !run->has_told_of_prolog)
		fprintf(stderr, LOG_PREFIX
			"unless the policy allows --fabric-check=off, the prolog checks your sweep as any "
			"job, and may drain a node; root's sweep is spared that\n");
	run->has_told_of_prolog |= job->gets_prolog;
	if (run->shows_progress)
		fprintf(stderr, LOG_PREFIX "asking partition %s for %zu idle nodes; waiting at most %d s\n",
			job->partition, job->most_nodes, run->result.sweep.request.wait_s);
}

static void run_job(struct command_run *run, const struct sweep_job *job)
{
	struct sweep_result *result = &run->result;
	const char *task[] = {run->program,
			      SWEEP_TASK_COMMAND,
			      "--policy",
			      run->policy_path,
			      run->options->value[OPTION_DRAIN] ? "--drain" : NULL,
			      NULL};
	struct sweep_launch launch = {job, task, result->sweep.request.wait_s, &is_interrupted, on_error_line, run};
	struct sweep_run ended;

	announce(run, job);
	result_add_job(result, job);

	bool has_run = sweep_job_run(&launch, &ended, &result->trouble);

	sweep_view_free(&run->view);
	if (has_run && is_interrupted)
		error_set(&result->trouble, "interrupted");
	else if (has_run && sweep_view_ask(&run->view, &result->trouble) && !ended.is_known)
		error_set(&result->trouble, "Slurm did not say what became of the job");
	result_end_job(result, job, &ended, &run->view);
	sweep_run_free(&ended);
}

static void run_jobs(struct command_run *run)
{
	struct sweep_result *result = &run->result;
	struct sweep_job job;

	catch_signals();
	while (!result->trouble.text[0] && sweep_plan_job(&result->sweep, &run->view, &job)) {
		if (is_interrupted)
			error_set(&result->trouble, "interrupted");
		else
			run_job(run, &job);
		sweep_job_free(&job);
	}
	sweep_give_up(&result->sweep);
}

static int print(const struct command_run *run)
{
	const char *path = run->options->value[OPTION_OUTPUT];
	struct output output;
	int status = 0;

	if (path || run->options->value[OPTION_JSON]) {
		output_open(&output, path);
		json_write(result_json(&run->result), output.stream);
		status = output_close(&output);
	}
	if (!run->options->value[OPTION_JSON] && !(path && text_equal(path, "-")))
		result_print(&run->result, !path);
	return (int)sweep_worse_verdict(result_verdict(&run->result), (enum verdict)status);
}

/* The nodes have the policy that counts. A login node need not have one, and then all nodes are asked for. */
static bool load_policy(struct command_run *run, struct error *error)
{
	const char *path = options_policy(run->options);
	struct distrust why;

	if (path[0] == '/' ? !TEXT_COPY(run->policy_path, path) : !realpath(path, run->policy_path))
		return error_set(error, "%.200s: %s", path, strerror(errno));
	if (!run->options->value[OPTION_POLICY] && access(path, F_OK) < 0 && errno == ENOENT)
		return true;
	if (trust_is_needed() && !trust_path(path, &why))
		return error_set(error, "%s", why.error.text);
	run->policy = policy_load(path, error);
	return run->policy != NULL;
}

static bool prepare(struct command_run *run, struct error *error)
{
	const char *const *option = run->options->value;
	int64_t wait_s = USUAL_WAIT_S;
	struct distrust why;

	if (option[OPTION_WAIT] && (!text_to_number(option[OPTION_WAIT], 10, LONGEST_WAIT_S, &wait_s) || !wait_s))
		return error_set(error, "--wait takes 1 to %d seconds, not '%s'", LONGEST_WAIT_S,
				 option[OPTION_WAIT]);
	if (option[OPTION_DRAIN] && geteuid() != 0)
		return error_set(error, "--drain is for root; without it, any user may sweep");
	if (geteuid() == 0 && !trust_own_program(&why))
		return error_set(error, "%s", why.error.text);
	if (!realpath("/proc/self/exe", run->program))
		return error_set(error, "this program's own path: %s", strerror(errno));
	if (!load_policy(run, error) || !sweep_view_ask(&run->view, error))
		return false;

	struct sweep_request request = {option[OPTION_PARTITION], option[OPTION_NODES], run->policy, (int)wait_s,
					geteuid() == 0};

	return sweep_open(&run->result.sweep, &request, &run->view, error);
}

int command_sweep(const struct options *options)
{
	struct command_run run = {.options = options,
				  .result.time = time(NULL),
				  .shows_progress = isatty(STDERR_FILENO) || options->value[OPTION_VERBOSE]};
	struct error error;
	int status;

	if (prepare(&run, &error)) {
		run_jobs(&run);
		status = print(&run);
	} else {
		status = complain("%s", error.text);
	}
	result_free(&run.result);
	sweep_view_free(&run.view);
	policy_free(run.policy);
	return status;
}
