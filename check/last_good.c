/* The three uses of the last policy under which the node passed: to keep it, to fall back on it, and to compare. */
#include "record/last_good.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <syslog.h>

#include "check/stages.h"
#include "policy/load/salvage.h"
#include "record/copy.h"
#include "record/passes.h"
#include "util/contract.h"
#include "util/file.h"
#include "util/trust.h"

/* A rule that can't be judged on this hardware does not prevent a pass, but a probe without an answer does. */
static bool has_passed(const struct quick_check *check)
{
	const struct findings *findings = &check->judgement.findings;

	for (size_t i = 0; i < findings->count; i++)
		if (findings->items[i].severity >= SEVERITY_DRAIN ||
		    code_table[findings->items[i].code].severity == SEVERITY_UNKNOWN)
			return false;
	return check->group && check->facts.survey.outcome == PROBE_PASSED && !check->agreement.mismatch &&
	       site_checks_have_run(&check->group->site_checks, check->site_results);
}

void quick_remember_pass(const struct quick_check *check, const struct state *state)
{
	struct passes passes = proof_new_passes(&check->facts);
	struct error error;

	passes_store(state, &passes);
	if (state->access != STATE_WRITE || !check->file.text || !has_passed(check) ||
	    last_good_store(state, check->policy->hash, check->file.text, check->file.size, &error))
		return;
	fprintf(stderr, "the last good policy was not kept: %s\n", error.text);
	syslog(LOG_DAEMON | LOG_WARNING, "the last good policy was not kept: %s", error.text);
}

/* Gives the check that policy, and the node's group in it. */
static bool load(struct quick_check *check, const char *node, int64_t deadline_ms)
{
	struct error ignored;
	size_t size;
	char *text = last_good_load(node, deadline_ms, &size);
	struct policy *policy = text ? policy_parse("the last good policy", text, size, &ignored) : NULL;
	const struct group *group = policy ? policy_group_of(policy, node) : NULL;

	free(text);
	if (!group) {
		policy_free(policy);
		return false;
	}
	check->policy = policy;
	check->group = group;
	check->settings = &group->settings;
	return true;
}

/* After a stateless boot. Only the broken file can say where the copy is. */
static bool restore_by_broken_policy(const char *policy_path, const char *node)
{
	struct state state = {STATE_WRITE, STATE_DIRECTORY, node};
	char folder[PATH_MAX], *text = NULL;
	struct distrust why;
	size_t size;

	if (trust_is_needed() && trust_path(policy_path, &why))
		text = file_read_whole(policy_path, POLICY_MOST_BYTES, &size, &why.error);

	bool has_copy = text && policy_salvage_copy_to(text, folder) && state_prepare(&state, &why.error);

	if (has_copy)
		copy_await_restore(&state, folder, INT64_MAX);
	free(text);
	return has_copy;
}

void last_good_fall_back(struct quick_check *check, const char *policy_path, const char *node)
{
	if (!load(check, node, INT64_MAX) &&
	    !(restore_by_broken_policy(policy_path, node) && load(check, node, INT64_MAX)))
		return;

	struct policy *policy = check->policy;
	struct finding *finding = check->judgement.findings.items;

	/* The admin may have meant to loosen the very rule that a node now breaks. */
	policy->settings.mode = MIN(policy->settings.mode, MODE_EXPORT);
	for (size_t i = 0; i < policy->groups.count; i++)
		policy->groups.items[i].settings.mode = MIN(policy->groups.items[i].settings.mode, MODE_EXPORT);
	check->is_on_last_good_policy = true;
	TEXT_APPEND(finding->message, "; the last good policy serves, and drains nothing");
	check->file.fault = *finding;
}

static struct quick_check *seek_last_good(const struct quick_run *run)
{
	const struct quick_check *check = run->check;

	if (!check->consults_last_good || last_good_is(&run->request->state, check->policy->hash))
		return NULL;

	struct quick_check *earlier = memory_new(1, sizeof(*earlier));

	copy_await_restore(&run->request->state, check->policy->records.copy_to, run->end_ms);
	if (load(earlier, run->request->node, run->end_ms) && earlier->policy->hash != check->policy->hash)
		return earlier;
	quick_free(earlier);
	free(earlier);
	return NULL;
}

/* The facts are collected anew, since each policy reads only what its own rules need. */
void run_compare(struct quick_run *run)
{
	struct quick_check *check = run->check;

	if (run->current || findings_severity(&check->judgement.findings) < SEVERITY_DRAIN)
		return;

	bool is_first = !run->has_sought_last_good;

	run->has_sought_last_good = true;
	if (is_first)
		check->last_good = seek_last_good(run);
	if (!check->last_good)
		return;

	struct quick_check *earlier = check->last_good;
	struct quick_run comparison = {earlier, run->request, run->started_ms, run->end_ms, .current = check};

	if (is_first) {
		run_look(&comparison);
		run_site_checks(&comparison);
	}
	if (middleware_failed(&check->facts)) {
		agreement_for_job(earlier->policy, earlier->group, NULL, &earlier->agreement);
		run_middleware(&comparison);
	}
	run_judge(run);
}
