/* The full check by hand. Every node of the list runs it at about the same time; the first prints the result. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "admin/cli/commands.h"
#include "admin/cli/complain.h"
#include "admin/own_environment.h"
#include "admin/pairs_view.h"
#include "controller/config.h"
#include "controller/own_node.h"
#include "peer/full.h"
#include "policy/pairs/node_findings.h"
#include "prolog/hook.h"
#include "util/hash.h"

enum { MOST_NODES_FOR_ALL = 256 };

struct run {
	const struct options *options;
	struct quick_request request;
	struct quick_check check;
	struct full_check full;
	uint32_t job_id; /* 0 outside Slurm */
};

enum verdict pairs_verdict(const struct pair_check *pair_check)
{
	const struct node_finding *worst = node_findings_worst(pair_check);
	enum verdict verdict = worst ? severity_verdict(worst->finding.severity) : VERDICT_PASS;

	/* As on EFA, or with no rail in common. A script must not take that for a pass. */
	return pair_check->pair_test_count == 0 && verdict != VERDICT_FAIL ? VERDICT_UNKNOWN : verdict;
}

/* In the coordinator's process, whose output the first node passes on: the result, then the verdict as one byte. */
static void print_result(const void *context, const struct pair_check *pair_check, int out)
{
	const struct run *run = context;

	dup2(out, STDOUT_FILENO);
	(run->options->value[OPTION_JSON] ? pairs_print_json : pairs_print_matrix)(pair_check);
	putchar((int)pairs_verdict(pair_check));
	fflush(stdout);
}

static void print_progress(const char *line)
{
	fprintf(stderr, "fabric-check: %s\n", line);
}

/* Every node comes to the same name, and another run to another. */
static void name_session(struct session *session, bool is_a_step)
{
	const char *job = is_a_step ? getenv("SLURM_JOB_ID") : NULL,
		   *step = is_a_step ? getenv("SLURM_STEP_ID") : NULL;
	uint64_t hash = HASH_START;

	for (size_t i = 0; i < session->node_count; i++)
		hash = hash_add(hash, session->members[i].name, strlen(session->members[i].name) + 1);
	TEXT_FORMAT(session->name, "pairs %016llx %.12s.%.12s", (unsigned long long)hash, job ? job : "",
		    step ? step : "");
}

static uint32_t own_job_id(void)
{
	const char *text = getenv("SLURM_JOB_ID");
	int64_t id;

	return text && text_to_number(text, 10, UINT32_MAX, &id) ? (uint32_t)id : 0;
}

static bool open_session(struct run *run, struct error *error)
{
	const char *const *option = run->options->value;
	bool is_a_step = !option[OPTION_NODES];
	const char *list = is_a_step ? getenv("SLURM_STEP_NODELIST") : option[OPTION_NODES];
	struct session *session = &run->full.session;

	if (!list)
		return error_set(error,
				 "run this under srun, or give the same --nodes HOSTLIST on each of the nodes");
	if (!session_open(session, list, run->request.node, run->check.policy, NULL, error))
		return false;
	if (session->expected_count < 2)
		return error_set(error, "%.80s has no two nodes with job ports in the policy", list);
	if (option[OPTION_ALL] && session->node_count > MOST_NODES_FOR_ALL)
		return error_set(error, "--all is limited to %d nodes", MOST_NODES_FOR_ALL);
	run->request.job_nodes = list;
	run->full.asks_slurm = is_a_step;
	name_session(session, is_a_step);
	if (option[OPTION_MUNGE_SOCKET])
		TEXT_COPY(session->munge_socket, option[OPTION_MUNGE_SOCKET]);
	else if (is_a_step)
		TEXT_COPY(session->munge_socket, config_read(NULL).munge_socket);
	return true;
}

static void record_peer_result(const struct run *run, size_t own_findings)
{
	struct record_request to_record = {.event = EVENT_PAIRS,
					   .level = LEVEL_FULL,
					   .own_findings = own_findings,
					   .peer_result = &run->full.agent.peer_result};
	struct job job = {.id = run->job_id};

	if (TEXT_COPY(job.node, run->request.node) && !strchr(job.node, '/'))
		hook_record(&job, &run->request.state, &run->check, &to_record);
}

/* Returns the exit status. */
static int pass_on_result(const struct run *run)
{
	const struct full_check *full = &run->full;
	const struct child *coordinator = &full->coordinator;

	/* The others stay quiet, so that srun neither repeats the verdict nor ends the first too soon. */
	if (full->has_end && !full_is_coordinated_here(full))
		return 0;
	if (!full->has_end || coordinator->end != CHILD_EXITED || coordinator->length == 0)
		return complain("%s: no result from the first node, %s: %s", run->request.node,
				full->session.members[full->session.first].name, full->trouble.text);
	fwrite(coordinator->output, 1, coordinator->length - 1, stdout);
	return MIN((unsigned char)coordinator->output[coordinator->length - 1], VERDICT_UNKNOWN);
}

static int take_part(struct run *run)
{
	struct full_check *full = &run->full;

	full->plan = (struct coordinator_plan){
		.policy = run->check.policy,
		.schedule = run->options->value[OPTION_ALL] ? SCHEDULE_ALL : SCHEDULE_TWO_PARTNERS,
		.may_lower_mtu = true,
		.conclude = print_result,
		.context = run,
	};
	full_begin(full);
	if (full_is_coordinated_here(full))
		fprintf(stderr, "fabric-check: the quick check on %zu nodes\n", full->session.expected_count);
	quick_run(&run->check, &run->request);
	full->agent.job_id = run->job_id;
	full->agent.is_for_user = run->request.is_for_user;
	full->agent.on_progress = print_progress;

	size_t own_findings = run->check.judgement.findings.count;

	full_take_part(full, &run->check);
	full_finish(full);
	/* The pass that a node which was drained for a fault between nodes needs. */
	if (geteuid() == 0 && !run->request.sysroot && full->agent.has_peer_result)
		record_peer_result(run, own_findings);

	int status = pass_on_result(run);

	child_free(&full->coordinator);
	return status;
}

int command_pairs(const struct options *options)
{
	struct run run = {.options = options, .request = options_quick_request(options), .job_id = own_job_id()};
	const char *local_id = getenv("SLURM_LOCALID");
	int status = EXIT_USAGE;
	struct error error;

	/* One task on each node does the work. */
	if (!options->value[OPTION_NODES] && local_id && !text_equal(local_id, "0"))
		return 0;
	if (!run.request.sysroot && !node_is_this_machine(run.request.node, &error))
		return complain("%s", error.text);
	signal(SIGPIPE, SIG_IGN);
	own_environment_remove_inherited(NULL);
	quick_prepare(&run.check, options_policy(options), run.request.node);
	if (open_session(&run, &error))
		status = run.full.session.members[run.full.session.own].is_expected ? take_part(&run) : 0;
	else
		complain("%s", error.text);
	session_close(&run.full.session);
	quick_free(&run.check);
	return status;
}
