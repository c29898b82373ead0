/* After a job: did a link go bad under it? It opens no device, and never changes the job's result. */
#include <stdlib.h>

#include "controller/expedited.h"
#include "policy/after_job.h"
#include "policy/counters.h"
#include "prolog/hook.h"
#include "prolog/prolog.h"
#include "record/baseline.h"
#include "util/clock.h"
#include "util/contract.h"
#include "util/job_files.h"

static struct record_port *compare(struct quick_check *check, const struct job *job,
				   const struct baseline *baseline, struct arena *arena)
{
	struct record_port *ports = arena_new(arena, check->facts.port_count, sizeof(*ports));
	enum severity of_flap =
		policy_severities(check->policy, check->group, job->node, clock_today()).of[CODE_LINK_FLAP];
	struct counter_watch watch;

	counter_watch_plan(check->settings, &watch);
	for (size_t i = 0; i < check->facts.port_count; i++) {
		const struct port_facts *port = &check->facts.ports[i];
		const struct baseline_port *before = baseline_find(baseline, port->label);

		ports[i].growths = arena_new(arena, watch.count, sizeof(*ports[i].growths));
		for (size_t j = 0; before && j < watch.count; j++) {
			int64_t growth = counter_growth(&before->readings[j], &port->counters[j].reading);

			if (growth <= 0 || !watch.items[j].name)
				continue;
			ports[i].growths[ports[i].growth_count++] =
				(struct record_growth){watch.items[j].name, growth};
			if (j == FLAP_INDEX && before->was_working)
				after_job_judge_drops(&check->facts, i, growth, of_flap, watch.flap_is_named,
						      &check->judgement);
		}
	}
	return ports;
}

int epilog_run(const struct job *job, const char *policy_path, const char *sysroot)
{
	int64_t began_ms = clock_now_ms();
	struct baseline baseline = {0};
	struct error told_by_prolog;
	bool has_baseline = state_may_read(STATE_DIRECTORY, &told_by_prolog) && baseline_load(job, &baseline);
	struct quick_check check;
	struct state state;
	struct arena arena = {0};
	int status = 0;

	job_files_remove(job->node, job->id);
	if (!has_baseline) {
		free(baseline.ports);
		return 0;
	}
	hook_begin(job, policy_path, &check, &state);
	if (check.group && check.settings->mode != MODE_OFF) {
		struct record_request to_record = {
			.event = EVENT_EPILOG, .level = LEVEL_QUICK, .own_findings = SIZE_MAX};
		struct actor actor = {.job = job, .state = &state, .policy = check.policy};
		int64_t end_ms = hook_arm(&actor, HOOK_EPILOG, began_ms, check.settings->checks.deadline.quick_ms);

		quick_look(&check, &(struct quick_request){.node = job->node,
							   .sysroot = sysroot,
							   .state = state,
							   .opens_no_device = true,
							   .reads_all_versions = true,
							   .site_hooks = BIT(HOOK_EPILOG),
							   .end_ms = end_ms});
		after_job_keep_findings(&check.judgement.findings);
		to_record.growths = compare(&check, job, &baseline, &arena);
		hook_drain_if_due(&actor, &check, &to_record);
		hook_post(&actor, &check, &to_record, NULL);
		hook_record(job, &state, &check, &to_record);
		if (check.settings->mode == MODE_ENFORCE &&
		    findings_severity(&check.judgement.findings) == SEVERITY_FAIL &&
		    expedited_job_awaits_failure(&actor)) {
			hook_log(job, "the epilog fails on purpose, so that Slurm expedites the job's requeue");
			status = EXIT_FAIL_EPILOG;
		}
	}
	arena_free(&arena);
	free(baseline.ports);
	quick_free(&check);
	return status;
}
