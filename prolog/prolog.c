#include "prolog/prolog.h"

#include <stdlib.h>
#include <sys/param.h>

#include "controller/components.h"
#include "controller/exclude.h"
#include "policy/node_groups.h"
#include "prolog/epilog.h"
#include "prolog/leftovers.h"
#include "prolog/stages.h"
#include "record/known_faults.h"
#include "record/result.h"
#include "util/child.h"
#include "util/clock.h"
#include "util/contract.h"
#include "util/job_files.h"

static void run_quick(struct prolog *prolog)
{
	const struct job *job = prolog->job;
	struct quick_request request = {
		.node = job->node,
		.sysroot = prolog->sysroot,
		.job_nodes = job->nodes,
		.node_list = job->list_is_partial			    ? NODE_LIST_PARTIAL
			     : job_is_on_one_node(job) || prolog->has_peers ? NODE_LIST_WHOLE
									    : NODE_LIST_WHOLE_IF_ALLOC,
		.state = prolog->state,
		.may_reuse = job_is_on_one_node(job),
		/* A job that woke this node would otherwise be requeued onto the next that wakes. */
		.may_await_link = !job_is_on_one_node(job) && !known_faults_exist(&prolog->state),
		.site_hooks = BIT(HOOK_PROLOG),
		.end_ms = prolog->probes_end_ms,
	};

	shortcut_watch(&prolog->shortcut, &prolog->actor);
	quick_run(&prolog->check, &request);
	if (prolog->restart.has_no_requeue_left)
		quick_allow_tcp(&prolog->check, prolog->sysroot);
	known_faults_forget_absent(&prolog->state, &prolog->check.judgement.findings, false);
	known_faults_mark(&prolog->state, prolog->began_ms, &prolog->check.judgement.findings);
	shortcut_weigh(&prolog->shortcut, &prolog->check, &prolog->state, &prolog->to_record);
	hook_foresee(&prolog->check, job, &prolog->to_record);
}

static bool leads_a_later_group(const struct quick_check *check, const struct job *job)
{
	if (!check->group || check->policy->groups.count == 1 || job->rank == 0 || !job->nodes)
		return false;

	struct error ignored;
	struct hosts *nodes = hosts_parse(job->nodes, &ignored);
	struct node_groups groups = {0};
	char node[LONGEST_NODE_NAME] = "";

	if (nodes)
		node_groups_add_list(&groups, nodes);
	node_groups_look_up(&groups, check->policy);
	while (nodes && hosts_shift(nodes, node, sizeof(node)) && node_groups_get(&groups, node) != check->group)
		continue;
	node_groups_free(&groups);
	hosts_free(nodes);
	return text_equal(node, job->node);
}

static struct result result_of(const struct prolog *prolog)
{
	const struct quick_check *check = &prolog->check;

	return (struct result){
		.job = prolog->job,
		.leads_a_later_group = leads_a_later_group(check, prolog->job),
		.variables = &check->variables,
		.expectations = &check->expectations,
		.facts = &check->facts,
		.warning = prolog->warning,
		.memlock_least_bytes = check->memlock_least_bytes,
	};
}

static bool leave_result(const struct prolog *prolog)
{
	struct result result = result_of(prolog);
	struct error error;

	if (prolog->state.access != STATE_WRITE)
		return false;
	if (result_write(&result, &error))
		return true;
	hook_log(prolog->job, error.text);
	return false;
}

/* In tests between nodes, a node also waits for those of other groups. */
static int64_t wanted_probes_ms(const struct prolog *prolog)
{
	const struct policy *policy = prolog->check.policy;
	struct deadlines longest = prolog->check.settings->checks.deadline;
	bool has_link_test = job_gets_link_test(prolog->job, prolog->check.group);
	bool meets_peers = prolog->level == LEVEL_FULL || (prolog->level == LEVEL_QUICK && has_link_test);

	for (size_t i = 0; meets_peers && policy && i < policy->groups.count; i++) {
		const struct deadlines *other = &policy->groups.items[i].settings.checks.deadline;

		longest = (struct deadlines){
			MAX(longest.quick_ms, other->quick_ms), MAX(longest.ucx_ms, other->ucx_ms),
			MAX(longest.full_ms, other->full_ms), MAX(longest.meet_ms, other->meet_ms)};
	}
	return longest.quick_ms + longest.ucx_ms + (meets_peers ? longest.full_ms : 0) +
	       (has_link_test ? longest.meet_ms : 0);
}

static void prepare(struct prolog *prolog, const char *policy_path)
{
	const struct job *job = prolog->job;

	prolog->began_ms = clock_now_ms();
	job_files_remove(job->node, job->id);
	prolog->has_epilog = !getenv(NO_EPILOG_VARIABLE);
	shortcut_begin(&prolog->shortcut, HOOK_PROLOG, job, policy_path, prolog->sysroot);
	hook_begin(job, policy_path, &prolog->check, &prolog->state);
	prolog->level = level_choose(job, prolog->check.settings, &prolog->remark);
	prolog->actor = (struct actor){
		.job = job, .state = &prolog->state, .policy = prolog->check.policy, .has_waiting_job = true};
	prolog->probes_end_ms = hook_arm(&prolog->actor, HOOK_PROLOG, prolog->began_ms, wanted_probes_ms(prolog));
	prolog->actions_end_ms = prolog->actor.actions_end_ms;
	/* Before another node's warning can replace the note. */
	if (prolog->check.settings->mode >= MODE_EXPORT)
		prolog->restart = restart_read(&prolog->actor);
}

/* Every node knows the remark, so the first can speak for all without asking the controller. */
static void add_remarks(struct prolog *prolog)
{
	if (prolog->remark && job_starts_here(prolog->job) && prolog->check.settings->mode >= MODE_EXPORT)
		TEXT_JOIN(prolog->warning, "; ", prolog->remark);
	if (prolog->restart.line[0])
		TEXT_JOIN(prolog->warning, "; ", prolog->restart.line);
}

static void record(struct prolog *prolog, bool has_result)
{
	const struct quick_check *check = &prolog->check;
	struct result result = result_of(prolog);
	struct baseline baseline = {0};

	if (prolog->has_epilog && check->group && prolog->state.access == STATE_WRITE &&
	    !prolog->to_record.job_stopped)
		baseline = epilog_prepare(prolog->job, check, &prolog->state, prolog->sysroot);
	quick_remember_pass(check, &prolog->state);
	prolog->to_record.level = prolog->level;
	hook_record(prolog->job, &prolog->state, check, &prolog->to_record);
	if (has_result)
		shortcut_leave(&prolog->shortcut, &result, prolog->has_epilog ? &baseline : NULL);
	free(baseline.ports);
}

static void begin_with_peers(struct prolog *prolog)
{
	bool has_link_test = prolog->level == LEVEL_QUICK && job_gets_link_test(prolog->job, prolog->check.group);

	/* A sweep, or `pairs`, may test later in a job that we don't. */
	if (!prolog->has_epilog && prolog->check.settings->mode != MODE_OFF &&
	    (prolog->level == LEVEL_FULL || !job_is_on_one_node(prolog->job)))
		leftovers_remove_before_test(&prolog->state);
	if (prolog->level == LEVEL_FULL)
		peers_begin(prolog);
	else if (has_link_test)
		peers_begin_link_test(prolog);
}

/* True if a coordinator has acted for this node. */
static bool test_and_respond(struct prolog *prolog)
{
	if (prolog->has_peers && prolog->full.session.is_link_test)
		return peers_test_links(prolog);
	if (prolog->has_peers && peers_test(prolog))
		return true;
	if (prolog->level != LEVEL_OFF)
		respond_alone(prolog);
	return false;
}

void prolog_run(const struct job *job, const char *policy_path, const char *sysroot)
{
	struct prolog prolog = {
		.job = job, .sysroot = sysroot, .to_record = {.event = EVENT_PROLOG, .own_findings = SIZE_MAX}};

	prepare(&prolog, policy_path);
	begin_with_peers(&prolog);
	if (prolog.level != LEVEL_OFF)
		run_quick(&prolog);

	bool was_acted_for = test_and_respond(&prolog);

	if (!prolog.to_record.job_stopped)
		child_wait_no_later_than(prolog.actions_end_ms + HOOK_RECORD_MS);
	add_remarks(&prolog);
	/* Under the off switch, that is. A group whose own mode is off gets nothing. */
	if (prolog.check.settings->mode == MODE_OFF)
		quick_site_env_only(&prolog.check);
	quick_conclude(&prolog.check, prolog.level);

	bool has_result = leave_result(&prolog);

	if (prolog.has_peers)
		peers_hang_up(&prolog);
	if (was_acted_for && prolog.to_record.job_stopped)
		exclusion_expect(job);
	if (prolog.level != LEVEL_OFF) {
		hook_post(&prolog.actor, &prolog.check, &prolog.to_record, NULL);
		record(&prolog, has_result);
	}
	if (prolog.has_peers)
		peers_leave(&prolog);
	if (prolog.check.settings->mode == MODE_ENFORCE && !prolog.to_record.job_stopped)
		components_await(job, prolog.probes_end_ms);
	if (!prolog.has_epilog)
		leftovers_remove_if_many(&prolog.state);
	shortcut_free(&prolog.shortcut);
	session_close(&prolog.full.session);
	quick_free(&prolog.check);
}
