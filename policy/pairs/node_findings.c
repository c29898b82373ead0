#include "policy/pairs/node_findings.h"

#include <sys/param.h>

enum { MOST_NAMED = 4 };

bool node_findings_policies_agree(struct pair_check *pair_check)
{
	const struct member *members = pair_check->members;
	struct findings one = {0};

	for (size_t i = 0; pair_check->policy && i < pair_check->member_count; i++) {
		if (members[i].quick.has_arrived && members[i].quick.policy_hash != pair_check->policy->hash) {
			if (pair_check->is_link_test) {
				pair_check->members[i].is_present = false;
				continue;
			}
			findings_add(&one, CODE_POLICY, NULL, "two policies", "one file on every node",
				     "%s and %s have different policies, so nothing was tested between nodes",
				     members[pair_check->first_member].name, members[i].name);
			pair_check_add_finding(pair_check, NO_MEMBER, &one);
			return false;
		}
	}
	return pair_check->policy != NULL;
}

void node_findings_add_for_gaps(struct pair_check *pair_check, int64_t deadline_ms, const char *more_time)
{
	if (pair_check->is_link_test)
		return;

	const struct member *members = pair_check->members;
	struct summary summary = summary_of(pair_check);
	struct findings one = {0};
	char absent[160] = "";
	size_t count = 0;

	for (size_t i = 0; i < pair_check->member_count; i++)
		if (members[i].is_expected && !members[i].is_present && count++ < MOST_NAMED)
			TEXT_JOIN(absent, ", ", members[i].name);
	if (count > MOST_NAMED)
		TEXT_APPEND(absent, " and %zu more", count - MOST_NAMED);
	if (count)
		findings_add(&one, CODE_PEER_ABSENT, NULL, absent, "every node",
			     "%s did not take part to the end%s", absent, more_time);
	else if (pair_check->ran_out_of_time)
		findings_add(&one, CODE_PROBE_TIMEOUT, NULL, "no end", "an answer",
			     "the full check did not end in %.3g s%s", (double)deadline_ms / 1000, more_time);
	else if (summary.unanswered)
		findings_add(&one, CODE_INTERNAL, NULL, summary.first_unanswered, "an answer",
			     "%zu of the tests between nodes gave no answer; %s", summary.unanswered,
			     summary.first_unanswered);
	if (one.count)
		pair_check_add_finding(pair_check, NO_MEMBER, &one);
}

const struct member *node_finding_member(const struct pair_check *pair_check, const struct node_finding *at)
{
	int member = at->member == NO_MEMBER ? at->avoid : at->member;

	return &pair_check->members[member == NO_MEMBER ? pair_check->first_member : (size_t)member];
}

void node_finding_describe(const struct pair_check *pair_check, const struct node_finding *at, char *buffer,
			   size_t size)
{
	finding_describe(at->member == NO_MEMBER ? NULL : pair_check->members[at->member].name, &at->finding,
			 buffer, size);
}

const struct node_finding *node_findings_worst(const struct pair_check *pair_check)
{
	const struct node_finding *worst = NULL;

	for (size_t i = 0; i < pair_check->node_finding_count; i++)
		if (!worst || pair_check->node_findings[i].finding.severity > worst->finding.severity)
			worst = &pair_check->node_findings[i];
	return worst;
}

void node_findings_apply_severities(struct pair_check *pair_check, int today)
{
	size_t kept = 0;

	for (size_t i = 0; i < pair_check->node_finding_count; i++) {
		struct node_finding *at = &pair_check->node_findings[i];
		const struct member *member = node_finding_member(pair_check, at);
		struct severities severities =
			policy_severities(pair_check->policy, member->group, member->name, today);
		struct findings one = {&at->finding, 1};

		severities_apply(&severities, &one);
		if (at->is_new_rule && at->member != NO_MEMBER) {
			at->finding.severity = MIN(at->finding.severity, SEVERITY_DRAIN);
			TEXT_APPEND(at->finding.message, "; " POLICY_CHANGED " since it last passed");
		}
		if (pair_check->is_link_test && at->member == NO_MEMBER &&
		    (!at->has_lost_every_rail || pair_check->job_was_restarted))
			at->finding.severity = MIN(at->finding.severity, SEVERITY_WARN);
		if (one.count)
			pair_check->node_findings[kept++] = *at;
	}
	pair_check->node_finding_count = kept;
}

static bool has_unblamed_member(const struct pair_check *pair_check, const struct group *group)
{
	for (size_t i = 0; i < pair_check->member_count; i++)
		if (pair_check->members[i].is_present && !pair_check->marks[i].is_blamed &&
		    pair_check->members[i].group == group)
			return true;
	return false;
}

void node_finding_spare(const struct pair_check *pair_check, struct node_finding *at, const char *why)
{
	struct finding *finding = &at->finding;
	char message[sizeof(finding->message)];

	TEXT_FORMAT(message, "%s %s; but %s", pair_check->members[at->member].name, finding->message, why);
	TEXT_COPY(finding->message, text_clean(message));
	finding->code = finding->code == CODE_PEER_BANDWIDTH ? CODE_PEER_PATH : finding->code;
	finding->severity = code_table[finding->code].severity;
	at->avoid = at->member;
	at->member = NO_MEMBER;
}

void node_findings_spare_lone_groups(struct pair_check *pair_check)
{
	for (size_t i = 0; i < pair_check->node_finding_count; i++) {
		struct node_finding *at = &pair_check->node_findings[i];

		if (at->member != NO_MEMBER &&
		    !has_unblamed_member(pair_check, pair_check->members[at->member].group))
			node_finding_spare(pair_check, at,
					   "no other node of its group shows that it should do better");
	}
}
