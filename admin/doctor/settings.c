/*
 * What would the site gain by a change to slurm.conf? One file serves all nodes, so every group counts. A line that
 * is suggested keeps all that the site's own has.
 */
#include <slurm/slurm_version.h>
#include <string.h>
#include <sys/param.h>

#include "admin/doctor/doctor.h"
#include "admin/doctor/slurm_conf.h"

struct needs {
	bool is_known, has_full_check, resumes;
	int64_t probes_ms[HOOK_HEALTH + 1];
};

static struct needs needs_of(const struct doctor *doctor, bool are_required)
{
	struct error error;
	struct policy *policy = policy_load(doctor->line.policy, &error);
	struct needs needs = {.is_known = policy != NULL};
	int64_t *probes_ms = needs.probes_ms;

	for (size_t i = 0; policy && i < policy->groups.count; i++) {
		const struct settings *settings = &policy->groups.items[i].settings;
		const struct deadlines *deadline = &settings->checks.deadline;
		bool has_full = (settings->checks.allowed_levels & BIT(LEVEL_FULL)) ||
				settings->checks.full_from_nodes != NOT_KNOWN;
		int64_t quick_ms = deadline->quick_ms + deadline->ucx_ms;

		if (settings->mode == MODE_OFF)
			continue;
		needs.has_full_check |= has_full;
		/* slurm.conf is written once, for the mode that the site is on its way to. */
		needs.resumes |= (settings->mode == MODE_ENFORCE || doctor->is_for_slurm_conf) &&
				 !policy->drain.resume.never;
		probes_ms[HOOK_PROLOG] = MAX(probes_ms[HOOK_PROLOG], quick_ms + (has_full ? deadline->full_ms : 0));
		probes_ms[HOOK_EPILOG] = MAX(probes_ms[HOOK_EPILOG], deadline->quick_ms);
		probes_ms[HOOK_HEALTH] = MAX(probes_ms[HOOK_HEALTH], quick_ms);
	}
	if (!policy && are_required)
		doctor_note(doctor, VERDICT_UNKNOWN, NULL, "can't be judged without the policy: %s", error.text);
	policy_free(policy);
	return needs;
}

/* The file's own words count too: it may have a flag that is newer than we are. */
static const char *merged_flags(const struct doctor *doctor, const char *more)
{
	static char flags[SETTING_BYTES];
	struct conf_line line;

	slurm_conf_find(&doctor->slurm, "PrologFlags", &line);
	TEXT_COPY(flags, "Alloc,DeferBatch");
	conf_list_add(flags, doctor->slurm.prolog_flags, NULL);
	conf_list_add(flags, line.value, "None");
	conf_list_add(flags, more, NULL);
	return flags;
}

static void note_flag_in_the_way(const struct doctor *doctor, const char *flag, const char *effect)
{
	if (conf_list_holds(doctor->slurm.prolog_flags, flag))
		doctor_note(doctor, VERDICT_WARN,
			    doctor_change("%s: remove %s from PrologFlags", doctor->slurm.conf, flag),
			    "PrologFlags has %s, so %s", flag, effect);
}

void check_flags(const struct doctor *doctor)
{
	const struct installation *slurm = &doctor->slurm;

	if (!slurm->setup.prologs_see_whole_job)
		doctor_suggest(
			doctor, VERDICT_WARN, "PrologFlags", merged_flags(doctor, ""),
			"PrologFlags lacks Alloc, so a node is checked only when a step reaches it, and no full "
			"check runs");
	else if (!slurm->setup.scripts_await_prologs)
		doctor_suggest(
			doctor, VERDICT_WARN, "PrologFlags", merged_flags(doctor, ""),
			"PrologFlags lacks DeferBatch, so a batch job is requeued only for a fault on its batch "
			"host, and otherwise runs with a warning");
	else
		doctor_note(doctor, VERDICT_PASS, NULL, "PrologFlags has Alloc and DeferBatch");
	note_flag_in_the_way(doctor, "NoHold", "scripts and tasks start before all nodes are checked");
	if (needs_of(doctor, false).has_full_check)
		note_flag_in_the_way(doctor, "Serial", "two full checks that share nodes can wait for each other");
	if (conf_list_holds(slurm->prolog_flags, "RunInJob")) {
		scripts_check(doctor, &slurm->prolog, "Prolog", "prolog", VERDICT_FAIL);
		scripts_check(doctor, &slurm->epilog, "Epilog", "epilog", VERDICT_FAIL);
	}
}

/* `limit_s` points into `timeouts`, which has no other limit for this hook. An empty `key` is a fixed limit. */
static void check_timeout(const struct doctor *doctor, const char *key, enum hook hook, int64_t wanted_ms,
			  struct slurm_timeouts *timeouts, int *limit_s)
{
	int64_t allowed_ms = hook_limits_ms(timeouts, hook, wanted_ms).probes_ms;
	int set_s = *limit_s;
	char value[16], text[200];

	while (*limit_s < UINT16_MAX - 2 && hook_limits_ms(timeouts, hook, wanted_ms).probes_ms < wanted_ms)
		++*limit_s;
	TEXT_FORMAT(value, "%d", *limit_s);
	TEXT_FORMAT(text, "%s is %d s, so probes get %g s of the policy's %g, and a slower one ends as unknown",
		    key[0] ? key : "slurmd's limit for a health check", set_s, (double)allowed_ms / 1000,
		    (double)wanted_ms / 1000);
	if (allowed_ms < wanted_ms && key[0])
		doctor_suggest(doctor, VERDICT_WARN, key, value, "%s", text);
	else if (allowed_ms < wanted_ms)
		doctor_note(doctor, VERDICT_WARN,
			    doctor_change("%s: checks.deadline: quick and ucx of at most %g s together",
					  doctor->line.policy, (double)allowed_ms / 1000),
			    "%s", text);
	else if (key[0] && set_s == NOT_KNOWN)
		doctor_note(doctor, VERDICT_PASS, NULL, "%s sets no limit", key);
	else if (key[0])
		doctor_note(doctor, VERDICT_PASS, NULL, "%s is %d s, and leaves probes the policy's %g", key, set_s,
			    (double)wanted_ms / 1000);
	*limit_s = NOT_KNOWN;
}

/* Says nothing where it is long enough, as few sites have ever set it. */
static void check_credential(const struct doctor *doctor, int64_t wanted_ms)
{
	int set_s = doctor->slurm.setup.timeouts.credential_s;
	struct slurm_timeouts alone = {.batch_start_s = NOT_KNOWN, .prolog_s = NOT_KNOWN, .credential_s = set_s};
	int64_t allowed_ms = hook_limits_ms(&alone, HOOK_PROLOG, wanted_ms).probes_ms;

	while (hook_limits_ms(&alone, HOOK_PROLOG, wanted_ms).probes_ms < wanted_ms)
		alone.credential_s++;
	if (allowed_ms < wanted_ms)
		doctor_note(doctor, VERDICT_WARN,
			    doctor_change("%s: put ttl=%d in AuthInfo", doctor->slurm.conf, alone.credential_s),
			    "a job's credential lasts %d s, so probes get %g s of the policy's %g, "
			    "and a slower one ends as unknown",
			    set_s, (double)allowed_ms / 1000, (double)wanted_ms / 1000);
}

void check_timeouts(const struct doctor *doctor)
{
	const struct installation *slurm = &doctor->slurm;
	struct needs needs = needs_of(doctor, true);
	struct slurm_timeouts set = slurm->setup.timeouts;
	const int64_t *wanted_ms = needs.probes_ms;
	char caller[PATH_MAX];

	if (!needs.is_known)
		return;
	check_credential(doctor, wanted_ms[HOOK_PROLOG]);
	set.prolog_s = set.credential_s = NOT_KNOWN;
	check_timeout(doctor, "BatchStartTimeout", HOOK_PROLOG, wanted_ms[HOOK_PROLOG], &set, &set.batch_start_s);
	set.prolog_s = slurm->setup.timeouts.prolog_s;
	check_timeout(doctor, slurm->prolog.timeout_key, HOOK_PROLOG, wanted_ms[HOOK_PROLOG], &set, &set.prolog_s);
	if (!text_equal(slurm->epilog.timeout_key, slurm->prolog.timeout_key))
		check_timeout(doctor, slurm->epilog.timeout_key, HOOK_EPILOG, wanted_ms[HOOK_EPILOG], &set,
			      &set.epilog_s);
	if (doctor->is_for_slurm_conf || scripts_find_caller(&slurm->health, caller))
		check_timeout(doctor, slurm->health.timeout_key, HOOK_HEALTH, wanted_ms[HOOK_HEALTH], &set,
			      &set.health_s);
}

static void check_health_states(const struct doctor *doctor)
{
	const struct installation *slurm = &doctor->slurm;
	struct conf_line states;

	slurm_conf_find(slurm, "HealthCheckNodeState", &states);
	if (slurm->health_visits_idle_nodes) {
		if (doctor->is_for_slurm_conf && !states.place[0] && !slurm->health.scripts[0][0])
			doctor_suggest(doctor, VERDICT_WARN, "HealthCheckNodeState", "ANY,CYCLE",
				       "without CYCLE, all nodes ask the controller at the same moment");
	} else if (!states.place[0] || strcasestr(states.value, "_ONLY")) {
		/* Slurm takes no other state beside START_ONLY or REBOOT_ONLY. */
		doctor_note(doctor, VERDICT_WARN, "run " HOOK_FOLDER "/health from a timer",
			    "HealthCheckNodeState leaves out drained nodes, so none is resumed");
	} else {
		conf_list_add(states.value, "IDLE", NULL);
		doctor_suggest(doctor, VERDICT_WARN, "HealthCheckNodeState", states.value,
			       "HealthCheckNodeState leaves out drained nodes, so none is resumed");
	}
}

void check_health(const struct doctor *doctor)
{
	const struct installation *slurm = &doctor->slurm;
	struct needs needs = needs_of(doctor, true);

	if (!needs.is_known)
		return;
	if (!needs.resumes) {
		doctor_note(doctor, VERDICT_PASS, NULL, "the policy resumes no node, so it needs no health check");
		return;
	}
	scripts_check(doctor, &slurm->health, "HealthCheckProgram", "health", VERDICT_WARN);
	if (!slurm->health_has_interval)
		doctor_suggest(doctor, VERDICT_WARN, "HealthCheckInterval", "300",
			       "HealthCheckInterval is 0, so no health check runs");
	check_health_states(doctor);
}

/* Slurm obeys PropagateResourceLimitsExcept where both are set. */
void check_memlock(const struct doctor *doctor)
{
	const char *propagated = doctor->slurm.limits_propagated, *excepted = doctor->slurm.limits_excepted;
	bool is_by_exception = excepted[0] || !propagated[0] || conf_list_holds(propagated, "ALL");
	char merged[SETTING_BYTES] = "";

	if (is_by_exception ? conf_list_holds(excepted, "MEMLOCK") || conf_list_holds(excepted, "ALL")
			    : !conf_list_holds(propagated, "MEMLOCK")) {
		doctor_note(doctor, VERDICT_PASS, NULL, "jobs get slurmd's limit, not the submitter's");
		return;
	}
	conf_list_add(merged, is_by_exception ? excepted : propagated, is_by_exception ? "NONE" : "MEMLOCK");
	conf_list_add(merged, is_by_exception ? "MEMLOCK" : merged[0] ? "" : "NONE", NULL);
	doctor_suggest(
		doctor, VERDICT_WARN, is_by_exception ? "PropagateResourceLimitsExcept" : "PropagateResourceLimits",
		merged,
		"jobs get the submitter's limit on locked memory, which on a login node is often too low for RDMA");
}

/* Each of these is the site's own choice, and harms no job. */
void check_jobs(const struct doctor *doctor)
{
	const struct installation *slurm = &doctor->slurm;
	bool can_force = slurm->release >= SLURM_VERSION_NUM(23, 2, 0);

	if (slurm->requeues_by_default || slurm->setup.forces_requeue)
		doctor_note(doctor, VERDICT_PASS, NULL, "a batch job that meets a bad node can be requeued");
	else
		doctor_suggest(
			doctor, VERDICT_PASS, can_force ? "PrologFlags" : "JobRequeue",
			can_force ? merged_flags(doctor, "ForceRequeueOnFail") : "1",
			"JobRequeue is 0, so a batch job that meets a bad node runs with a warning, unless it has "
			"--requeue; it could move to a sound node instead");
	if (slurm->has_step_manager)
		doctor_note(
			doctor, VERDICT_PASS, NULL,
			"under enable_stepmgr an srun or salloc would hang if it were cancelled, so on a node with "
			"no working port it runs with a warning");
	if (slurm->job_filters[0])
		doctor_note(doctor, VERDICT_PASS, "let root's updates of jobs pass the filter unchanged",
			    "JobSubmitPlugins has %s; if it refuses our update of a job, that job gets no note and "
			    "can't be kept off a bad node",
			    slurm->job_filters);
}

void check_power(const struct doctor *doctor)
{
	const struct installation *slurm = &doctor->slurm;
	char states[SETTING_BYTES] = "", text[200];

	if (!slurm->saves_power || conf_list_holds(slurm->states_kept_awake, "DRAIN")) {
		doctor_note(doctor, VERDICT_PASS, NULL, "Slurm powers no drained node down");
		return;
	}
	TEXT_FORMAT(text, "Slurm powers drained nodes down, %s",
		    slurm->undrains_on_suspend ? "and under idle_on_node_suspend then lifts our drain unchecked"
					       : "where no health check can resume them");
	conf_list_add(states, slurm->states_kept_awake, NULL);
	conf_list_add(states, "DRAIN", NULL);
	if (slurm->release >= SLURM_VERSION_NUM(23, 2, 0))
		doctor_suggest(doctor, VERDICT_WARN, "SuspendExcStates", states, "%s", text);
	else
		doctor_note(doctor, VERDICT_PASS, "from Slurm 23.02 on, SuspendExcStates=DRAIN keeps them up", "%s",
			    text);
}
