#include "prolog/health.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "controller/nodes.h"
#include "policy/recovery.h"
#include "prolog/hook.h"
#include "prolog/leftovers.h"
#include "record/probe_cache.h"
#include "util/child.h"
#include "util/clock.h"
#include "util/file.h"
#include "util/hash.h"

/* slurmd kills a health check after a minute, which must not fall between a drain and its confirmation. */
enum { ACTS_WITHIN_MS = 55000 };
enum { READ_RECORDS_MS = 5000 };

struct health {
	const struct health_request *request;
	struct job job;
	struct state state;
	struct quick_check check;
	struct slurm_node status;
	bool has_status;
	struct record_request to_record;
	char line[1024];
};

#define conclude(health, verdict, ...) (TEXT_FORMAT((health)->line, __VA_ARGS__), (verdict))

/* For this one drain. A reboot starts the count anew. */
static void count_passes(const struct health *health, bool has_passed, struct recovery_facts *facts)
{
	uint64_t key = hash_add(HASH_START, health->status.reason, strlen(health->status.reason));
	struct probe_cache cache = {"health", "passes", key + (uint64_t)health->status.reason_time};
	struct {
		int64_t count, since_ms;
	} run;
	int64_t stored_ms;

	if (!probe_cache_load(&health->state, &cache, &run, sizeof(run), &stored_ms) || run.count == 0 ||
	    !has_passed) {
		run.count = 0;
		run.since_ms = clock_now_ms();
	}
	run.count += has_passed;
	probe_cache_store(&health->state, &cache, &run, sizeof(run));
	facts->passes = (int)run.count;
	facts->healthy_ms = clock_now_ms() - run.since_ms;
}

struct past {
	const char *node;
	int64_t drained_at;
	struct recovery_facts facts;
};

/* Resumes and runs of `pairs` are all among the events, so they come in order. */
static void learn_from(void *context, const struct record *record)
{
	struct past *past = context;

	if (record->resumed && record->event == EVENT_RESUME)
		past->facts.earlier_resumes = 0;
	else if (record->resumed && record->time >= past->drained_at - RELAPSE_WINDOW_S)
		past->facts.earlier_resumes++;
	if (record->event == EVENT_PAIRS && record->time > past->drained_at)
		past->facts.is_proved = record->proved;
}

static void read_past_in_child(void *context, int out)
{
	struct past *past = context;

	journal_read_node(JOURNAL_DIRECTORY, past->node, learn_from, past, &(struct journal_tally){0});
	file_write_all(out, &past->facts, sizeof(past->facts));
}

static enum verdict bring_back(struct health *health)
{
	if (!node_lift_drain(&health->status))
		return conclude(health, VERDICT_UNKNOWN,
				"passes, but its drain could not be lifted, or has changed meanwhile");
	health->to_record.resumed = true;
	TEXT_FORMAT(health->line, "%s: resumed; it was drained for '%s'", health->job.node, health->status.reason);
	hook_log(&health->job, health->line);
	return conclude(health, VERDICT_PASS, "passes, and is resumed");
}

static enum verdict consider_return(struct health *health)
{
	const struct findings *findings = &health->check.judgement.findings;
	struct recovery_facts facts = {.cause = reason_code(health->status.reason)};
	bool has_passed = health->check.policy && recovery_is_pass(findings, facts.cause);

	count_passes(health, has_passed, &facts);
	if (!has_passed) {
		TEXT_APPEND(health->line, "; it stays drained");
		return findings_verdict(findings) == VERDICT_UNKNOWN ? VERDICT_UNKNOWN : VERDICT_FAIL;
	}
	if (health->request->is_admins_word)
		return bring_back(health);
	if (health->check.settings->mode != MODE_ENFORCE)
		return conclude(health, VERDICT_WARN, "passes, but only mode: enforce resumes a node");
	if (!child_ask(read_past_in_child, &(struct past){health->job.node, health->status.reason_time, facts},
		       READ_RECORDS_MS, &facts, sizeof(facts)))
		return conclude(health, VERDICT_UNKNOWN, "passes, but stays out while its records can't be read");

	const struct resume_rule *rule = &health->check.policy->drain.resume;

	switch (recovery_decide(rule, &facts)) {
	case RECOVERY_NEVER:
		return conclude(health, VERDICT_WARN, "passes, but the policy says resume: never");
	case RECOVERY_KEEPS_RELAPSING:
		return conclude(health, VERDICT_WARN,
				"passes, but was resumed %d times in the day before this drain, and stays out "
				"until fabric-check resume",
				facts.earlier_resumes);
	case RECOVERY_NEEDS_PROOF:
		return conclude(health, VERDICT_WARN,
				"passes alone, but was drained for %s: run fabric-check pairs --nodes as root, on "
				"it and a healthy node",
				code_table[facts.cause].name);
	case RECOVERY_TOO_SOON:
		return conclude(health, VERDICT_WARN, "has passed %d of %d times, over %lld of %lld s",
				facts.passes, rule->passes, (long long)(facts.healthy_ms / 1000),
				(long long)(rule->hold_ms / 1000));
	default:
		break;
	}
	/* A resume that left no record could not be held against the node when it comes back. */
	if (!hook_record(&health->job, &health->state, &health->check, &health->to_record))
		return conclude(health, VERDICT_UNKNOWN,
				"passes, but stays out while its records can't be written");
	return bring_back(health);
}

static void log_findings(const struct health *health)
{
	const struct findings *findings = &health->check.judgement.findings;
	char line[sizeof(health->line)];

	if (findings->count == 0)
		return;
	hook_describe(&health->job, findings, line, sizeof(line));
	hook_log(&health->job, line);
}

static enum verdict examine(struct health *health)
{
	const struct health_request *request = health->request;
	const struct findings *findings = &health->check.judgement.findings;
	/* On a drained node, a stored pass of UCX is from before the fault. */
	struct quick_request quick = {.node = request->node,
				      .sysroot = request->sysroot,
				      .state = health->state,
				      .retries_middleware = node_drain_is_ours_to_lift(&health->status),
				      .reads_all_versions = true};

	quick_run(&health->check, &quick);
	TEXT_COPY(health->line, "passes");
	if (findings->count)
		hook_describe(&(struct job){0}, findings, health->line, sizeof(health->line));

	enum verdict verdict = findings_verdict(findings);

	if (node_drain_is_ours_to_lift(&health->status)) {
		verdict = consider_return(health);
		log_findings(health);
	} else {
		health->to_record.drained = hook_drain_if_due(&health->job, &health->state, &health->check);
		TEXT_APPEND(health->line, "%s", health->to_record.drained ? "; it is drained" : "");
	}
	hook_record(&health->job, &health->state, &health->check, &health->to_record);
	return verdict;
}

static enum verdict attend(struct health *health)
{
	struct slurm_nodes own;
	struct error error;

	if (health->check.settings->mode == MODE_OFF && !health->request->is_admins_word)
		return conclude(health, VERDICT_PASS, "is not checked, as its mode is off");
	health->has_status = nodes_ask(health->job.node, NULL, &own, &error) && own.count == 1;
	if (health->has_status)
		health->status = *own.items;
	free(own.items);
	if (!health->has_status)
		return conclude(health, VERDICT_UNKNOWN, "is left alone, as the controller did not give its state");
	switch (health_step_for(&health->status, health->request->is_admins_word)) {
	case HEALTH_NOT_OURS:
		return conclude(health, VERDICT_UNKNOWN,
				"is left alone, as it is out of service for a reason that is not ours: '%s'",
				health->status.reason);
	case HEALTH_NOT_DRAINED:
		return conclude(health, VERDICT_PASS, "is not drained");
	case HEALTH_BUSY:
		return conclude(health, VERDICT_PASS, "is left alone, as it runs a job");
	default:
		return examine(health);
	}
}

enum verdict health_run(const struct health_request *request, char *line, size_t size)
{
	struct health health = {.request = request};
	int64_t began_ms = clock_now_ms();

	health.to_record = (struct record_request){.event = request->is_admins_word ? EVENT_RESUME : EVENT_HEALTH,
						   .level = LEVEL_QUICK,
						   .own_findings = SIZE_MAX};
	TEXT_COPY(health.job.node, request->node);
	hook_begin(&health.job, request->policy_path, &health.check, &health.state);
	act_end_by(began_ms + ACTS_WITHIN_MS);

	time_t began_at = time(NULL);
	enum verdict verdict = attend(&health);

	if (health.has_status && !health.status.is_busy)
		leftovers_remove(&health.state, began_at);
	text_format(line, size, "%s: %s", request->node, health.line);
	quick_free(&health.check);
	return verdict;
}
