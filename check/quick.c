#include "check/quick.h"

#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "check/rails.h"
#include "check/stages.h"
#include "controller/config.h"
#include "policy/checks.h"
#include "policy/policy_change.h"
#include "policy/stand_ins.h"
#include "probe/site.h"
#include "record/passes.h"
#include "util/clock.h"
#include "util/contract.h"
#include "util/file.h"
#include "util/trust.h"

static struct severities severities_on(const struct quick_check *check, const char *node)
{
	return policy_severities(check->policy, check->group, node,
				 check->policy->exceptions.count ? clock_today() : 0);
}

void quick_prepare_without_policy(struct quick_check *check, const struct error *error)
{
	*check = (struct quick_check){.settings = &default_settings, .facts.stack.uptime_ms = NOT_KNOWN};
	findings_add(&check->judgement.findings, CODE_POLICY, NULL, error->text, "a valid policy", "%s",
		     error->text);
}

void quick_prepare(struct quick_check *check, const char *policy_path, const char *node)
{
	struct distrust why;

	if (trust_is_needed() && !trust_path(policy_path, &why))
		quick_prepare_without_policy(check, &why.error);
	else
		quick_prepare_draft(check, policy_path, node);
}

static void judge_without_group(struct quick_check *check, const char *node, const char *policy_path)
{
	struct severities severities = severities_on(check, node);

	findings_add(&check->judgement.findings, CODE_NO_GROUP, NULL, node, "a group", "%s is in no group of %s",
		     node, policy_path);
	severities_apply(&severities, &check->judgement.findings);
}

void quick_prepare_draft(struct quick_check *check, const char *policy_path, const char *node)
{
	struct error error;
	struct stat status = {0};
	size_t size = 0;
	char *text = file_read_whole(policy_path, POLICY_MOST_BYTES, &size, &error);
	struct policy *policy = text ? policy_parse(policy_path, text, size, &error) : NULL;

	if (!policy) {
		free(text);
		quick_prepare_without_policy(check, &error);
		return;
	}
	stat(policy_path, &status);
	*check = (struct quick_check){policy, policy_group_of(policy, node), .facts.stack.uptime_ms = NOT_KNOWN,
				      .file = {text, size, .changed_at = status.st_mtime}};
	check->settings = check->group ? &check->group->settings : &policy->settings;
	if (!check->group)
		judge_without_group(check, node, policy_path);
}

/* The health check and the command line name no job, and always probe a fault afresh. */
static bool is_for_job(const struct quick_request *request)
{
	return request->state.access == STATE_WRITE && !request->retries_middleware &&
	       (request->job_nodes || request->node_list != NODE_LIST_WHOLE || request->may_reuse ||
		request->opens_no_device);
}

struct collection run_collection(const struct quick_run *run, int64_t started_ms, int64_t allowed_ms)
{
	const struct quick_request *request = run->request;
	int64_t cut_ms = MIN(MAX(started_ms + allowed_ms - run->end_ms, 0), allowed_ms);

	return (struct collection){
		.group = run->check->group,
		.sysroot = request->sysroot,
		.state = request->state,
		.started_ms = started_ms,
		.deadline_ms = started_ms + allowed_ms - cut_ms,
		.cut_ms = cut_ms,
		.opens_no_device = request->opens_no_device,
		.reads_all_versions = request->reads_all_versions,
		.may_reuse = request->may_reuse,
		.may_reuse_failure = is_for_job(request),
		.is_comparison = run->current != NULL,
		.standbys = run->check->standbys,
	};
}

void run_judge(const struct quick_run *run)
{
	struct quick_check *check = run->check;
	const struct quick_check *earlier = check->last_good;
	struct severities severities = severities_on(check, run->request->node);
	struct policy_change change = {.time = check->file.changed_at};

	if (earlier) {
		change.facts = &earlier->facts;
		change.judgement = &earlier->judgement;
	}
	if (!check->group) {
		policy_change_excuse(earlier ? &change : NULL, &check->judgement.findings);
		return;
	}
	if (proof_needs_passes(check->group, &check->facts)) {
		struct passes passes = passes_load(&run->request->state, run->end_ms);

		proof_weigh(check->group, &passes, &check->facts);
	}
	judgement_free(&check->judgement);
	judge_node_after(earlier ? &change : NULL, check->group, &severities, &check->facts, &check->judgement);
	site_findings_add(check, &severities, earlier ? &change : NULL);
	if (check->is_on_last_good_policy)
		findings_add_copy(&check->judgement.findings, &check->file.fault);
}

static void follow_anonymized_capture(struct policy *policy, const char *sysroot)
{
	struct numbering words = {0};
	char path[PATH_MAX];

	if (policy && sysroot && TEXT_FORMAT(path, "%s/" STAND_INS_FILE, sysroot) && access(path, F_OK) == 0)
		policy_take_stand_ins(policy, &words);
	numbering_free(&words);
}

static struct quick_run look(struct quick_check *check, const struct quick_request *request)
{
	const struct deadlines *deadline = &check->settings->checks.deadline;
	struct quick_run run = {check, request, .started_ms = clock_now_ms()};

	run.end_ms = run.started_ms + deadline->quick_ms + deadline->ucx_ms;
	if (request->end_ms)
		run.end_ms = MIN(run.end_ms, request->end_ms);
	follow_anonymized_capture(check->policy, request->sysroot);
	if (check->group) {
		run_look(&run);
		run_site_checks(&run);
	}
	run_compare(&run);
	return run;
}

void quick_look(struct quick_check *check, const struct quick_request *request)
{
	look(check, request);
}

static bool prologs_see_whole_job(const struct state *state, struct findings *findings)
{
	struct slurm_setup setup = config_read(state);

	if (!setup.is_known)
		findings_add(findings, CODE_INTERNAL, NULL, "no answer", "a readable slurm.conf",
			     "could not read PrologFlags from slurm.conf, so the job's nodes may get different "
			     "settings");
	return setup.prologs_see_whole_job;
}

static void agree(struct quick_check *check, const struct quick_request *request, struct findings *findings)
{
	struct error ignored;
	struct hosts *nodes = request->job_nodes ? hosts_parse(request->job_nodes, &ignored) : NULL;
	bool is_partial = request->node_list == NODE_LIST_PARTIAL || (request->job_nodes && !nodes);
	struct agreement of_fabric;

	agreement_for_job(check->policy, check->group, nodes, &check->agreement);
	hosts_free(nodes);
	if (check->agreement.mismatch || (!is_partial && request->node_list == NODE_LIST_WHOLE))
		return;
	agreement_for_fabric(check->policy, check->group, &of_fabric);
	/* slurm.conf is read only where the answer matters. */
	if (is_partial || (!agreement_same_values(&check->agreement, &of_fabric) &&
			   !prologs_see_whole_job(&request->state, findings))) {
		agreement_free(&check->agreement);
		check->agreement = of_fabric;
	} else {
		check->agreement.spans_nodes = true;
		agreement_free(&of_fabric);
	}
}

static void read_site(const struct quick_run *run)
{
	struct sysfs sysfs;

	if (!sysfs_open(&sysfs, run->request->sysroot))
		return;
	site_read(&sysfs, run->check->group, &run->check->facts.site);
	sysfs_close(&sysfs);
}

static void read_site_in_child(void *context, int out)
{
	const struct quick_run *run = context;

	read_site(run);
	file_write_all(out, &run->check->facts.site, sizeof(run->check->facts.site));
}

/* The node's own /etc has just given us the policy. A named build, or a capture, may be anywhere. */
static void learn_site(const struct quick_run *run)
{
	struct site_facts *site = &run->check->facts.site;

	if (run->request->sysroot || run->check->group->ucx.libraries.count)
		child_ask(read_site_in_child, run,
			  MIN(run->end_ms - clock_now_ms(), run->check->settings->checks.deadline.quick_ms), site,
			  sizeof(*site));
	else
		read_site(run);
}

struct export_inputs quick_inputs(const struct quick_check *check)
{
	return (struct export_inputs){check->group, &check->agreement, &check->facts, &check->judgement};
}

void quick_run(struct quick_check *check, const struct quick_request *request)
{
	struct quick_run run = look(check, request);

	if (!check->group)
		return;

	struct severities severities = severities_on(check, request->node);
	struct export_inputs inputs = quick_inputs(check);
	struct findings of_job = {0};

	agree(check, request, &of_job);
	learn_site(&run);
	rails_collect(&run);
	run_middleware(&run);
	if (severities.of[CODE_USER_ENV] != SEVERITY_IGNORE)
		export_expectations(&inputs, &check->expectations);
	if (severities.of[CODE_MEMLOCK] != SEVERITY_IGNORE && group_has_job_ports(check->group))
		check->memlock_least_bytes = memlock_least_bytes(&check->settings->checks);
	agreement_check(&check->agreement, &of_job);
	severities_apply(&severities, &of_job);
	findings_append(&check->judgement.findings, &of_job);
	findings_free(&of_job);
}

void quick_site_env_only(struct quick_check *check)
{
	struct export_inputs inputs = quick_inputs(check);

	variables_free(&check->variables);
	variables_free(&check->expectations);
	check->memlock_least_bytes = 0;
	if (!check->group || check->group->settings.mode < MODE_EXPORT)
		return;
	/* So that a value which differs between groups does not travel with mpirun. */
	if (!check->agreement.groups)
		agreement_for_fabric(check->policy, check->group, &check->agreement);
	export_site_values(&inputs, &check->variables);
}

void quick_lower_mtu(struct quick_check *check, int mtu_bytes)
{
	struct export_inputs inputs = quick_inputs(check);

	check->agreement.mtu_bytes = mtu_bytes;
	export_lower_mtu(check->group, mtu_bytes, &check->variables);
	if (check->expectations.count)
		export_expectations(&inputs, &check->expectations);
}

void quick_conclude(struct quick_check *check, enum level level)
{
	if (check->settings->mode == MODE_OFF)
		level = LEVEL_OFF;
	/* Last, as a trial has one port, and its stored pass is for the settings that it was made with. */
	if (level != LEVEL_OFF)
		quick_add_like_rails(check, &check->variables);
	/* The group's own mode: the off switch leaves the site's values. */
	if (!check->group || check->group->settings.mode < MODE_EXPORT) {
		variables_free(&check->variables);
		variables_free(&check->expectations);
		check->memlock_least_bytes = 0;
	}
	variables_set(
		&check->variables, VERDICT_VARIABLE,
		verdict_name(level == LEVEL_OFF ? VERDICT_UNKNOWN : findings_verdict(&check->judgement.findings)));
	variables_set(&check->variables, LEVEL_VARIABLE, level_names[level]);
}

// NOLINTNEXTLINE(misc-no-recursion): a check under the last good policy has no other below it
void quick_free(struct quick_check *check)
{
	if (check->last_good)
		quick_free(check->last_good);
	free(check->last_good);
	variables_free(&check->variables);
	variables_free(&check->expectations);
	agreement_free(&check->agreement);
	judgement_free(&check->judgement);
	free(check->facts.ports);
	free(check->facts.seen_ports);
	free(check->site_results);
	free(check->file.text);
	policy_free(check->policy);
}
