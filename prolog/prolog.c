#include "prolog/prolog.h"

#include "controller/components.h"
#include "controller/config.h"
#include "peer/full.h"
#include "policy/job.h"
#include "prolog/hook.h"
#include "record/baseline.h"
#include "record/result.h"
#include "util/clock.h"
#include "util/job_files.h"

enum { LINE_BYTES = 1280 };

struct prolog {
	const struct job *job;
	struct state state;
	struct actor actor;
	struct quick_check check;
	enum level level;
	const char *remark;
	bool meets_others;
	struct full_check full;
	char warning[LINE_BYTES];
	struct record_request to_record;
};

static bool takes_part(const void *job, const struct group *group)
{
	const char *ignored;

	return group && group_has_job_ports(group) && level_choose(job, &group->settings, &ignored) == LEVEL_FULL;
}

static struct action_result act_for_all(const void *actor, const struct action_request *action)
{
	return act(actor, action);
}

/* A lower MTU must reach every rank, so every node with a fabric must take part, and take settings from us. */
static bool can_hold_every_rank(const struct prolog *prolog)
{
	const struct session *session = &prolog->full.session;

	for (size_t i = 0; prolog->check.policy && i < session->node_count; i++) {
		const struct group *group = policy_group_of(prolog->check.policy, session->nodes[i]);

		if (!group || (group_has_job_ports(group) &&
			       (!session->is_expected[i] || group->settings.mode < MODE_EXPORT ||
				!(group->consumers & BIT(CONSUMER_UCX)))))
			return false;
	}
	return !prolog->job->is_heterogeneous && prolog->job->wants_settings;
}

static void begin_full(struct prolog *prolog)
{
	const struct job *job = prolog->job;
	struct full_check *full = &prolog->full;
	struct slurm_setup setup = job->node_count > 1 ? config_read(&prolog->state) : (struct slurm_setup){0};
	struct error error;

	if (job->node_count > 1 && (!setup.prologs_see_whole_job || !job->nodes)) {
		prolog->level = LEVEL_QUICK;
		prolog->remark = "the full check needs PrologFlags=Alloc, so the quick check ran";
		return;
	}
	if (job->node_count <= 1 ||
	    !session_open(&full->session, job->nodes, job->node, prolog->check.policy, takes_part, job, &error) ||
	    full->session.expected_count < 2) {
		if (job->asked_level == LEVEL_FULL)
			prolog->remark = "full check: the job has no two nodes to test between";
		return;
	}
	/* Without a policy we can say so to the first node, but we can't act for the others. */
	prolog->meets_others = full->session.is_expected[full->session.own] &&
			       (prolog->check.policy || !full_is_coordinated_here(full));
	if (!prolog->meets_others)
		return;
	TEXT_FORMAT(full->session.name, "job %u start %d", job->id, job->restarts);
	TEXT_COPY(full->session.munge_socket, setup.munge_socket);
	full->asks_slurm = true;
	full->plan = (struct coordinator_plan){
		.policy = prolog->check.policy,
		.schedule = SCHEDULE_TWO_PARTNERS,
		.may_lower_mtu = full_is_coordinated_here(full) && can_hold_every_rank(prolog),
		.act = act_for_all,
		.context = &prolog->actor,
	};
	hook_arm(&prolog->check.settings->checks.deadline, &full->session.checks->deadline);
	full_begin(full);
}

static void run_quick(struct prolog *prolog, const char *sysroot)
{
	const struct job *job = prolog->job;
	struct quick_request request = {
		.node = job->node,
		.sysroot = sysroot,
		.job_nodes = job->nodes,
		.node_list = job->list_is_partial			       ? NODE_LIST_PARTIAL
			     : job_is_on_one_node(job) || prolog->meets_others ? NODE_LIST_WHOLE
									       : NODE_LIST_WHOLE_IF_ALLOC,
		.state = prolog->state,
		.may_reuse = job_is_on_one_node(job),
	};

	quick_run(&prolog->check, &request);
}

static struct response own_response(const struct quick_check *check)
{
	return response_decide(check->settings, &check->judgement.findings, check->facts.stack.uptime_ms);
}

/* Acts on this node's findings, and notes what it has to tell the job, if anything. */
static void respond(struct prolog *prolog)
{
	const struct job *job = prolog->job;
	const struct findings *findings = &prolog->check.judgement.findings;
	struct response outcome = own_response(&prolog->check);
	struct bad_node bad_node = {job->node, outcome.drain_for, outcome.stop_for != NULL};
	char why[DESCRIPTION_BYTES], done[200], line[LINE_BYTES];

	finding_describe(job->node, findings_worst(findings), why, sizeof(why));

	struct action_request action = {outcome.stop_for ? why : NULL, &bad_node,
					outcome.drain_for || outcome.stop_for};
	struct action_result result = act(&prolog->actor, &action);

	prolog->to_record.drained = result.drain == DRAIN_DONE;
	prolog->to_record.job_stopped = action_stopped_job(&result);
	hook_describe(job, findings, line, sizeof(line));
	if (outcome.stop_for && !outcome.drain_for)
		TEXT_APPEND(line, "; the node has just booted, and stays in service");
	action_describe_result(&result, done, sizeof(done));
	TEXT_APPEND(line, "%s", done);
	hook_log(job, line);

	bool runs = result.stop == STOP_NOT_TRIED || result.stop == STOP_LET_RUN;

	if (prolog->check.settings->mode >= MODE_EXPORT && (!runs || act_claim_warning(job, why)))
		TEXT_COPY(prolog->warning, line);
}

static bool has_neighbours(const void *job)
{
	return job_files_of_others_exist(((const struct job *)job)->node, ((const struct job *)job)->id);
}

static bool leads_a_later_group(const struct quick_check *check, const struct job *job)
{
	if (!check->group || check->policy->groups.count == 1 || job->rank == 0 || !job->nodes)
		return false;

	struct error ignored;
	struct hosts *nodes = hosts_parse(job->nodes, &ignored);
	char node[LONGEST_NODE_NAME] = "";

	while (nodes && hosts_shift(nodes, node, sizeof(node)) &&
	       policy_group_of(check->policy, node) != check->group)
		continue;
	hosts_free(nodes);
	return text_equal(node, job->node);
}

static bool leave_result(const struct prolog *prolog)
{
	const struct quick_check *check = &prolog->check;
	struct result result = {
		.node = prolog->job->node,
		.job_id = prolog->job->id,
		.is_on_one_node = job_is_on_one_node(prolog->job),
		.wants_settings = prolog->job->wants_settings,
		.leads_a_later_group = leads_a_later_group(check, prolog->job),
		.variables = &check->variables,
		.expectations = &check->expectations,
		.dat_conf = check->facts.dapl.registry,
		.warning = prolog->warning,
		.memlock_least_bytes = check->memlock_least_bytes,
	};
	struct error error;

	if (prolog->state.access != STATE_WRITE)
		return false;
	if (result_write(&result, &error))
		return true;
	hook_log(prolog->job, error.text);
	return false;
}

static void meet_others(struct prolog *prolog)
{
	struct full_check *full = &prolog->full;
	const struct finding *own = findings_worst(&prolog->check.judgement.findings);
	char line[DESCRIPTION_BYTES] = "";

	if (own)
		finding_describe(prolog->job->node, own, line, sizeof(line));
	/* An empty file is no result, but shows another job's full check that it is not alone here. */
	if (prolog->state.access == STATE_WRITE)
		result_reserve(prolog->job->node, prolog->job->id);
	full->agent = (struct agent){.outcome = own_response(&prolog->check),
				     .is_crowded = has_neighbours,
				     .context = prolog->job,
				     .channel.fd = -1};
	prolog->to_record.own_findings = prolog->check.judgement.findings.count;
	full_take_part(full, &prolog->check);
	if (!full->has_end) {
		respond(prolog);
		return;
	}
	if (line[0])
		hook_log(prolog->job, line);
	prolog->to_record.peer_result = full->agent.has_peer_result ? &full->agent.peer_result.of_node : NULL;
	prolog->to_record.drained = full->agent.peer_result.was_drained;
	prolog->to_record.job_stopped = full->end.job_is_stopped;
	if (full->end.lowered_mtu_bytes != NOT_KNOWN)
		quick_lower_mtu(&prolog->check, full->end.lowered_mtu_bytes);
	if (full_is_coordinated_here(full)) {
		hook_log(prolog->job, full->end.line);
		if (prolog->check.settings->mode >= MODE_EXPORT)
			TEXT_COPY(prolog->warning, full->end.line);
	}
}

static void part_from_others(struct prolog *prolog, bool has_left_result)
{
	struct full_check *full = &prolog->full;
	char why[400];

	/*
	 * Unless we confirm, the coordinator stops the job. If it is lost
	 * just then, others may lack the setting.
	 */
	if (full->has_end && full->end.lowered_mtu_bytes != NOT_KNOWN && has_left_result &&
	    !agent_confirm(&full->agent)) {
		TEXT_FORMAT(why, "%s: peer-absent the first node was lost before every node had UCX_RC_PATH_MTU=%d",
			    prolog->job->node, full->end.lowered_mtu_bytes);
		hook_log(prolog->job, why);
		if (prolog->check.settings->mode == MODE_ENFORCE)
			act(&prolog->actor, &(struct action_request){.stop_why = why});
	}
	full_finish(full);
	child_free(&full->coordinator);
}

static void prepare(struct prolog *prolog, const char *policy_path)
{
	const struct job *job = prolog->job;

	job_files_remove(job->node, job->id);
	hook_begin(job, policy_path, &prolog->check, &prolog->state);
	prolog->actor =
		(struct actor){job, &prolog->state, prolog->check.policy ? &prolog->check.policy->drain : NULL};
	prolog->level = level_choose(job, prolog->check.settings, &prolog->remark);
}

static void remember(struct prolog *prolog)
{
	const struct quick_check *check = &prolog->check;

	if (check->group && prolog->state.access == STATE_WRITE && !prolog->to_record.job_stopped)
		baseline_store(prolog->job, &check->facts, &check->judgement);
	prolog->to_record.level = prolog->level;
	hook_record(prolog->job, &prolog->state, check, &prolog->to_record);
}

void prolog_run(const struct job *job, const char *policy_path, const char *sysroot)
{
	struct prolog prolog = {.job = job, .to_record = {.event = EVENT_PROLOG, .own_findings = SIZE_MAX}};
	int64_t began_ms = clock_now_ms();

	prepare(&prolog, policy_path);
	if (prolog.level == LEVEL_FULL)
		begin_full(&prolog);
	if (prolog.level != LEVEL_OFF)
		run_quick(&prolog, sysroot);
	if (prolog.meets_others)
		meet_others(&prolog);
	else if (prolog.level != LEVEL_OFF && prolog.check.judgement.findings.count)
		respond(&prolog);
	/* Every node knows the remark, so the first can speak for all without asking the controller. */
	if (prolog.remark && job_starts_here(job) && prolog.check.settings->mode >= MODE_EXPORT)
		TEXT_JOIN(prolog.warning, "; ", prolog.remark);
	quick_conclude(&prolog.check, prolog.level);

	bool has_left_result = leave_result(&prolog);

	if (prolog.meets_others)
		part_from_others(&prolog, has_left_result);
	if (prolog.level != LEVEL_OFF)
		remember(&prolog);
	if (prolog.check.settings->mode == MODE_ENFORCE && !prolog.to_record.job_stopped)
		components_await(job, began_ms + ACT_DEADLINE_MS);
	session_close(&prolog.full.session);
	quick_free(&prolog.check);
}
