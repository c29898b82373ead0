/* Does slurm.conf fit the policy? One slurm.conf serves all nodes, so every group counts. */
#include <fcntl.h>
#include <glob.h>
#include <string.h>
#include <sys/param.h>

#include "admin/doctor/doctor.h"
#include "check/stable_policy.h"
#include "controller/act.h"
#include "util/file.h"

#define NHC_CONF "/etc/nhc/nhc.conf"
#define NHC_LINE "* || setsid --fork " HOOK_FOLDER "/health >/dev/null 2>&1"

/* For starting, for a policy that is being written, and for the record. */
enum { OVERHEAD_S = 5 + POLICY_WAIT_MOST_MS / 1000, SCRIPT_BYTES = 256 * 1024 };

struct needs {
	bool is_known, has_full_check, resumes;
	int prolog_s, epilog_s, health_s; /* without calls to the controller */
};

static int seconds_for(int64_t ms)
{
	return (int)howmany(ms, 1000) + OVERHEAD_S;
}

static struct needs needs_of(const struct doctor *doctor, bool are_required)
{
	struct error ignored;
	struct policy *policy = policy_load(doctor->line.policy, &ignored);
	struct needs needs = {.is_known = policy != NULL};

	for (size_t i = 0; policy && i < policy->groups.count; i++) {
		const struct settings *settings = &policy->groups.items[i].settings;
		const struct deadlines *deadline = &settings->checks.deadline;
		bool has_full = (settings->checks.allowed_levels & BIT(LEVEL_FULL)) ||
				settings->checks.full_from_nodes != NOT_KNOWN;
		int64_t quick_ms = deadline->quick_ms + deadline->ucx_ms;

		if (settings->mode == MODE_OFF)
			continue;
		needs.has_full_check |= has_full;
		needs.resumes |= settings->mode == MODE_ENFORCE && !policy->drain.resume.never;
		needs.prolog_s = MAX(needs.prolog_s, seconds_for(quick_ms + (has_full ? deadline->full_ms : 0)));
		needs.epilog_s = MAX(needs.epilog_s, seconds_for(deadline->quick_ms));
		needs.health_s = MAX(needs.health_s, seconds_for(quick_ms));
	}
	if (!policy && are_required)
		doctor_note(doctor, VERDICT_UNKNOWN, NULL, "can't be judged without the policy");
	policy_free(policy);
	return needs;
}

/* Outside comments. */
static bool file_mentions(const char *path, const char *word)
{
	static char text[SCRIPT_BYTES];
	ssize_t length = file_read_start(AT_FDCWD, path, text, sizeof(text) - 1);
	char *rest;

	text[MAX(length, 0)] = '\0';
	for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
		if (line[strspn(line, " \t")] != '#' && strstr(line, word))
			return true;
	return false;
}

/* Finds the file through which a hook of Slurm's calls us. */
static bool find_caller(const struct slurm_hook *hook, char caller[PATH_MAX])
{
	caller[0] = '\0';
	for (size_t i = 0; i < MOST_SCRIPTS && hook->scripts[i][0]; i++) {
		glob_t found = {0};

		glob(hook->scripts[i], 0, NULL, &found);
		for (size_t j = 0; j < found.gl_pathc; j++) {
			const char *path = strstr(basename(found.gl_pathv[j]), "nhc") &&
							   file_mentions(NHC_CONF, "fabric-check")
						   ? NHC_CONF
						   : found.gl_pathv[j];

			if (file_mentions(path, "fabric-check"))
				text_format(caller, PATH_MAX, "%s", path);
		}
		globfree(&found);
	}
	return caller[0];
}

static const char *change_to_call(const struct doctor *doctor, const struct slurm_hook *hook, const char *key,
				  const char *name)
{
	if (!hook->scripts[0][0])
		return doctor_change("%s: %s=" HOOK_FOLDER "/%s", doctor->slurm.conf, key, name);
	if (hook == &doctor->slurm.health && strstr(hook->scripts[0], "nhc"))
		return NHC_CONF ": " NHC_LINE;
	return doctor_change("%s: " HOOK_FOLDER "/%s", hook->scripts[0], name);
}

static void check_entry_point(const struct doctor *doctor, const struct slurm_hook *hook, const char *key,
			      const char *name, enum verdict if_absent)
{
	const char *policy = doctor->line.policy;
	char caller[PATH_MAX];

	if (!find_caller(hook, caller)) {
		doctor_note(doctor, if_absent, change_to_call(doctor, hook, key, name),
			    "%s does not call fabric-check %s, so %s", key, name,
			    if_absent == VERDICT_FAIL ? "under RunInJob it never runs" : "no node is resumed");
	} else if (text_equal(caller, NHC_CONF) && !file_mentions(caller, "setsid")) {
		doctor_note(
			doctor, VERDICT_WARN, NHC_CONF ": " NHC_LINE,
			"NHC waits for fabric-check, and drains a healthy node if that outlasts its own timeout");
	} else if (!text_equal(policy, DEFAULT_POLICY_PATH) && !file_mentions(caller, policy)) {
		doctor_note(doctor, VERDICT_WARN,
			    doctor_change("a script of your own for %s: " HOOK_FOLDER "/%s --policy %s", key, name,
					  policy),
			    "%s can't see the plugin's policy=, and does not name that file", caller);
	} else if (path_is_trusted(doctor, caller)) {
		doctor_note(doctor, VERDICT_PASS, NULL, "%s calls fabric-check, in %s", key, caller);
	}
}

void check_flags(const struct doctor *doctor)
{
	const struct installation *slurm = &doctor->slurm;
	const struct prolog_flags *flags = &slurm->flags;
	bool has_full_check = needs_of(doctor, false).has_full_check;
	const char *trouble = NULL;

	if (!flags->alloc)
		trouble = "lacks Alloc, so a node is checked only when a step reaches it, and no full check runs";
	else if (!flags->defer_batch)
		trouble = "lacks DeferBatch, so a batch script can start before a node fails, and run twice";
	else if (flags->no_hold)
		trouble = "has NoHold, so tasks start before all nodes are checked";
	else if (flags->serial && has_full_check)
		trouble = "has Serial, so two full checks that share nodes can wait for each other";
	if (trouble)
		doctor_note(doctor, VERDICT_WARN,
			    doctor_change("%s: PrologFlags=Alloc,DeferBatch%s%s%s", slurm->conf, flags->others,
					  flags->run_in_job ? ",RunInJob" : "",
					  flags->serial && !has_full_check ? ",Serial" : ""),
			    "PrologFlags %s", trouble);
	else
		doctor_note(doctor, VERDICT_PASS, NULL, "PrologFlags has Alloc and DeferBatch");
	if (flags->run_in_job) {
		check_entry_point(doctor, &slurm->prolog, "Prolog", "prolog", VERDICT_FAIL);
		check_entry_point(doctor, &slurm->epilog, "Epilog", "epilog", VERDICT_FAIL);
	}
}

static void check_timeout(const struct doctor *doctor, const struct slurm_hook *hook, int probing_s)
{
	int wanted_s = probing_s + ACT_DEADLINE_MS / 1000;

	if (hook->timeout_s == NOT_KNOWN)
		doctor_note(doctor, VERDICT_PASS, NULL, "%s sets no limit", hook->timeout_key);
	else if (hook->timeout_s >= wanted_s)
		doctor_note(doctor, VERDICT_PASS, NULL, "%s is %d s, and the policy needs %d", hook->timeout_key,
			    hook->timeout_s, wanted_s);
	else
		doctor_note(doctor, hook->timeout_s < probing_s ? VERDICT_FAIL : VERDICT_WARN,
			    doctor_change("%s: %s=%d", doctor->slurm.conf, hook->timeout_key, wanted_s),
			    "%s is %d s, so Slurm drains a healthy node when %s is slow", hook->timeout_key,
			    hook->timeout_s, hook->timeout_s < probing_s ? "a probe" : "the controller");
}

void check_timeouts(const struct doctor *doctor)
{
	const struct installation *slurm = &doctor->slurm;
	struct needs needs = needs_of(doctor, true);
	char caller[PATH_MAX];

	if (!needs.is_known)
		return;
	check_timeout(doctor, &slurm->prolog, needs.prolog_s);
	if (!text_equal(slurm->epilog.timeout_key, slurm->prolog.timeout_key))
		check_timeout(doctor, &slurm->epilog, needs.epilog_s);
	if (find_caller(&slurm->health, caller) && needs.health_s > slurm->health.timeout_s)
		doctor_note(doctor, VERDICT_WARN,
			    doctor_change("%s: checks.deadline: quick and ucx of at most %d s together",
					  doctor->line.policy, slurm->health.timeout_s - OVERHEAD_S),
			    "slurmd kills a health check after %d s, and the policy needs %d",
			    slurm->health.timeout_s, needs.health_s);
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
	check_entry_point(doctor, &slurm->health, "HealthCheckProgram", "health", VERDICT_WARN);
	if (!slurm->health_has_interval)
		doctor_note(doctor, VERDICT_WARN, doctor_change("%s: HealthCheckInterval=300", slurm->conf),
			    "HealthCheckInterval is 0, so no health check runs");
	if (!slurm->health_visits_idle_nodes)
		doctor_note(doctor, VERDICT_WARN, doctor_change("%s: HealthCheckNodeState=ANY,CYCLE", slurm->conf),
			    "HealthCheckNodeState leaves out drained nodes, so none is resumed");
}

void check_memlock(const struct doctor *doctor)
{
	const struct installation *slurm = &doctor->slurm;
	const char *excepted = slurm->limits_excepted;

	if (!slurm->propagates_memlock)
		doctor_note(doctor, VERDICT_PASS, NULL, "jobs get slurmd's limit, not the submitter's");
	else
		doctor_note(doctor, VERDICT_WARN,
			    excepted[0] || strcasecmp(slurm->limits_propagated, "ALL") == 0
				    ? doctor_change("%s: PropagateResourceLimitsExcept=%s%sMEMLOCK", slurm->conf,
						    excepted, excepted[0] ? "," : "")
				    : doctor_change("%s: remove MEMLOCK from PropagateResourceLimits", slurm->conf),
			    "jobs get the submitter's limit, which on a login node is often too low for RDMA");
}
