/* After a job: did a link go bad under it? It opens no device, and never changes the job's result. */
#include "prolog/epilog.h"

#include <stdlib.h>
#include <strings.h>

#include "check/traffic.h"
#include "controller/epilog_note.h"
#include "controller/expedited.h"
#include "policy/after_job.h"
#include "policy/counters.h"
#include "prolog/hook.h"
#include "prolog/prolog.h"
#include "prolog/shortcut.h"
#include "record/baseline.h"
#include "record/traffic.h"
#include "util/clock.h"
#include "util/contract.h"
#include "util/job_files.h"

/* For a shorter job, `rdma-idle` is not worth a write to Slurm's database. */
enum { LEAST_IDLE_MS_TO_NOTE = 30 * 60 * 1000 };

struct epilog {
	const struct job *job;
	struct quick_check check;
	struct baseline baseline;
	struct traffic_sample *before, *after; /* NULL for a job on one node, or without an answer */
	struct record_port *ports;	       /* one for each of the facts' */
	bool growth_is_news;		       /* more than the congestion that is sampled unasked */
	struct arena arena;
};

struct baseline epilog_prepare(const struct job *job, const struct quick_check *check, const struct state *state,
			       const char *sysroot)
{
	struct traffic_sample *sample = job_is_on_one_node(job) ? NULL : traffic_collect(check, state, sysroot);
	struct baseline baseline = baseline_of(&check->facts, &check->judgement);

	baseline_store(job, &baseline);
	if (sample)
		traffic_store(job, sample);
	free(sample);
	return baseline;
}

static enum severity severity_of(const struct epilog *epilog, enum code code)
{
	return policy_severities(epilog->check.policy, epilog->check.group, epilog->job->node, clock_today())
		.of[code];
}

/* The policy may name a counter that is sampled anyway. */
static void add_growth(struct record_port *port, const char *counter, int64_t growth)
{
	for (size_t i = 0; i < port->growth_count; i++)
		if (strcasecmp(port->growths[i].counter, counter) == 0)
			return;
	if (growth > 0)
		port->growths[port->growth_count++] = (struct record_growth){counter, growth};
}

static void compare_port(struct epilog *epilog, const struct counter_watch *watch, size_t index)
{
	struct quick_check *check = &epilog->check;
	const struct port_facts *port = &check->facts.ports[index];
	const struct baseline_port *before = baseline_find(&epilog->baseline, port->label);
	const struct port_sample *first = traffic_port(epilog->before, port->label),
				 *last = traffic_port(epilog->after, port->label);
	const struct counter_reading *drops_now = &port->counters[FLAP_INDEX].reading;
	int64_t drops = before ? counter_growth(&before->readings[FLAP_INDEX], drops_now) : NOT_KNOWN;
	struct record_port *entry = &epilog->ports[index];

	entry->growths = arena_new(&epilog->arena, watch->count + LINK_ERROR_COUNTERS, sizeof(*entry->growths));
	entry->drops_known = drops != NOT_KNOWN && drops_now->state == READING_GOOD;
	entry->errors_known = traffic_errors_are_known(first, last);
	if (drops > 0 && watch->items[FLAP_INDEX].name) {
		add_growth(entry, watch->items[FLAP_INDEX].name, drops);
		if (before->was_working)
			after_job_judge_drops(&check->facts, index, drops, severity_of(epilog, CODE_LINK_FLAP),
					      watch->flap_is_named, &check->judgement);
	}
	epilog->growth_is_news |= entry->growth_count > 0;
	for (size_t i = 0; first && last && i < LINK_ERROR_COUNTERS; i++) {
		int64_t growth = counter_growth(&first->errors[i], &last->errors[i]);

		add_growth(entry, link_error_counters[i].name, growth);
		epilog->growth_is_news |= growth > 0 && link_error_counters[i].shows_damage;
	}
	for (size_t i = FLAP_INDEX + 1; before && i < watch->count; i++) {
		int64_t growth = counter_growth(&before->readings[i], &port->counters[i].reading);

		add_growth(entry, watch->items[i].name, growth);
		epilog->growth_is_news |= growth > 0;
	}
}

static void compare(struct epilog *epilog)
{
	struct counter_watch watch;

	epilog->ports = arena_new(&epilog->arena, epilog->check.facts.port_count, sizeof(*epilog->ports));
	counter_watch_plan(epilog->check.settings, &watch);
	for (size_t i = 0; i < epilog->check.facts.port_count; i++)
		compare_port(epilog, &watch, i);
}

/* A counter's finding may be left from before the job. One without a port is of a port that is gone. */
static bool arose_under_job(const struct epilog *epilog, const struct finding *finding)
{
	const struct node_facts *facts = &epilog->check.facts;

	for (size_t i = 0; i < epilog->baseline.count; i++) {
		const struct baseline_port *before = &epilog->baseline.ports[i];
		const struct port_facts *now = facts_port(facts, before->label);

		if (!before->was_working || (now && !text_equal(finding->port, now->label)))
			continue;
		if (!now || (code_table[finding->code].traits & CODE_MOVES_NO_BYTES) ||
		    epilog->ports[now - facts->ports].growth_count)
			return true;
	}
	return false;
}

/* All of a job's nodes see that its RDMA ports stayed idle, so the first speaks for them. */
static void note_on_job(const struct epilog *epilog, const struct actor *actor)
{
	const struct findings *findings = &epilog->check.judgement.findings;

	for (const struct finding *at = findings->items; at < findings->items + findings->count; at++) {
		if (at->code == CODE_RDMA_IDLE
			    ? job_starts_here(epilog->job) &&
				      epilog->after->taken_ms - epilog->before->taken_ms >= LEAST_IDLE_MS_TO_NOTE
			    : after_job_breaks_transfers(at->code, at->severity) && arose_under_job(epilog, at)) {
			epilog_note_start(actor, at);
			return;
		}
	}
}

int epilog_run(const struct job *job, const char *policy_path, const char *sysroot)
{
	int64_t began_ms = clock_now_ms();
	struct epilog epilog = {.job = job};
	struct quick_check *check = &epilog.check;
	struct error told_by_prolog;
	bool has_baseline =
		state_may_read(STATE_DIRECTORY, &told_by_prolog) && baseline_load(job, &epilog.baseline);
	struct shortcut_offer shortcut;
	struct state state;
	int status = 0;

	epilog.before = has_baseline ? traffic_load(job) : NULL;
	job_files_remove(job->node, job->id);
	if (!has_baseline) {
		free(epilog.baseline.ports);
		return 0;
	}
	shortcut_begin(&shortcut, HOOK_EPILOG, job, policy_path, sysroot);
	hook_begin(job, policy_path, check, &state);
	if (check->group && check->settings->mode != MODE_OFF) {
		struct record_request to_record = {.event = EVENT_EPILOG,
						   .level = LEVEL_QUICK,
						   .began = epilog.baseline.time,
						   .is_awaited = !job_is_on_one_node(job)};
		struct actor actor = {.job = job, .state = &state, .policy = check->policy};
		int64_t end_ms = hook_arm(&actor, HOOK_EPILOG, began_ms, check->settings->checks.deadline.quick_ms);

		shortcut_watch(&shortcut, &actor);
		quick_look(check, &(struct quick_request){.node = job->node,
							  .sysroot = sysroot,
							  .state = state,
							  .opens_no_device = true,
							  .reads_all_versions = true,
							  .site_hooks = BIT(HOOK_EPILOG),
							  .end_ms = end_ms});
		after_job_keep_findings(&check->judgement.findings);
		epilog.after = epilog.before ? traffic_collect(check, &state, sysroot) : NULL;
		compare(&epilog);
		shortcut_weigh(&shortcut, check, &state, &to_record);
		to_record.growths = epilog.ports;
		to_record.growth_is_routine = !epilog.growth_is_news;
		to_record.own_findings = check->judgement.findings.count;
		hook_drain_if_due(&actor, check, &to_record);
		hook_post(&actor, check, &to_record, NULL);
		traffic_judge(epilog.before, epilog.after, severity_of(&epilog, CODE_RDMA_IDLE),
			      &check->judgement.findings);
		hook_record(job, &state, check, &to_record);
		shortcut_leave(&shortcut, NULL, &epilog.baseline);
		if (!job_is_on_one_node(job) && check->settings->mode >= MODE_EXPORT)
			note_on_job(&epilog, &actor);
		if (check->settings->mode == MODE_ENFORCE &&
		    findings_severity(&check->judgement.findings) == SEVERITY_FAIL &&
		    expedited_job_awaits_failure(&actor)) {
			hook_log(job, "the epilog fails on purpose, so that Slurm expedites the job's requeue");
			status = EXIT_FAIL_EPILOG;
		}
	}
	shortcut_free(&shortcut);
	arena_free(&epilog.arena);
	free(epilog.baseline.ports);
	free(epilog.before);
	free(epilog.after);
	quick_free(check);
	return status;
}
