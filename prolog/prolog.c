#include "prolog/prolog.h"

#include "controller/components.h"
#include "controller/warn_once.h"
#include "prolog/stages.h"
#include "record/baseline.h"
#include "record/result.h"
#include "util/clock.h"
#include "util/job_files.h"

static void run_quick(struct prolog *prolog, const char *sysroot)
{
	const struct job *job = prolog->job;
	struct quick_request request = {
		.node = job->node,
		.sysroot = sysroot,
		.job_nodes = job->nodes,
		.node_list = job->list_is_partial			    ? NODE_LIST_PARTIAL
			     : job_is_on_one_node(job) || prolog->has_peers ? NODE_LIST_WHOLE
									    : NODE_LIST_WHOLE_IF_ALLOC,
		.state = prolog->state,
		.may_reuse = job_is_on_one_node(job),
	};

	quick_run(&prolog->check, &request);
}

/* Acts on this node's findings, and notes what it has to tell the job, if anything. */
static void respond(struct prolog *prolog)
{
	const struct job *job = prolog->job;
	const struct findings *findings = &prolog->check.judgement.findings;
	struct response response =
		response_decide(prolog->check.settings, findings, prolog->check.facts.stack.uptime_ms);
	struct bad_node bad_node = {job->node, response.drain_for, response.stop_for != NULL};
	char why[DESCRIPTION_BYTES], done[200], line[LINE_BYTES];

	finding_describe(job->node, findings_worst(findings), why, sizeof(why));

	struct action_request action = {
		response.stop_for ? why : NULL, &bad_node, response.drain_for || response.stop_for, {0}};
	struct action_result result = act(&prolog->actor, &action);

	prolog->to_record.drained = result.drain == DRAIN_DONE;
	prolog->to_record.job_stopped = action_stopped_job(&result);
	hook_describe(job, findings, line, sizeof(line));
	if (response.stop_for && !response.drain_for)
		TEXT_APPEND(line, "; the node has just booted, and stays in service");
	action_describe_result(&result, done, sizeof(done));
	TEXT_APPEND(line, "%s", done);
	hook_log(job, line);

	bool runs = result.stop == STOP_NOT_TRIED || result.stop == STOP_LET_RUN;

	if (prolog->check.settings->mode >= MODE_EXPORT && (!runs || warn_once_claim(job, why)))
		TEXT_COPY(prolog->warning, line);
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
		.job = prolog->job,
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

static void prepare(struct prolog *prolog, const char *policy_path)
{
	const struct job *job = prolog->job;

	job_files_remove(job->node, job->id);
	hook_begin(job, policy_path, &prolog->check, &prolog->state);
	prolog->actor =
		(struct actor){job, &prolog->state, prolog->check.policy ? &prolog->check.policy->drain : NULL};
	prolog->level = level_choose(job, prolog->check.settings, &prolog->remark);
}

/* Every node knows the remark, so the first can speak for all without asking the controller. */
static void add_remark(struct prolog *prolog)
{
	if (prolog->remark && job_starts_here(prolog->job) && prolog->check.settings->mode >= MODE_EXPORT)
		TEXT_JOIN(prolog->warning, "; ", prolog->remark);
}

static void record(struct prolog *prolog)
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
		peers_begin(&prolog);
	if (prolog.level != LEVEL_OFF)
		run_quick(&prolog, sysroot);

	bool was_acted_for = prolog.has_peers && peers_test(&prolog);

	if (!was_acted_for && prolog.level != LEVEL_OFF && prolog.check.judgement.findings.count)
		respond(&prolog);
	add_remark(&prolog);
	quick_conclude(&prolog.check, prolog.level);
	leave_result(&prolog);
	if (prolog.has_peers)
		peers_leave(&prolog);
	if (prolog.level != LEVEL_OFF)
		record(&prolog);
	if (prolog.check.settings->mode == MODE_ENFORCE && !prolog.to_record.job_stopped)
		components_await(job, began_ms + ACT_DEADLINE_MS);
	session_close(&prolog.full.session);
	quick_free(&prolog.check);
}
