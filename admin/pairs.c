/* The full check by hand. Every node of the list runs it at about the same time; the first prints the result. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "admin/commands.h"
#include "admin/own_environment.h"
#include "admin/pairs_view.h"
#include "prolog/full.h"
#include "prolog/hook.h"
#include "prolog/slurm/config.h"
#include "util/hash.h"
#include "util/job_files.h"

enum { MOST_NODES_FOR_ALL = 256 };

struct run {
	const struct options *options;
	struct quick_request request;
	struct quick_check check;
	struct full_check full;
	uint32_t job_id; /* 0 outside Slurm */
};

enum verdict pairs_verdict(const struct campaign *campaign)
{
	struct findings all = {0};

	for (size_t i = 0; i < campaign->charge_count; i++)
		findings_append(&all, &(struct findings){&campaign->charges[i].finding, 1});

	enum verdict verdict = findings_verdict(&all);

	findings_free(&all);
	return verdict;
}

/* In the coordinator's process, whose output the first node passes on: the result, then the verdict as one byte. */
static void print_result(const void *context, const struct campaign *campaign, const struct end *end, int out)
{
	const struct run *run = context;

	(void)end;
	dup2(out, STDOUT_FILENO);
	(run->options->value[OPTION_JSON] ? pairs_print_json : pairs_print_matrix)(
		campaign, run->full.session.checks->max_message_bytes * FULL_MESSAGE_FACTOR);
	putchar((int)pairs_verdict(campaign));
	fflush(stdout);
}

static bool has_fabric(const void *context, const struct group *group)
{
	(void)context;
	return group && group_has_job_ports(group);
}

static bool has_neighbours(const void *context)
{
	const struct run *run = context;

	return job_files_of_others_exist(run->request.node, run->job_id);
}

static void print_progress(const char *line)
{
	fprintf(stderr, "fabric-check: %s\n", line);
}

static bool open_session(struct run *run, struct error *error)
{
	const char *given = run->options->value[OPTION_NODES],
		   *list = given ? given : getenv("SLURM_STEP_NODELIST");
	const char *job = getenv("SLURM_JOB_ID"), *step = getenv("SLURM_STEP_ID");
	struct session *session = &run->full.session;
	int64_t job_id = 0;

	if (!list)
		return error_set(error,
				 "run this under srun, or give the same --nodes HOSTLIST on each of the nodes");
	if (!session_open(session, list, run->request.node, run->check.policy, has_fabric, NULL, error))
		return false;
	if (session->expected_count < 2)
		return error_set(error, "%.80s has no two nodes with job ports in the policy", list);
	if (run->options->value[OPTION_ALL] && session->node_count > MOST_NODES_FOR_ALL)
		return error_set(error, "--all is limited to %d nodes", MOST_NODES_FOR_ALL);
	if (job && text_to_number(job, 10, UINT32_MAX, &job_id))
		run->job_id = (uint32_t)job_id;
	run->request.job_nodes = list;
	run->full.asks_slurm = !given;

	uint64_t hash = HASH_START;

	for (size_t i = 0; i < session->node_count; i++)
		hash = hash_add(hash, session->nodes[i], strlen(session->nodes[i]) + 1);
	TEXT_FORMAT(session->name, "pairs %016llx %.12s.%.12s", (unsigned long long)hash, !given && job ? job : "",
		    !given && step ? step : "");
	if (run->options->value[OPTION_MUNGE_SOCKET])
		TEXT_COPY(session->munge_socket, run->options->value[OPTION_MUNGE_SOCKET]);
	else if (!given)
		TEXT_COPY(session->munge_socket, config_read().munge_socket);
	return true;
}

static void record_standing(const struct run *run, size_t own_findings)
{
	struct chronicle chronicle = {.event = EVENT_PAIRS,
				      .level = LEVEL_FULL,
				      .own_findings = own_findings,
				      .standing = &run->full.agent.standing.of_node};
	struct job job = {.id = run->job_id};

	if (TEXT_COPY(job.node, run->request.node) && !strchr(job.node, '/'))
		hook_record(&job, &run->request.state, &run->check, &chronicle);
}

static int take_part(struct run *run)
{
	struct full_check *full = &run->full;
	const struct child *coordinator = &full->coordinator;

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
	full->agent = (struct agent){.is_for_user = run->request.is_for_user,
				     .is_crowded = has_neighbours,
				     .on_progress = print_progress,
				     .context = run,
				     .channel.fd = -1};
	size_t own_findings = run->check.judgement.findings.count;

	full_take_part(full, &run->check);
	full_finish(full);
	/* The proof that a node which was drained for a fault between nodes needs. */
	if (geteuid() == 0 && full->agent.has_standing)
		record_standing(run, own_findings);

	bool has_result = coordinator->end == CHILD_EXITED && coordinator->length > 0 && full->has_end;
	/* The others stay quiet and succeed, so that srun neither repeats the verdict nor ends the first too soon.
	 */
	int status = full->has_end && !full_is_coordinated_here(full) ? 0 : VERDICT_UNKNOWN;

	if (has_result) {
		fwrite(coordinator->output, 1, coordinator->length - 1, stdout);
		status = coordinator->output[coordinator->length - 1] & 3;
	} else if (status) {
		fprintf(stderr, "fabric-check: %s: no result from the first node, %s: %s\n", run->request.node,
			full->session.nodes[full->session.first], text_clean(full->trouble.text));
	}
	child_free(&full->coordinator);
	return status;
}

int command_pairs(const struct options *options)
{
	struct run run = {.options = options, .request = options_quick_request(options)};
	const char *local_id = getenv("SLURM_LOCALID");
	int status = EXIT_USAGE;
	struct error error;

	/* One task on each node does the work. */
	if (!options->value[OPTION_NODES] && local_id && !text_equal(local_id, "0"))
		return 0;
	signal(SIGPIPE, SIG_IGN);
	own_environment_remove_inherited(NULL);
	quick_prepare(&run.check, options_policy(options), run.request.node);
	if (open_session(&run, &error))
		status = run.full.session.is_expected[run.full.session.own] ? take_part(&run) : 0;
	else
		fprintf(stderr, "fabric-check: %s\n", text_clean(error.text));
	session_close(&run.full.session);
	quick_free(&run.check);
	return status;
}
