/* One node's task in a sweep's job: `pairs`, and with --drain what a health check would do about the result. */
#include "admin/sweep/task.h"

#include <errno.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "admin/cli/commands.h"
#include "admin/cli/complain.h"
#include "admin/cli/json.h"
#include "admin/pairs.h"
#include "admin/pairs_view.h"
#include "controller/own_node.h"
#include "record/known_faults.h"
#include "util/clock.h"
#include "util/contract.h"
#include "util/trust.h"

static bool was_checked(const struct member *member)
{
	return member->quick.has_arrived && member->is_expected;
}

static bool has_no_ports(const struct member *member)
{
	return !member->is_expected;
}

static void add_nodes(json_object *object, const char *key, const struct session *session,
		      bool (*is_listed)(const struct member *))
{
	const char **names = memory_new(session->node_count + 1, sizeof(*names));
	size_t count = 0;

	for (size_t i = 0; i < session->node_count; i++)
		if (is_listed(&session->members[i]))
			names[count++] = session->members[i].name;

	char *list = hosts_fold(names, count);

	json_add_text(object, key, list);
	free(list);
	free(names);
}

static void print_head(const struct pairs_run *run)
{
	json_object *head = json_object_new_object();

	json_add_integer(head, "job", run->job_id);
	json_add_text(head, "nodes", run->node_list);
	add_nodes(head, "checked", &run->full.session, was_checked);
	add_nodes(head, "without_ports", &run->full.session, has_no_ports);
	fputs(SWEEP_RESULT_MARKER, stdout);
	json_print(head);
}

static void print_result(const struct pairs_run *run, const struct pair_check *pair_check)
{
	print_head(run);
	pairs_print_json(pair_check);
	pairs_print_matrix(pair_check);
}

static void print_progress(const char *line)
{
	fprintf(stderr, SWEEP_PROGRESS "%s\n", line);
}

static const char *why_untried(const struct quick_check *check)
{
	if (access(OFF_SWITCH, F_OK) == 0)
		return "not drained, as " OFF_SWITCH " exists there";
	return check->settings->mode != MODE_ENFORCE ? "not drained, as only mode: enforce drains"
						     : "not drained, as it has just booted";
}

/* As under ConstrainDevices, where a card is a GRES. Nothing else denies root a device file. It opens none. */
static bool cgroup_hides_a_device(void)
{
	glob_t found = {0};
	bool is_hidden = false;

	glob("/dev/infiniband/*", 0, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++)
		is_hidden |= access(found.gl_pathv[i], R_OK | W_OK) < 0 && errno == EPERM;
	globfree(&found);
	return is_hidden;
}

/* Returns why the node is not drained, or NULL. */
static const char *drain_for(struct pairs_run *run, struct actor *actor, const struct findings *own)
{
	struct quick_check *check = &run->check;
	struct findings all = check->judgement.findings;

	hook_arm(actor, HOOK_HEALTH, clock_now_ms(), 0);
	check->judgement.findings = *own;

	enum drain_state state = hook_drain_if_due(actor, check, &run->to_record);

	check->judgement.findings = all;
	hook_post(actor, check, &run->to_record, NULL);
	if (state == DRAIN_NOT_TRIED)
		return why_untried(check);
	return state == DRAIN_DONE ? NULL : drain_state_text(state);
}

/* The check's other findings are the whole job's, and may be about any node. */
static void drain_if_due(struct pairs_run *run, struct actor *actor)
{
	struct quick_check *check = &run->check;
	const struct peer_result *peers = run->to_record.peer_result;
	struct findings all = check->judgement.findings, own = {0};

	findings_append(&own, &(struct findings){all.items, run->to_record.own_findings});
	/* No site check has run, as a step may lack the devices that it needs. So none is known to pass. */
	if (check->group && !check->group->site_checks.count)
		known_faults_forget_absent(actor->state, &own, peers && peers->is_proved);
	if (peers && peers->is_blamed)
		findings_add_copy(&own, &peers->finding);
	if (findings_severity(&own) >= SEVERITY_DRAIN) {
		const char *why_not = cgroup_hides_a_device()
					      ? "not drained, as the job's cgroup hides a device from it"
					      : drain_for(run, actor, &own);

		if (why_not)
			fprintf(stderr, SWEEP_NOT_DRAINED "%s %s\n", actor->job->node, why_not);
	}
	findings_free(&own);
}

/* To drain, it takes the policy as a hook does: stable, compared with the last good one, and under the off switch.
 */
static void prepare(struct pairs_run *run, const struct job *job)
{
	const char *policy_path = options_policy(run->options);

	if (!run->options->value[OPTION_DRAIN]) {
		quick_prepare(&run->check, policy_path, job->node);
		return;
	}
	hook_begin(job, policy_path, &run->check, &run->request.state);
	/* The job's time limit takes the alarm's place. */
	alarm(0);
	run->request.retries_middleware = true;
	run->full.agent.state = &run->request.state;
}

static int take_part(struct pairs_run *run, const struct job *job)
{
	const struct session *session = &run->full.session;
	struct error error;

	if (!pairs_open_session(run, &error)) {
		if (session->own >= session->node_count || session->expected_count >= 2)
			return complain("%s: %s", job->node, error.text);
		if (session->own == 0)
			print_head(run);
		return 0;
	}
	if (!session->members[session->own].is_expected)
		return 0;
	/* It would otherwise hold its node, calling a first node that has given up for the same reason. */
	if (!join_is_possible(session, &error))
		return complain("%s: %s", job->node, error.text);
	pairs_test(run);

	/* Before a drain, which may take long. */
	int status = pairs_pass_on_result(run);

	fflush(stdout);
	if (run->options->value[OPTION_DRAIN])
		drain_if_due(run, &(struct actor){job, &run->request.state, .policy = run->check.policy});
	pairs_record(run);
	/* A job that found a fault has done its work. */
	return run->full.has_end ? 0 : status;
}

int command_sweep_task(const struct options *options)
{
	struct pairs_run run = {.options = options, .print = print_result, .on_progress = print_progress};
	struct distrust why;
	struct job job = {0};

	if (!getenv("SLURM_STEP_NODELIST") || !TEXT_COPY(job.node, options_node(options)) || strchr(job.node, '/'))
		return complain("this command is for the jobs of fabric-check sweep");
	if (options->value[OPTION_DRAIN] && geteuid() != 0)
		return complain("only root may drain");
	if (!node_is_this_machine(job.node, &why.error) || (geteuid() == 0 && !trust_own_program(&why)))
		return complain("%s: %s", job.node, why.error.text);
	pairs_begin(&run);
	job.id = run.job_id;
	prepare(&run, &job);

	int status = take_part(&run, &job);

	pairs_end(&run);
	return status;
}
