/* Tries UCX and DAPL with the settings that the job will get. */
#include <sys/param.h>

#include "check/runner.h"
#include "check/stages.h"
#include "probe/route.h"
#include "util/clock.h"
#include "util/file.h"

enum { ROUTE_DEADLINE_MS = 1000 };

static bool all_answered(const struct node_facts *facts)
{
	for (size_t i = 0; i < facts->port_count; i++)
		if (facts->ports[i].attempt.outcome > PROBE_PASSED)
			return false;
	return facts->survey.outcome == PROBE_PASSED;
}

static size_t count_job_ports(const struct quick_check *check)
{
	struct export_inputs inputs = quick_inputs(check);
	size_t count = 0;

	for (size_t i = 0; i < check->facts.port_count; i++)
		count += export_has_port(&inputs, i);
	return count;
}

bool middleware_failed(const struct node_facts *facts)
{
	bool has_failed = false;

	for (size_t kind = 0; kind < KIND_COUNT; kind++) {
		has_failed |= facts->probes[kind].outcome == PROBE_FAILED;
		for (size_t i = 0; i < facts->port_count && probe_kinds[kind].scope == SCOPE_PORT; i++)
			has_failed |= facts->ports[i].probes[kind].outcome == PROBE_FAILED;
	}
	return has_failed;
}

static void find_interface_in_child(void *context, int out)
{
	const struct quick_run *run = context;
	struct node_facts *facts = &run->check->facts;
	struct sysfs sysfs;

	if (sysfs_open(&sysfs, run->request->sysroot))
		route_find_interface(&sysfs, facts);
	file_write_all(out, facts->tcp_interface, sizeof(facts->tcp_interface));
}

static void plan(const struct quick_run *run)
{
	struct quick_check *check = run->check;
	struct export_inputs inputs = quick_inputs(check);

	if (export_needs_tcp(&inputs) && !check->facts.tcp_interface[0])
		child_ask(find_interface_in_child, run, MIN(run->end_ms - clock_now_ms(), ROUTE_DEADLINE_MS),
			  check->facts.tcp_interface, sizeof(check->facts.tcp_interface));
	variables_free(&check->variables);
	export_plan(&inputs, &check->variables);
}

/* A port that has failed keeps its result, unless `of_all_ports`. */
static void forget_trials(struct node_facts *facts, bool of_all_ports)
{
	facts->dapl = (struct dapl_facts){0};
	for (size_t kind = 0; kind < KIND_COUNT; kind++) {
		facts->probes[kind] = (struct probe_result){0};
		for (size_t i = 0; i < facts->port_count && probe_kinds[kind].scope == SCOPE_PORT; i++)
			if (of_all_ports || facts->ports[i].probes[kind].outcome != PROBE_FAILED)
				facts->ports[i].probes[kind] = (struct probe_result){0};
	}
}

/* The settings change when a port drops out, so what is left is then tried again. */
static void try_until_stable(const struct quick_run *run, const struct collection *collection)
{
	struct quick_check *check = run->check;
	struct probe_stage stage = {collection, .check = check, .request = run->request,
				    .uptime_ms = check->facts.stack.uptime_ms};

	for (size_t ports = count_job_ports(check); ports && probes_run(&stage);) {
		size_t before = ports;

		run_judge(run);
		plan(run);
		ports = count_job_ports(check);
		if (ports == 0 || ports >= before)
			return;
		forget_trials(&check->facts, false);
		plan(run);
	}
}

/*
 * The job's other groups narrow this node's ports and transports, and a user chooses those. So the node is at
 * fault only if the middleware also fails with its own group's settings.
 */
static void try_alone(const struct quick_run *run, const struct collection *collection)
{
	struct quick_check *check = run->check;
	struct agreement of_job = check->agreement;

	forget_trials(&check->facts, true);
	agreement_for_job(check->policy, check->group, NULL, &check->agreement);
	run_judge(run);
	plan(run);
	try_until_stable(run, collection);
	agreement_free(&check->agreement);
	check->agreement = of_job;
	if (!middleware_failed(&check->facts))
		check->agreement.mismatch = "setting that works";
}

void run_middleware(struct quick_run *run)
{
	struct quick_check *check = run->check;
	const struct quick_request *request = run->request;
	struct collection collection = run_collection(run, clock_now_ms(), check->settings->checks.deadline.ucx_ms);

	collection.may_reuse = !request->is_for_user && !request->retries_middleware;
	/* Middleware opens every device, so one that hangs would cost a second deadline. */
	check->facts.is_ucx_untried = !all_answered(&check->facts) && !request->sysroot && !request->skips_ucx;
	plan(run);
	if (all_answered(&check->facts))
		try_until_stable(run, &collection);
	if (!middleware_failed(&check->facts))
		return;
	if (check->agreement.group_count > 1)
		try_alone(run, &collection);
	run_compare(run);
	plan(run);
}

bool run_middleware_ahead(const struct quick_run *run)
{
	struct quick_check *check = run->check;
	struct node_facts *facts = &check->facts;
	struct collection collection = run_collection(run, clock_now_ms(), check->settings->checks.deadline.ucx_ms);
	bool all_passed = all_answered(facts);

	collection.may_reuse = true;
	forget_trials(facts, true);
	run_judge(run);
	plan(run);
	if (all_passed && count_job_ports(check))
		probes_run(&(struct probe_stage){&collection, .check = check, .request = run->request,
						 .uptime_ms = facts->stack.uptime_ms});
	for (size_t kind = 0; kind < KIND_COUNT; kind++) {
		all_passed &= facts->probes[kind].outcome < PROBE_FAILED;
		for (size_t i = 0; i < facts->port_count; i++)
			all_passed &= facts->ports[i].probes[kind].outcome < PROBE_FAILED;
	}
	return all_passed;
}

void quick_allow_tcp(struct quick_check *check, const char *sysroot)
{
	struct export_inputs inputs = quick_inputs(check);

	if (!check->group)
		return;
	check->judgement.lacks_job_port = true;
	plan(&(struct quick_run){
		.check = check, .request = &(struct quick_request){.sysroot = sysroot}, .end_ms = INT64_MAX});
	if (check->expectations.count)
		export_expectations(&inputs, &check->expectations);
}
