/* What a node does about its own findings where no coordinator acts for it. */
#include "controller/warn_once.h"
#include "prolog/stages.h"

/* While the last good policy serves, the broken file is the admin's news, and not each user's. */
static struct findings findings_for_user(const struct quick_check *check)
{
	const struct findings *all = &check->judgement.findings;
	struct findings kept = {0};

	for (size_t i = 0; i < all->count; i++)
		if (all->items[i].code != CODE_POLICY || !check->is_on_last_good_policy)
			findings_add_copy(&kept, &all->items[i]);
	return kept;
}

static void describe(const struct prolog *prolog, const struct findings *findings, const struct response *response,
		     const struct action_result *result, char line[LINE_BYTES])
{
	const struct finding *first = response->stop_for ? response->stop_for : findings_worst(findings);
	char done[300];

	finding_describe(prolog->job->node, first, line, LINE_BYTES);
	if (findings->count > 1)
		text_append(line, LINE_BYTES, " (and %zu more)", findings->count - 1);
	if (prolog->check.settings->mode == MODE_ENFORCE && first->severity == SEVERITY_FAIL &&
	    !response->drain_for)
		text_append(line, LINE_BYTES, "; the node has just booted, and stays in service");
	action_describe_result(result, done, sizeof(done));
	text_append(line, LINE_BYTES, "%s", done);
	if (response->concerns_job && !action_stopped_job(result) && !drain_keeps_jobs_away(result->drain))
		text_append(line, LINE_BYTES, "; to avoid the node, add --exclude=%s", prolog->job->node);
	if (response->fault.leaves_no_port && !action_stopped_job(result) && !job_is_on_one_node(prolog->job) &&
	    !prolog->peers_keep_tcp)
		text_append(line, LINE_BYTES, "; to reach it over TCP, add --fabric-env=off");
}

static void warn(struct prolog *prolog, const struct response *response, const struct action_result *result)
{
	const struct job *job = prolog->job;
	struct findings findings = findings_for_user(&prolog->check);
	char why[DESCRIPTION_BYTES];

	if (findings.count) {
		finding_describe(job->node, findings_worst(&findings), why, sizeof(why));
		if (action_stopped_job(result) || result->stop == STOP_UNREACHABLE ||
		    warn_once_claim(job, why, prolog->actions_end_ms))
			describe(prolog, &findings, response, result, prolog->warning);
	}
	findings_free(&findings);
}

void respond_alone(struct prolog *prolog)
{
	const struct job *job = prolog->job;
	const struct quick_check *check = &prolog->check;
	struct response response =
		response_for_job(check->settings, &check->facts, &check->judgement, job_is_on_one_node(job));
	struct bad_node bad_node = {job->node, response.drain_for, response.stop_for != NULL};
	char why[DESCRIPTION_BYTES], line[LINE_BYTES];

	if (!check->judgement.findings.count)
		return;
	if (response.stop_for)
		finding_describe(job->node, response.stop_for, why, sizeof(why));

	struct action_result result =
		act(&prolog->actor,
		    &(struct action_request){response.stop_for ? why : NULL, &bad_node,
					     response.drain_for || response.stop_for, response.fault, 0});

	prolog->to_record.drained = result.drain == DRAIN_DONE;
	prolog->to_record.job_stopped = action_stopped_job(&result);
	describe(prolog, &check->judgement.findings, &response, &result, line);
	hook_log(job, line);
	if (check->settings->mode >= MODE_EXPORT)
		warn(prolog, &response, &result);
}
