/* After a job: did a link go bad under it? It opens no device, and never touches the job. */
#include <stdlib.h>
#include <sys/param.h>

#include "policy/counters.h"
#include "prolog/hook.h"
#include "prolog/prolog.h"
#include "record/baseline.h"
#include "util/clock.h"
#include "util/contract.h"
#include "util/job_files.h"

/* A switch that reboots takes a link down once or twice. */
enum { DROPS_THAT_ARE_A_FLAP = 3 };

/* The rest was the prolog's to find, and has been dealt with. */
static void keep_link_findings(struct findings *findings)
{
	size_t kept = 0;

	for (size_t i = 0; i < findings->count; i++)
		if (code_table[findings->items[i].code].traits & CODE_AFTER_JOB)
			findings->items[kept++] = findings->items[i];
	findings->count = kept;
}

static bool has_flap_finding(const struct findings *findings, const char *port)
{
	for (size_t i = 0; i < findings->count; i++)
		if (findings->items[i].code == CODE_LINK_FLAP && text_equal(findings->items[i].port, port))
			return true;
	return false;
}

static void report_drops(const struct port_facts *port, int64_t drops, enum severity severity,
			 struct findings *findings)
{
	char observed[32];

	TEXT_FORMAT(observed, "%lld", (long long)drops);
	if (severity != SEVERITY_IGNORE)
		findings_add(findings, CODE_LINK_FLAP, port->label, observed, "0",
			     "%s went down %lld time%s during the job", port->label, (long long)drops,
			     plural((size_t)drops))
			->severity = severity;
}

/* Whether enough other ports meet its rule. A policy that changed under the job may have none for it. */
static bool can_be_spared(const struct quick_check *check, size_t index)
{
	const struct port_rule *rule = check->judgement.ports[index].rule;
	int others = 0;

	for (size_t i = 0; i < check->facts.port_count; i++)
		others += i != index && check->judgement.ports[i].rule == rule &&
			  check->judgement.ports[i].status == PORT_WORKING;
	return !rule || (rule->count != NOT_KNOWN && others >= rule->count);
}

static struct record_port *compare(struct quick_check *check, const struct job *job,
				   const struct baseline *baseline, struct arena *arena)
{
	struct record_port *ports = arena_new(arena, check->facts.port_count, sizeof(*ports));
	enum severity of_flap =
		policy_severities(check->policy, check->group, job->node, clock_today()).of[CODE_LINK_FLAP];
	struct findings *findings = &check->judgement.findings;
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
			if (j != FLAP_INDEX || !before->was_working || has_flap_finding(findings, port->label))
				continue;

			/* Where the policy gives its own limit for flaps, only that drains. */
			bool is_fault =
				!watch.flap_is_named && growth >= DROPS_THAT_ARE_A_FLAP && !can_be_spared(check, i);

			report_drops(port, growth, is_fault ? of_flap : MIN(of_flap, SEVERITY_WARN), findings);
		}
	}
	return ports;
}

void epilog_run(const struct job *job, const char *policy_path, const char *sysroot)
{
	struct baseline baseline = {0};
	struct error told_by_prolog;
	bool has_baseline = state_may_read(STATE_DIRECTORY, &told_by_prolog) && baseline_load(job, &baseline);
	struct quick_check check;
	struct state state;
	struct arena arena = {0};

	job_files_remove(job->node, job->id);
	if (!has_baseline) {
		free(baseline.ports);
		return;
	}
	hook_begin(job, policy_path, &check, &state);
	if (check.group && check.settings->mode != MODE_OFF) {
		struct record_request to_record = {
			.event = EVENT_EPILOG, .level = LEVEL_QUICK, .own_findings = SIZE_MAX};

		quick_look(&check, &(struct quick_request){.node = job->node,
							   .sysroot = sysroot,
							   .state = state,
							   .opens_no_device = true,
							   .reads_all_versions = true});
		keep_link_findings(&check.judgement.findings);
		to_record.growths = compare(&check, job, &baseline, &arena);
		to_record.drained = hook_drain_if_due(job, &state, &check);
		hook_record(job, &state, &check, &to_record);
	}
	arena_free(&arena);
	free(baseline.ports);
	quick_free(&check);
}
