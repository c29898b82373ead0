#include "check/quick.h"

#include <stdlib.h>
#include <sys/param.h>

#include "check/runner.h"
#include "controller/config.h"
#include "policy/checks.h"
#include "record/samples.h"
#include "util/clock.h"
#include "util/contract.h"
#include "util/trust.h"

enum { SECOND_LOOK_AFTER_MS = 250, SECOND_LOOK_MOST_RESERVE_MS = 500, SECOND_LOOK_SHARE = 8 };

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

static bool needs_second_look(const struct findings *findings)
{
	for (size_t i = 0; i < findings->count; i++) {
		enum code code = findings->items[i].code;

		if (findings->items[i].severity >= SEVERITY_DRAIN &&
		    (code == CODE_PORT_DOWN || code == CODE_PORT_INIT || code == CODE_VERBS_OPEN))
			return true;
	}
	return false;
}

static bool is_down_or_unopened(const struct port_facts *port)
{
	for (size_t kind = 0; kind < KIND_COUNT; kind++)
		if (probe_kinds[kind].scope == SCOPE_DEVICE && probe_failed_to_open(&port->probes[kind]))
			return true;
	return port_is_dead(port);
}

/*
 * A port passes through Init for a moment when the subnet manager changes over, and a device does not open while
 * its driver resets it. So for such ports only the second look counts, also where that gets no answer.
 */
static void look_again(struct collection *collection, struct node_facts *facts)
{
	struct node_facts again;

	clock_sleep_ms(MAX(MIN(SECOND_LOOK_AFTER_MS, (collection->deadline_ms - clock_now_ms()) / 3), 1));
	collection->second_look_ms = clock_now_ms();
	collect_facts(collection, &again);
	for (size_t i = 0; i < facts->port_count; i++) {
		struct port_facts *port = &facts->ports[i];

		if (!is_down_or_unopened(port))
			continue;
		for (size_t j = 0; j < again.port_count; j++)
			if (text_equal(again.ports[j].label, port->label))
				*port = again.ports[j];
		if (again.survey.outcome != PROBE_PASSED) {
			port->link_known = false;
			port->attempt = again.survey;
		}
	}
	free(again.ports);
}

static bool all_answered(const struct node_facts *facts)
{
	for (size_t i = 0; i < facts->port_count; i++)
		if (facts->ports[i].attempt.outcome > PROBE_PASSED)
			return false;
	return facts->survey.outcome == PROBE_PASSED;
}

static void judge(struct quick_check *check, const struct quick_request *request)
{
	struct severities severities = severities_on(check, request->node);

	judgement_free(&check->judgement);
	judge_node(check->group, &severities, &check->facts, &check->judgement);
}

void quick_look(struct quick_check *check, const struct quick_request *request)
{
	int64_t now_ms = clock_now_ms(), allowed_ms = check->settings->checks.deadline.quick_ms;
	/* One device that hangs must leave time for a second look at the others. */
	int64_t reserve_ms = MIN(allowed_ms / SECOND_LOOK_SHARE, SECOND_LOOK_MOST_RESERVE_MS);
	bool is_capture = request->sysroot && request->state.access != STATE_WRITE;
	struct collection collection = {
		.group = check->group,
		.sysroot = request->sysroot,
		.state = request->state,
		.started_ms = now_ms,
		.deadline_ms = now_ms + allowed_ms - reserve_ms,
		.opens_no_device = request->opens_no_device,
		.reads_all_versions = request->reads_all_versions,
		.may_reuse = request->may_reuse,
	};

	collect_facts(&collection, &check->facts);
	judge(check, request);
	if (!is_capture && needs_second_look(&check->judgement.findings)) {
		collection.deadline_ms += reserve_ms;
		look_again(&collection, &check->facts);
		judge(check, request);
	}
	samples_expect_repairs(&request->state, check->settings, &check->facts, &check->judgement);
}

static bool prologs_see_whole_job(const struct state *state, struct findings *findings)
{
	struct slurm_setup setup = config_read(state);

	if (!setup.is_known)
		findings_add(
			findings, CODE_INTERNAL, NULL, "no answer", "a readable slurm.conf",
			"could not read PrologFlags from slurm.conf, so the job's nodes may get unlike settings");
	return setup.prologs_see_whole_job;
}

static void agree(struct quick_check *check, const struct quick_request *request, struct findings *findings)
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
			   !prologs_see_whole_job(&request->state, findings))) {
		agreement_free(&check->agreement);
		check->agreement = of_fabric;
	} else {
		agreement_free(&of_fabric);
	}
}

/* Returns whether anything was tried. */
static bool try_middleware(struct quick_check *check, const struct quick_request *request, int64_t started_ms)
{
	struct export_inputs inputs = quick_inputs(check);
	bool has_job_ports = false;
	bool will_stop_job = request->state.access == STATE_WRITE && check->settings->mode == MODE_ENFORCE &&
			     findings_severity(&check->judgement.findings) == SEVERITY_FAIL;
	struct collection collection = {
		.group = check->group,
		.state = request->state,
		.started_ms = started_ms,
		.deadline_ms = started_ms + check->settings->checks.deadline.ucx_ms,
		.may_reuse = !request->is_for_user && !request->retries_middleware,
	};

	for (size_t i = 0; i < check->facts.port_count; i++)
		has_job_ports |= export_has_port(&inputs, i);
	/* Middleware opens every device, so one that hangs would cost a second deadline. */
	return !will_stop_job && has_job_ports && all_answered(&check->facts) &&
	       probes_run(&(struct probe_stage){&collection, .check = check, .request = request});
}

static void judge_and_plan(struct quick_check *check, const struct quick_request *request)
{
	struct export_inputs inputs = quick_inputs(check);

	judge(check, request);
	variables_free(&check->variables);
	export_plan(&inputs, &check->variables);
}

static bool middleware_failed(const struct node_facts *facts)
{
	bool has_failed = false;

	for (size_t kind = 0; kind < KIND_COUNT; kind++) {
		has_failed |= facts->probes[kind].outcome == PROBE_FAILED;
		for (size_t i = 0; i < facts->port_count && probe_kinds[kind].scope == SCOPE_PORT; i++)
			has_failed |= facts->ports[i].probes[kind].outcome == PROBE_FAILED;
	}
	return has_failed;
}

/*
 * The job's other groups narrow this node's ports and transports, and a user chooses those. So the node is at
 * fault only if the middleware also fails with its own group's settings.
 */
static void try_middleware_alone(struct quick_check *check, const struct quick_request *request, int64_t started_ms)
{
	struct agreement of_job = check->agreement;

	check->facts.dapl = (struct dapl_facts){0};
	for (size_t kind = 0; kind < KIND_COUNT; kind++) {
		check->facts.probes[kind] = (struct probe_result){0};
		for (size_t i = 0; i < check->facts.port_count && probe_kinds[kind].scope == SCOPE_PORT; i++)
			check->facts.ports[i].probes[kind] = (struct probe_result){0};
	}
	agreement_for_job(check->policy, check->group, NULL, &check->agreement);
	judge_and_plan(check, request);
	try_middleware(check, request, started_ms);
	agreement_free(&check->agreement);
	check->agreement = of_job;
	if (!middleware_failed(&check->facts))
		check->agreement.mismatch = "setting that works";
	judge_and_plan(check, request);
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

	quick_look(check, request);
	agree(check, request, &of_job);
	export_plan(&inputs, &check->variables);

	int64_t started_ms = clock_now_ms();

	if (try_middleware(check, request, started_ms))
		judge_and_plan(check, request);
	if (check->agreement.group_count > 1 && middleware_failed(&check->facts))
		try_middleware_alone(check, request, started_ms);
	if (severities.of[CODE_USER_ENV] != SEVERITY_IGNORE)
		export_expectations(&inputs, &check->expectations);
	if (severities.of[CODE_MEMLOCK] != SEVERITY_IGNORE && group_has_job_ports(check->group))
		check->memlock_least_bytes = memlock_least_bytes(&check->settings->checks);
	agreement_check(&check->agreement, &of_job);
	severities_apply(&severities, &of_job);
	findings_append(&check->judgement.findings, &of_job);
	findings_free(&of_job);
}

void quick_lower_mtu(struct quick_check *check, int mtu_bytes)
{
	struct export_inputs inputs = quick_inputs(check);

	check->agreement.mtu_bytes = mtu_bytes;
	export_lower_mtu(check->group, mtu_bytes, &check->variables);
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
