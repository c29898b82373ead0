#include "check/quick.h"

#include <stdlib.h>

#include "check/collect.h"
#include "check/stage.h"
#include "controller/config.h"
#include "policy/middleware_checks.h"
#include "record/samples.h"
#include "util/clock.h"
#include "util/contract.h"
#include "util/limit.h"
#include "util/trust.h"

enum { SECOND_LOOK_AFTER_MS = 250, SECOND_LOOK_NEEDS_MS = 1000 };

static struct severities severities_on(const struct quick_check *check, const char *node)
{
	return policy_severities(check->policy, check->group, node,
				 check->policy->exceptions.count ? clock_today() : 0);
}

void quick_prepare_without_policy(struct quick_check *check, const struct error *error)
{
	*check = (struct quick_check){.settings = &default_settings, .facts.stack.uptime_ms = NOT_KNOWN};
	findings_add(&check->judgement.findings, CODE_POLICY, NULL, error->text, "a valid policy", "%s",
		     error->text);
}

void quick_prepare(struct quick_check *check, const char *policy_path, const char *node)
{
	struct distrust why;

	if (trust_is_needed() && !trust_path(policy_path, &why))
		quick_prepare_without_policy(check, &why.error);
	else
		quick_prepare_draft(check, policy_path, node);
}

void quick_prepare_draft(struct quick_check *check, const char *policy_path, const char *node)
{
	struct findings *findings = &check->judgement.findings;
	struct error error;

	*check = (struct quick_check){.policy = policy_load(policy_path, &error),
				      .facts.stack.uptime_ms = NOT_KNOWN};
	if (!check->policy) {
		quick_prepare_without_policy(check, &error);
		return;
	}
	check->group = policy_group_of(check->policy, node);
	check->settings = check->group ? &check->group->settings : &check->policy->settings;
	if (!check->group) {
		struct severities severities = severities_on(check, node);

		findings_add(findings, CODE_NO_GROUP, NULL, node, "a group", "%s is in no group of %s", node,
			     policy_path);
		severities_apply(&severities, findings);
	}
}

static bool failed_on_port_state(const struct findings *findings)
{
	for (size_t i = 0; i < findings->count; i++)
		if (findings->items[i].severity >= SEVERITY_DRAIN &&
		    (findings->items[i].code == CODE_PORT_DOWN || findings->items[i].code == CODE_PORT_INIT))
			return true;
	return false;
}

static bool all_answered(const struct node_facts *facts)
{
	for (size_t i = 0; i < facts->port_count; i++)
		if (facts->ports[i].attempt.outcome > PROBE_PASSED)
			return false;
	return facts->survey.outcome == PROBE_PASSED;
}

static void collect_and_judge(struct quick_check *check, const struct quick_request *request,
			      const struct severities *severities)
{
	int64_t now_ms = clock_now_ms();
	struct collection collection = {
		.group = check->group,
		.sysroot = request->sysroot,
		.state = request->state,
		.started_ms = now_ms,
		.deadline_ms = now_ms + check->settings->checks.deadline.quick_ms,
		.opens_no_device = request->opens_no_device,
		.reads_all_versions = request->reads_all_versions,
		.may_reuse = request->may_reuse,
	};
	struct node_facts again;

	collect_facts(&collection, &check->facts);
	judge_node(check->group, severities, &check->facts, &check->judgement);

	/* A port passes through Init for a moment when the subnet manager changes over. */
	if (request->sysroot || !failed_on_port_state(&check->judgement.findings) ||
	    collection.deadline_ms - clock_now_ms() < SECOND_LOOK_NEEDS_MS)
		return;
	clock_sleep_ms(SECOND_LOOK_AFTER_MS);
	collect_facts(&collection, &again);
	if (!all_answered(&again)) {
		free(again.ports);
		return;
	}
	free(check->facts.ports);
	judgement_free(&check->judgement);
	check->facts = again;
	judge_node(check->group, severities, &check->facts, &check->judgement);
}

static void agree(struct quick_check *check, const struct quick_request *request)
{
	struct error ignored;
	struct hosts *nodes = request->job_nodes ? hosts_parse(request->job_nodes, &ignored) : NULL;
	bool is_partial = request->node_list == NODE_LIST_PARTIAL || (request->job_nodes && !nodes);
	struct agreement of_fabric;

	agreement_for_job(check->policy, check->group, nodes, &check->agreement);
	hosts_free(nodes);
	if (check->agreement.mismatch || (!is_partial && request->node_list == NODE_LIST_WHOLE))
		return;
	agreement_for_fabric(check->policy, check->group, &of_fabric);
	/* slurm.conf is read only where the answer matters. */
	if (is_partial || (!agreement_same_values(&check->agreement, &of_fabric) &&
			   !config_read(&request->state).prologs_see_whole_job)) {
		agreement_free(&check->agreement);
		check->agreement = of_fabric;
	} else {
		agreement_free(&of_fabric);
	}
}

static bool has_job_ports(const struct export_inputs *inputs)
{
	for (size_t i = 0; i < inputs->facts->port_count; i++)
		if (export_has_port(inputs, i))
			return true;
	return false;
}

/* Returns whether anything was tried. */
static bool try_middleware(struct quick_check *check, const struct quick_request *request,
			   const struct export_inputs *inputs, int64_t started_ms)
{
	bool wants_ucx =
		(check->group->consumers & BIT(CONSUMER_UCX)) && !request->sysroot && !request->skips_ucx &&
		!(request->is_for_user && limit_lockable_bytes() < memlock_least_bytes(&check->settings->checks));
	bool wants_dapl = check->group->consumers & BIT(CONSUMER_DAPL);
	bool will_stop_job = request->state.access == STATE_WRITE && check->settings->mode == MODE_ENFORCE &&
			     findings_severity(&check->judgement.findings) == SEVERITY_FAIL;
	struct middleware_stage stage = {
		.inputs = *inputs,
		.facts = &check->facts,
		.variables = &check->variables,
		.policy_hash = check->policy->hash,
		.sysroot = request->sysroot,
		.state = request->state,
		.is_for_user = request->is_for_user,
		.may_reuse = !request->is_for_user && !request->retries_middleware,
		.started_ms = started_ms,
	};

	/* Middleware opens every device, so one that hangs would cost a second deadline. */
	if (will_stop_job || !has_job_ports(inputs) || !all_answered(&check->facts))
		return false;
	stage.deadline_ms = stage.started_ms + check->settings->checks.deadline.ucx_ms;
	if (wants_dapl)
		middleware_try_dapl(&stage);
	if (wants_ucx)
		middleware_try_ucx(&stage);
	return wants_dapl || wants_ucx;
}

static void judge_and_plan(struct quick_check *check, const struct severities *severities,
			   const struct export_inputs *inputs)
{
	judgement_free(&check->judgement);
	variables_free(&check->variables);
	judge_node(check->group, severities, &check->facts, &check->judgement);
	export_plan(inputs, &check->variables);
}

static bool middleware_failed(const struct node_facts *facts)
{
	for (size_t i = 0; i < facts->port_count; i++)
		if (facts->ports[i].ucx.outcome == PROBE_FAILED)
			return true;
	return facts->dapl.result.outcome == PROBE_FAILED;
}

/*
 * The job's other groups narrow this node's ports and transports, and a user chooses those. So the node is at
 * fault only if the middleware also fails with its own group's settings.
 */
static void try_middleware_alone(struct quick_check *check, const struct quick_request *request,
				 const struct severities *severities, const struct export_inputs *inputs,
				 int64_t started_ms)
{
	struct agreement of_job = check->agreement;

	check->facts.dapl = (struct dapl_facts){0};
	for (size_t i = 0; i < check->facts.port_count; i++)
		check->facts.ports[i].ucx = (struct probe_result){0};
	agreement_for_job(check->policy, check->group, NULL, &check->agreement);
	judge_and_plan(check, severities, inputs);
	try_middleware(check, request, inputs, started_ms);
	agreement_free(&check->agreement);
	check->agreement = of_job;
	if (!middleware_failed(&check->facts))
		check->agreement.mismatch = "setting that works";
	judge_and_plan(check, severities, inputs);
}

struct export_inputs quick_inputs(const struct quick_check *check)
{
	return (struct export_inputs){check->group, &check->agreement, &check->facts, &check->judgement};
}

void quick_run(struct quick_check *check, const struct quick_request *request)
{
	if (!check->group)
		return;

	struct severities severities = severities_on(check, request->node);
	struct export_inputs inputs = quick_inputs(check);
	struct findings of_job = {0};

	collect_and_judge(check, request, &severities);
	samples_expect_repairs(&request->state, check->settings, &check->facts, &check->judgement);
	agree(check, request);
	export_plan(&inputs, &check->variables);

	int64_t started_ms = clock_now_ms();

	if (try_middleware(check, request, &inputs, started_ms))
		judge_and_plan(check, &severities, &inputs);
	if (check->agreement.group_count > 1 && middleware_failed(&check->facts))
		try_middleware_alone(check, request, &severities, &inputs, started_ms);
	if (severities.of[CODE_USER_ENV] != SEVERITY_IGNORE)
		export_expectations(&inputs, &check->expectations);
	if (severities.of[CODE_MEMLOCK] != SEVERITY_IGNORE && group_has_job_ports(check->group))
		check->memlock_least_bytes = memlock_least_bytes(&check->settings->checks);
	agreement_check(&check->agreement, &of_job);
	severities_apply(&severities, &of_job);
	findings_append(&check->judgement.findings, &of_job);
	findings_free(&of_job);
}

void quick_look(struct quick_check *check, const struct quick_request *request)
{
	struct severities severities = severities_on(check, request->node);

	collect_and_judge(check, request, &severities);
	samples_expect_repairs(&request->state, check->settings, &check->facts, &check->judgement);
}

void quick_lower_mtu(struct quick_check *check, int mtu_bytes)
{
	struct export_inputs inputs = quick_inputs(check);

	check->agreement.mtu_bytes = mtu_bytes;
	variables_set(&check->variables, "UCX_RC_PATH_MTU", NULL);
	variables_format(&check->variables, "UCX_RC_PATH_MTU", "%d", mtu_bytes);
	if (check->expectations.count)
		export_expectations(&inputs, &check->expectations);
}

void quick_conclude(struct quick_check *check, enum level level)
{
	if (check->settings->mode == MODE_OFF)
		level = LEVEL_OFF;
	if (check->settings->mode < MODE_EXPORT) {
		variables_free(&check->variables);
		variables_free(&check->expectations);
		check->memlock_least_bytes = 0;
	}
	variables_set(
		&check->variables, VERDICT_VARIABLE,
		verdict_name(level == LEVEL_OFF ? VERDICT_UNKNOWN : findings_verdict(&check->judgement.findings)));
	variables_set(&check->variables, LEVEL_VARIABLE, level_names[level]);
}

void quick_free(struct quick_check *check)
{
	variables_free(&check->variables);
	variables_free(&check->expectations);
	agreement_free(&check->agreement);
	judgement_free(&check->judgement);
	free(check->facts.ports);
	policy_free(check->policy);
}
