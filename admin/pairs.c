/* The full check by hand. Every node of the list runs it at about the same time; the first prints the result. */
#include "admin/pairs.h"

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
#include "policy/pairs/node_findings.h"
#include "util/hash.h"

enum { MOST_NODES_FOR_ALL = 256 };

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
	const struct pairs_run *run = context;

	dup2(out, STDOUT_FILENO);
	run->print(run, pair_check);
	putchar((int)pairs_verdict(pair_check));
	fflush(stdout);
}

/* Every node comes to the same name, and another run to another. */
static void name_session(struct session *session, const char *step)
{
	uint64_t hash = HASH_START;

	for (size_t i = 0; i < session->node_count; i++)
		hash = hash_text(hash, session->members[i].name);
	TEXT_FORMAT(session->name, "pairs %016llx %s", (unsigned long long)hash, step);
}

void pairs_begin(struct pairs_run *run)
{
	const char *given = run->options->value[OPTION_NODES];
	const char *list = given ? given : getenv("SLURM_STEP_NODELIST");
	const char *job = getenv("SLURM_JOB_ID"), *step = getenv("SLURM_STEP_ID");
	int64_t id;

	run->request = options_quick_request(run->options);
	run->job_id = job && text_to_number(job, 10, UINT32_MAX, &id) ? (uint32_t)id : 0;
	run->node_list = list ? memory_check(strdup(list)) : NULL;
	TEXT_FORMAT(run->step, "%.12s.%.12s", job && !given ? job : "", step && !given ? step : "");
	signal(SIGPIPE, SIG_IGN);
	own_environment_remove_inherited(NULL);
}

bool pairs_open_session(struct pairs_run *run, struct error *error)
{
	const char *const *option = run->options->value;
	bool is_a_step = !option[OPTION_NODES];
	const char *list = run->node_list;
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
	name_session(session, run->step);
	if (option[OPTION_MUNGE_SOCKET]) {
		TEXT_COPY(session->munge_socket, option[OPTION_MUNGE_SOCKET]);
	} else if (is_a_step || (geteuid() == 0 && config_has_file())) {
		struct slurm_setup setup = config_read(NULL);

		session->slurm_key = setup.key;
		if (is_a_step)
			TEXT_COPY(session->munge_socket, setup.munge_socket);
	}
	return true;
}

void pairs_test(struct pairs_run *run)
{
	struct full_check *full = &run->full;
	char line[64];

	full->plan = (struct coordinator_plan){
		.policy = run->check.policy,
		.schedule = run->options->value[OPTION_ALL] ? SCHEDULE_ALL : SCHEDULE_TWO_PARTNERS,
		.may_lower_mtu = true,
		.conclude = print_result,
		.context = run,
	};
	full_begin(full);
	TEXT_FORMAT(line, "the quick check on %zu nodes", full->session.expected_count);
	if (full_is_coordinated_here(full))
		run->on_progress(line);
	quick_run(&run->check, &run->request);
	full->agent.job_id = run->job_id;
	full->agent.is_for_user = run->request.is_for_user;
	full->agent.on_progress = run->on_progress;
	run->to_record = (struct record_request){
		.event = EVENT_PAIRS, .level = LEVEL_FULL, .own_findings = run->check.judgement.findings.count};
	full_take_part(full, &run->check);
	full_finish(full);
	if (full->agent.has_peer_result)
		run->to_record.peer_result = &full->agent.peer_result;
}

void pairs_record(const struct pairs_run *run)
{
	struct job job = {.id = run->job_id};

	if (geteuid() == 0 && !run->request.sysroot && (run->to_record.peer_result || run->to_record.drained) &&
	    TEXT_COPY(job.node, run->request.node) && !strchr(job.node, '/'))
		hook_record(&job, &run->request.state, &run->check, &run->to_record);
}

int pairs_pass_on_result(const struct pairs_run *run)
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

void pairs_end(struct pairs_run *run)
{
	child_free(&run->full.coordinator);
	session_close(&run->full.session);
	quick_free(&run->check);
	free(run->node_list);
}

static void print_as_asked(const struct pairs_run *run, const struct pair_check *pair_check)
{
	(run->options->value[OPTION_JSON] ? pairs_print_json : pairs_print_matrix)(pair_check);
}

static void print_progress(const char *line)
{
	fprintf(stderr, "fabric-check: %s\n", line);
}

int command_pairs(const struct options *options)
{
	struct pairs_run run = {.options = options, .print = print_as_asked, .on_progress = print_progress};
	const char *local_id = getenv("SLURM_LOCALID");
	int status = 0;
	struct error error;

	/* One task on each node does the work. */
	if (!options->value[OPTION_NODES] && local_id && !text_equal(local_id, "0"))
		return 0;
	if (!options->value[OPTION_SYSROOT] && !node_is_this_machine(options_node(options), &error))
		return complain("%s", error.text);
	pairs_begin(&run);
	quick_prepare(&run.check, options_policy(options), run.request.node);
	if (!pairs_open_session(&run, &error)) {
		status = complain("%s", error.text);
	} else if (run.full.session.members[run.full.session.own].is_expected) {
		pairs_test(&run);
		pairs_record(&run);
		status = pairs_pass_on_result(&run);
	}
	pairs_end(&run);
	return status;
}
