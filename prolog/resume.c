/* Brings back a node that we drained. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "controller/nodes.h"
#include "policy/probation.h"
#include "policy/recovery.h"
#include "prolog/health_stages.h"
#include "record/copy.h"
#include "record/known_faults.h"
#include "record/link_test.h"
#include "record/probe_cache.h"
#include "record/resumes.h"
#include "util/child.h"
#include "util/clock.h"
#include "util/file.h"
#include "util/hash.h"

enum { READ_RECORDS_MS = 5000 };

/* For this one drain. A reboot starts the count anew, and so does a link that has dropped meanwhile. */
static void count_passes(const struct health *health, bool has_passed, struct recovery_facts *facts)
{
	uint64_t key = hash_add(HASH_START, health->status.reason, strlen(health->status.reason));
	struct probe_cache cache = {"health", "passes", key + (uint64_t)health->status.reason_time};
	struct {
		int64_t count, since_ms;
	} run;
	int64_t stored_ms;

	if (!probe_cache_load(&health->state, &cache, &run, sizeof(run), &stored_ms) || run.count == 0 ||
	    !has_passed || facts_link_dropped_since(&health->check.facts, run.since_ms)) {
		run.count = 0;
		run.since_ms = clock_now_ms();
	}
	run.count += has_passed;
	probe_cache_store(&health->state, &cache, &run, sizeof(run));
	facts->passes = (int)run.count;
	facts->healthy_ms = clock_now_ms() - run.since_ms;
}

struct past {
	const struct health *health;
	int earlier_resumes;
	int64_t drained_at;
	struct probations probations;
	int64_t failed_at; /* first, since it was last resumed; or 0 */
	bool is_proved, is_disproved, policy_is_the_same, has_own_drain;
	size_t ports_at_drain;
	bool reaches_drain; /* the records do, and so were not lost in a reboot since */
};

/* Slurm gives a reason a new time when it appends to it, so the drain's own record is the better witness. */
static void find_drain(void *context, const struct record *record)
{
	struct past *past = context;

	if (record->resumed)
		*past = (struct past){past->health, .drained_at = past->health->status.reason_time};

	/* A drain by watch is in no record, so the last check before it speaks for it. */
	bool precedes_watch = past->health->check.policy->drain.by == DRAIN_BY_WATCH && !past->has_own_drain &&
			      record->verdict == VERDICT_FAIL && record->time <= past->health->status.reason_time;

	if (!record->drained && !precedes_watch)
		return;
	past->has_own_drain = record->drained;
	if (record->drained)
		past->drained_at = record->time;
	past->policy_is_the_same =
		record->policy[0] && strtoull(record->policy, NULL, 16) == past->health->check.policy->hash;
	past->ports_at_drain = record->port_count;
}

static void count_resumes(struct past *past, const struct record *record)
{
	if (!past->failed_at && record->drained)
		past->failed_at = record->time;
	if (!record->resumed)
		return;
	if (record->event == EVENT_RESUME) {
		past->earlier_resumes = 0;
		past->probations = (struct probations){0};
	} else if (record->probation) {
		probations_add(&past->probations, past->failed_at ? past->failed_at : record->time, record->time);
	} else if (record->time >= past->drained_at - RELAPSE_WINDOW_S) {
		past->earlier_resumes++;
	}
	past->failed_at = 0;
}

static void learn_from(void *context, const struct record *record)
{
	struct past *past = context;

	past->reaches_drain |= record->drained || record->time < past->drained_at;
	count_resumes(past, record);
	if (record->event == EVENT_PAIRS && record->time >= past->drained_at) {
		past->is_proved = record->proved;
		past->is_disproved = !record->proved;
	}
	if (record->drained)
		past->is_proved = past->is_disproved = false;
}

static void read_past_in_child(void *context, int out)
{
	struct past *past = context;
	const char *node = past->health->job.node;
	bool was_restored = !past->health->check.policy->records.copy_to || copy_is_restored(node);

	if (journal_read_node(JOURNAL_DIRECTORY, node, find_drain, past, &(struct journal_tally){0}) &&
	    journal_read_node(JOURNAL_DIRECTORY, node, learn_from, past, &(struct journal_tally){0}) &&
	    (past->reaches_drain || was_restored))
		file_write_all(out, past, sizeof(*past));
}

static bool cause_is_cleared(const struct health *health, const struct reason *cause, const struct past *past)
{
	const struct quick_check *check = &health->check;
	struct severities severities =
		policy_severities(check->policy, check->group, health->job.node, clock_today());

	return recovery_cause_is_cleared(
		cause, &(struct recovery_check){check->group, &severities, &check->facts, &check->judgement,
						past->policy_is_the_same, past->ports_at_drain});
}

static int64_t ms_left_to_watch(const struct health *health, enum code cause, const struct past *past)
{
	int64_t watched_ms = (time(NULL) - past->drained_at) * 1000,
		uptime_ms = health->check.facts.stack.uptime_ms;

	if (uptime_ms != NOT_KNOWN)
		watched_ms = MIN(watched_ms, uptime_ms);
	return recovery_watch_ms(cause, health->check.settings) - MAX(watched_ms, 0);
}

/* A stateless node has lost its records in the reboot, but the reason has these too. */
static int resumes_in_reason(const struct health *health)
{
	struct resumes resumes = reason_resumes(health->status.reason);
	int count = 0;

	while (count < MOST_RESUMES_IN_WINDOW && resumes.times[count])
		count++;
	return count;
}

static void remember_resume(const struct health *health)
{
	struct resumes resumes = {{time(NULL), reason_resumes(health->status.reason).times[0]}};

	resumes_store(&health->state, health->request->is_admins_word ? &(struct resumes){0} : &resumes);
}

/* `untested` is the drain's code if nothing has shown it gone, or else NULL. */
static enum verdict bring_back(struct health *health, const char *untested)
{
	bool is_on_probation = untested && !health->request->is_admins_word;

	if (!node_lift_drain(&health->status))
		return conclude(health, VERDICT_UNKNOWN,
				"shows no fault, but its drain could not be lifted, or has changed meanwhile");
	health->to_record.resumed = true;
	health->to_record.probation = is_on_probation;
	if (is_on_probation) {
		known_faults_begin_probation(&health->state);
	} else {
		remember_resume(health);
		known_faults_forget_absent(&health->state, &health->check.judgement.findings, true);
	}
	TEXT_FORMAT(health->line, "%s: resumed%s; it was drained for '%s'", health->job.node,
		    is_on_probation ? " on probation" : "", health->status.reason);
	hook_log(&health->job, health->line);
	if (is_on_probation)
		return conclude(
			health, VERDICT_PASS,
			"passes alone, and is resumed on probation: its next job on several nodes tests for %s",
			untested);
	if (untested)
		return conclude(health, VERDICT_PASS, "is resumed on your word; its %s was not tested", untested);
	return conclude(health, VERDICT_PASS, "passes, and is resumed");
}

static enum verdict resume_by_rule(struct health *health, const struct recovery_facts *facts)
{
	const struct resume_rule *rule = &health->check.policy->drain.resume;
	enum recovery recovery = recovery_decide(rule, facts);

	switch (recovery) {
	case RECOVERY_NEVER:
		return conclude(health, VERDICT_WARN, "passes, but the policy says resume: never");
	case RECOVERY_KEEPS_RELAPSING:
		return conclude(health, VERDICT_WARN,
				"passes, but was resumed %d times in the day before this drain, and stays out "
				"until fabric-check resume",
				facts->earlier_resumes);
	case RECOVERY_NEEDS_PROOF:
		return conclude(health, VERDICT_WARN,
				"passes alone, but was drained for %s: run fabric-check pairs --nodes as root, on "
				"it and a healthy node",
				code_table[facts->cause].name);
	case RECOVERY_TOO_SOON_FOR_PROBATION:
		return conclude(
			health, VERDICT_WARN,
			"passes alone, but was drained for %s: it returns on probation in %lld min, or sooner if "
			"you run fabric-check pairs --nodes as root, on it and a healthy node",
			code_table[facts->cause].name, (long long)howmany(facts->probation_in_ms, 60000));
	case RECOVERY_TOO_SOON:
		return conclude(health, VERDICT_WARN, "has passed %d of %d times, over %lld of %lld s",
				facts->passes, rule->passes, (long long)(facts->healthy_ms / 1000),
				(long long)(rule->hold_ms / 1000));
	default:
		break;
	}
	/* A resume that left no record could not be held against the node when it comes back. */
	if (!hook_record(&health->job, &health->state, &health->check, &health->to_record))
		return conclude(health, VERDICT_UNKNOWN,
				"passes, but stays out while its records can't be written");
	return bring_back(health, recovery == RECOVERY_ON_PROBATION ? code_table[facts->cause].name : NULL);
}

static void weigh_probation(const struct health *health, const struct past *past, struct recovery_facts *facts)
{
	const struct quick_check *check = &health->check;
	int relapses = probations_before(&past->probations, past->drained_at);

	facts->is_disproved = past->is_disproved;
	facts->link_test_works = job_gets_link_test(&(struct job){.node_count = 2}, check->group) &&
				 link_test_has_met(&health->state);
	facts->probation_in_ms = probation_wait_ms(&check->policy->drain.resume, relapses, health->job.node) -
				 MAX(time(NULL) - past->drained_at, 0) * 1000;
}

enum verdict resume_if_due(struct health *health)
{
	const struct health_request *request = health->request;
	const struct findings *findings = &health->check.judgement.findings;
	struct reason cause = reason_parse(health->status.reason);
	struct recovery_facts facts = {.cause = cause.code};
	struct past past = {health, .drained_at = health->status.reason_time};
	bool has_passed = health->check.group && recovery_is_pass(findings, cause.code);
	bool knows_past = has_passed && child_ask(read_past_in_child, &past, READ_RECORDS_MS, &past, sizeof(past));
	bool is_cleared = has_passed && cause_is_cleared(health, &cause, &past);

	count_passes(health, is_cleared, &facts);
	if (!has_passed) {
		TEXT_APPEND(health->line, "; it stays drained");
		return findings_verdict(findings) == VERDICT_UNKNOWN ? VERDICT_UNKNOWN : VERDICT_FAIL;
	}
	health->pass_shows_nothing =
		!request->was_repaired && (!is_cleared || ms_left_to_watch(health, cause.code, &past) > 0);
	if (!is_cleared && !request->was_repaired)
		return conclude(health, VERDICT_UNKNOWN,
				"stays drained, as this check can't show that its %s is gone; put back the rule or "
				"the card, or run fabric-check resume --repaired",
				code_table[cause.code].name);
	if (health->pass_shows_nothing)
		return conclude(health, VERDICT_FAIL,
				"stays drained until its link has held for %lld s more; after a repair, run "
				"fabric-check resume --repaired",
				(long long)(ms_left_to_watch(health, cause.code, &past) / 1000));
	facts.earlier_resumes = MAX(past.earlier_resumes, resumes_in_reason(health));
	facts.is_proved = past.is_proved;
	if (request->is_admins_word)
		return bring_back(health,
				  !is_cleared || recovery_needs_proof(&facts) ? code_table[cause.code].name : NULL);
	if (health->check.settings->mode != MODE_ENFORCE)
		return conclude(health, VERDICT_WARN, "passes, but only mode: enforce resumes a node");
	if (!knows_past)
		return conclude(health, VERDICT_UNKNOWN, "passes, but stays out while its records can't be read");
	weigh_probation(health, &past, &facts);
	return resume_by_rule(health, &facts);
}
