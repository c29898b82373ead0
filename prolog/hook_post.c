/* Tells the cluster this node's verdict, in the modes that write to Slurm. */
#include "controller/post.h"
#include "prolog/hook.h"
#include "record/known_faults.h"

static const struct finding *unusable_policy(const struct findings *findings)
{
	for (size_t i = 0; i < findings->count; i++)
		if (findings->items[i].code == CODE_POLICY)
			return &findings->items[i];
	return NULL;
}

/* A fault that is normal while a node boots is news only once it has stopped a job. */
static const struct finding *worth_posting(const struct quick_check *check, const struct findings *own,
					   const struct record_request *to_record)
{
	const struct peer_result *peers = to_record->peer_result;
	struct settings enforced = *check->settings;

	enforced.mode = MODE_ENFORCE;

	struct response response = response_decide(&enforced, own, check->facts.stack.uptime_ms);

	if (peers && peers->is_blamed && peers->finding.severity >= SEVERITY_DRAIN &&
	    (!response.drain_for || peers->finding.severity > response.drain_for->severity))
		return &peers->finding;
	if (response.drain_for)
		return response.drain_for;
	return response.stop_for && to_record->job_stopped ? response.stop_for : unusable_policy(own);
}

/* The posted one comes first. One that peers have made does not know this node's cable. */
static struct findings faults_like(const struct finding *posted, const struct findings *own,
				   const struct node_facts *facts)
{
	const struct port_facts *port = facts_port(facts, posted->port);
	struct findings faults = {0};

	findings_add_copy(&faults, posted);
	if (port)
		faults.items->cable = port->cable;
	for (const struct finding *at = own->items; at && at < own->items + own->count; at++)
		if (at != posted && at->code == posted->code && at->severity == posted->severity)
			findings_add_copy(&faults, at);
	return faults;
}

void hook_post(const struct actor *actor, const struct quick_check *check, const struct record_request *to_record,
	       const struct post *seen)
{
	struct findings own = check->judgement.findings;

	if (!check->policy)
		return;
	if (to_record->own_findings < own.count)
		own.count = to_record->own_findings;

	bool posts = check->settings->mode >= MODE_EXPORT;
	const struct finding *finding = posts ? worth_posting(check, &own, to_record) : NULL;
	struct findings faults = finding ? faults_like(finding, &own, &check->facts) : (struct findings){0};
	struct post_news news = finding ? post_news_of(actor, faults.items) : (struct post_news){0};

	news.faults = faults.items;
	news.fault_count = faults.count;
	news.findings = to_record->event == EVENT_EPILOG ? NULL : &own;
	news.knows_peer_fault = known_faults_has_peer_fault(actor->state);
	news.withdraws = !posts || (!check->group && !finding);
	post_update(actor, &news, seen, to_record->job_stopped ? actor->whole_end_ms : actor->actions_end_ms);
	findings_free(&faults);
}
