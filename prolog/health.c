#include <string.h>
#include <time.h>

#include "check/ahead.h"
#include "check/cables.h"
#include "controller/drain.h"
#include "controller/exclude.h"
#include "controller/post.h"
#include "policy/exclusion.h"
#include "policy/recovery.h"
#include "prolog/health_stages.h"
#include "prolog/leftovers.h"
#include "record/heartbeat.h"
#include "record/known_faults.h"
#include "record/samples.h"
#include "record/shortcuts.h"
#include "util/clock.h"

static void log_findings(const struct health *health)
{
	const struct findings *findings = &health->check.judgement.findings;
	char line[sizeof(health->line)];

	if (findings->count == 0)
		return;
	hook_describe(&health->job, findings, line, sizeof(line));
	hook_log(&health->job, line);
}

/* `watch` has not answered, and no check of ours would find that fault again. */
static void drain_for_overdue_post(struct health *health)
{
	const struct post *post = &health->post;
	struct finding finding = {.code = post->cause.code, .severity = post->severity};
	struct bad_node bad_node = {health->job.node, &finding, false};
	char fault[REASON_BYTES];

	if (health->check.settings->mode != MODE_ENFORCE || health->to_record.drained ||
	    !post_is_overdue(post, &health->status, time(NULL)) || !post_is_unseen_by_checks(post))
		return;
	reason_describe(post->reason, fault, sizeof(fault));
	TEXT_COPY(finding.message, strchr(fault, ' ') + 1);
	finding.cable = reason_cable(post->reason);
	health->to_record.drained =
		act(&health->actor, &(struct action_request){.bad_nodes = &bad_node, .bad_node_count = 1}).drain ==
		DRAIN_DONE;
}

/* A node that is no longer checked must not go on saying that it fails. */
static void withdraw_post(struct health *health)
{
	post_update(&health->actor, &(struct post_news){.withdraws = true},
		    health->has_status ? &health->post : NULL, health->actor.actions_end_ms);
}

static enum verdict examine(struct health *health)
{
	const struct health_request *request = health->request;
	struct findings *findings = &health->check.judgement.findings;
	bool is_drained_by_us = node_drain_is_ours_to_lift(&health->status);
	/* On a drained node, a stored pass of UCX is from before the fault. */
	struct quick_request quick = {.node = request->node,
				      .sysroot = request->sysroot,
				      .state = health->state,
				      .retries_middleware = is_drained_by_us,
				      .reads_all_versions = true,
				      .site_hooks = is_drained_by_us ? EVERY_HOOK : BIT(HOOK_HEALTH),
				      .end_ms = health->probes_end_ms};

	quick_run(&health->check, &quick);
	if (findings->count)
		shortcuts_withdraw(&health->state);
	cables_learn(&health->check, &quick);
	quick_remember_pass(&health->check, &health->state);
	known_faults_forget_absent(&health->state, findings, false);
	TEXT_COPY(health->line, "passes");
	if (findings->count)
		hook_describe(&(struct job){0}, findings, health->line, sizeof(health->line));

	enum verdict verdict = findings_verdict(findings);

	if (is_drained_by_us) {
		/* It has drained itself, and must not be drained for that question again. */
		if (health->post.state == POST_ASKED && post_is_unseen_by_checks(&health->post))
			withdraw_post(health);
		known_faults_mark(&health->state, clock_now_ms(), findings);
		verdict = resume_if_due(health);
		log_findings(health);
	} else {
		hook_drain_if_due(&health->actor, &health->check, &health->to_record);
		drain_for_overdue_post(health);
		TEXT_APPEND(health->line, "%s", health->to_record.drained ? "; it is drained" : "");
	}
	if (!health->pass_shows_nothing)
		hook_post(&health->actor, &health->check, &health->to_record, &health->post);
	hook_record(&health->job, &health->state, &health->check, &health->to_record);
	return verdict;
}

static enum verdict leave_alone(struct health *health)
{
	const struct slurm_node *node = &health->status;

	if (!node_is_drained_by_us(node))
		withdraw_post(health);
	if (node_is_drained_by_us(node) && node->has_admins_text)
		return conclude(
			health, VERDICT_UNKNOWN,
			"is left alone, as its reason has text that is not ours: '%s'; resume it with scontrol",
			node->reason);
	if (node_is_drained_by_us(node) && !node->is_failing)
		return conclude(health, VERDICT_UNKNOWN, "is left alone, as Slurm still awaits its %s: '%s'",
				node->is_rebooting ? "reboot" : "slurmd", node->reason);
	return conclude(health, VERDICT_UNKNOWN,
			"is left alone, as it is out of service for a reason that is not ours: '%s'", node->reason);
}

static void learn_cables_without_check(struct health *health)
{
	cables_learn_while_busy(&health->check, &(struct quick_request){.node = health->request->node,
									.sysroot = health->request->sysroot,
									.state = health->state,
									.end_ms = health->probes_end_ms});
}

static enum verdict attend(struct health *health)
{
	const struct health_request *request = health->request;
	struct posted_node own;

	if (health->check.settings->mode == MODE_OFF && !request->is_admins_word) {
		withdraw_post(health);
		return conclude(health, VERDICT_PASS, "is not checked, as its mode is off");
	}
	health->has_status = posted_node_ask(health->job.node, &own);
	if (!health->has_status)
		return conclude(health, VERDICT_UNKNOWN, "is left alone, as the controller did not give its state");
	health->status = own.slurm;
	health->post = own.post;
	switch (health_step_for(&health->status, request->is_admins_word,
				known_faults_exist(&health->state) || health->post.kind == POST_OURS)) {
	case HEALTH_NOT_OURS:
		return leave_alone(health);
	case HEALTH_NOT_DRAINED:
		if (request->was_repaired)
			withdraw_post(health);
		return conclude(health, VERDICT_PASS, "is not drained%s",
				request->was_repaired ? ", and its old faults are forgotten" : "");
	case HEALTH_BUSY:
		learn_cables_without_check(health);
		return conclude(health, VERDICT_PASS, "is left alone, as it runs a job");
	default:
		return examine(health);
	}
}

static void prepare(struct health *health)
{
	const struct health_request *request = health->request;
	int64_t began_ms = clock_now_ms();

	health->to_record = (struct record_request){.event = request->is_admins_word ? EVENT_RESUME : EVENT_HEALTH,
						    .level = LEVEL_QUICK,
						    .own_findings = SIZE_MAX};
	TEXT_COPY(health->job.node, request->node);
	hook_begin(&health->job, request->policy_path, &health->check, &health->state);

	const struct deadlines *deadline = &health->check.settings->checks.deadline;

	health->actor =
		(struct actor){.job = &health->job, .state = &health->state, .policy = health->check.policy};
	health->probes_end_ms =
		hook_arm(&health->actor, HOOK_HEALTH, began_ms, deadline->quick_ms + deadline->ucx_ms);
}

/* Whatever Slurm says of the node: one that is busy, booting or out for repair has a next job too. */
static enum ahead try_ahead(const struct health *health)
{
	const struct health_request *request = health->request;

	if (health->check.settings->mode == MODE_OFF || request->sysroot ||
	    !recovery_is_pass(&health->check.judgement.findings, CODE_COUNT))
		return AHEAD_NOT_DUE;

	enum ahead ahead =
		ahead_try(&health->check, &(struct quick_request){.node = request->node,
								  .state = health->state,
								  .may_await_link = !health->status.is_busy,
								  .end_ms = health->probes_end_ms});

	if (ahead == AHEAD_INCOMPLETE)
		shortcuts_withdraw(&health->state);
	return ahead;
}

static enum verdict only_prepare(struct health *health)
{
	static const char *const lines[] = {
		[AHEAD_NOT_DUE] = "has nothing new to try",
		[AHEAD_PASSED] = "has no trial left for its next job to run",
		[AHEAD_INCOMPLETE] = "did not pass every trial; fabric-check check --fresh says why",
	};
	const struct findings *findings = &health->check.judgement.findings;
	enum ahead ahead = try_ahead(health);

	TEXT_COPY(health->line, lines[ahead]);
	if (findings->count)
		hook_describe(&(struct job){0}, findings, health->line, sizeof(health->line));
	return ahead == AHEAD_INCOMPLETE ? VERDICT_UNKNOWN : VERDICT_PASS;
}

static enum verdict check_and_undo(struct health *health)
{
	const struct health_request *request = health->request;
	time_t began_at = time(NULL);

	heartbeat_mark(&health->state);
	if (request->was_repaired) {
		samples_forget(&health->state);
		known_faults_forget_absent(&health->state, &(struct findings){0}, true);
	}
	if (!request->is_admins_word && health->check.settings->mode == MODE_ENFORCE)
		drains_settle(&health->actor);

	enum verdict verdict = attend(health);

	exclusions_lift(&health->actor, exclusion_lifetime_s(health->check.policy, health->check.settings,
							     known_faults_exist(&health->state)));
	if (health->has_status && !health->status.is_busy)
		leftovers_remove(&health->state, began_at);
	try_ahead(health);
	return verdict;
}

enum verdict health_run(const struct health_request *request, char *line, size_t size)
{
	struct health health = {.request = request};

	prepare(&health);

	enum verdict verdict = request->only_prepares ? only_prepare(&health) : check_and_undo(&health);

	text_format(line, size, "%s: %s", request->node, health.line);
	quick_free(&health.check);
	return verdict;
}
