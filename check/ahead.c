#include "check/ahead.h"

#include <stdlib.h>
#include <string.h>

#include "check/runner.h"
#include "check/stages.h"
#include "record/probe_cache.h"
#include "util/clock.h"
#include "util/hash.h"

enum { RETRY_AFTER_MS = 30 * 60 * 1000 };

static struct quick_check fresh_check(const struct quick_check *prepared)
{
	return (struct quick_check){prepared->policy, prepared->group, prepared->settings,
				    .facts.stack.uptime_ms = NOT_KNOWN};
}

static void free_check(struct quick_check *check)
{
	check->policy = NULL;
	quick_free(check);
}

/* All that the passes rest on, as far as files show it. 0 if they can't be read. */
static uint64_t glance(const struct quick_check *prepared, struct quick_request request)
{
	struct quick_check check = fresh_check(prepared);
	uint64_t builds[MOST_UCX_BUILDS] = {0}, key = prepared->policy->hash;

	request.opens_no_device = true;
	quick_look(&check, &request);

	bool is_read = check.facts.survey.outcome == PROBE_PASSED &&
		       ucx_identify(&check.group->ucx.libraries, request.end_ms, builds);

	for (size_t i = 0; i < check.facts.port_count; i++) {
		const struct port_facts *port = &check.facts.ports[i];
		char text[128];

		TEXT_FORMAT(text, "%s %d %d", port->label, (int)check.judgement.ports[i].status,
			    port_mtu_bytes(port));
		key = port_key(port, hash_add(key, text, strlen(text)));
	}
	free_check(&check);
	return is_read ? hash_add(key, builds, sizeof(builds)) : 0;
}

/* This group alone, then with each other one, and last with all on its fabric. Equal values share one trial. */
static bool try_each_kind_of_job(const struct quick_run *run)
{
	struct quick_check *check = run->check;
	const struct policy *policy = check->policy;
	bool all_passed = true;

	for (size_t i = 0; clock_now_ms() < run->end_ms && i <= policy->groups.count + 1; i++) {
		agreement_free(&check->agreement);
		if (i == 0)
			agreement_for_job(policy, check->group, NULL, &check->agreement);
		else if (i <= policy->groups.count)
			agreement_with_group(check->group, &policy->groups.items[i - 1], &check->agreement);
		else
			agreement_for_fabric(policy, check->group, &check->agreement);
		all_passed &= run_middleware_ahead(run);
		if (!all_passed && i == 0)
			break;
	}
	return all_passed && clock_now_ms() < run->end_ms;
}

enum ahead ahead_try(const struct quick_check *prepared, const struct quick_request *request)
{
	if (!prepared->group || !group_has_job_ports(prepared->group) || request->state.access != STATE_WRITE)
		return AHEAD_NOT_DUE;

	struct quick_request own = {
		.node = request->node,
		.state = request->state,
		.may_reuse = true,
		.may_await_link = request->may_await_link,
		.end_ms = request->end_ms,
	};
	struct probe_cache note = {"ahead", "tried", glance(prepared, own)};
	int64_t stored_ms;
	bool all_passed;

	if (!note.key)
		return AHEAD_INCOMPLETE;
	if (probe_cache_load(&own.state, &note, &all_passed, sizeof(all_passed), &stored_ms) &&
	    (all_passed || clock_now_ms() - stored_ms < RETRY_AFTER_MS))
		return all_passed ? AHEAD_NOT_DUE : AHEAD_INCOMPLETE;

	struct quick_check check = fresh_check(prepared);
	struct quick_run run = {&check, &own, clock_now_ms(), .end_ms = own.end_ms};

	probes_keep_only_passes(true);
	/* This is for the facts. The trials follow, for each kind of job. */
	own.may_await_link = false;
	own.skips_ucx = true;
	quick_run(&check, &own);
	own.skips_ucx = false;
	all_passed = try_each_kind_of_job(&run);
	probes_keep_only_passes(false);
	probe_cache_store(&own.state, &note, &all_passed, sizeof(all_passed));
	free_check(&check);
	return all_passed ? AHEAD_PASSED : AHEAD_INCOMPLETE;
}
