#include "peer/node_findings.h"

#include "util/clock.h"

enum { MOST_NAMED = 4 };

bool node_findings_policies_agree(const struct hearing *hearing)
{
	const struct policy *policy = hearing->policy;
	struct findings one = {0};

	for (size_t i = 0; i < hearing->session->node_count; i++) {
		const struct arrival *arrival = &hearing->roster->arrivals[i];

		if (policy && arrival->has_arrived && arrival->policy_hash != policy->hash) {
			findings_add(&one, CODE_POLICY, NULL, "two policies", "one file on every node",
				     "%s and %s have different policies, so nothing was tested between nodes",
				     hearing->session->nodes[hearing->session->first], hearing->session->nodes[i]);
			pair_check_add_finding(hearing->pair_check, NO_MEMBER, &one);
			return false;
		}
	}
	return policy != NULL;
}

void node_findings_add_for_gaps(const struct hearing *hearing, const struct summary *summary)
{
	const struct session *session = hearing->session;
	struct findings one = {0};
	char absent[160] = "";
	size_t count = 0;

	for (size_t i = 0; i < session->node_count; i++)
		if (session->is_expected[i] && !hearing->roster->members[i].is_present && count++ < MOST_NAMED)
			TEXT_JOIN(absent, ", ", session->nodes[i]);
	if (count > MOST_NAMED)
		TEXT_APPEND(absent, " and %zu more", count - MOST_NAMED);
	if (count)
		findings_add(&one, CODE_PEER_ABSENT, NULL, absent, "every node", "%s did not take part to the end",
			     absent);
	else if (hearing->pair_check->ran_out_of_time)
		findings_add(&one, CODE_PROBE_TIMEOUT, NULL, "no end", "an answer",
			     "the full check did not end in %g s",
			     (double)session->checks->deadline.full_ms / 1000);
	else if (summary->unanswered)
		findings_add(&one, CODE_INTERNAL, NULL, summary->first_unanswered, "an answer",
			     "%zu of the tests between nodes gave no answer; %s", summary->unanswered,
			     summary->first_unanswered);
	if (one.count)
		pair_check_add_finding(hearing->pair_check, NO_MEMBER, &one);
}

const char *node_of_finding(const struct hearing *hearing, const struct node_finding *node_finding)
{
	return hearing->session
		->nodes[node_finding->member == NO_MEMBER ? hearing->session->first : (size_t)node_finding->member];
}

/* By the group of the node that is blamed, or else of the first. */
void node_findings_apply_severities(const struct hearing *hearing)
{
	const struct policy *policy = hearing->policy;
	struct pair_check *pair_check = hearing->pair_check;
	size_t kept = 0;

	for (size_t i = 0; policy && i < pair_check->node_finding_count; i++) {
		struct node_finding *at = &pair_check->node_findings[i];
		const char *node = node_of_finding(hearing, at);
		struct severities severities =
			policy_severities(policy, policy_group_of(policy, node), node, clock_today());
		struct findings one = {&at->finding, 1};

		severities_apply(&severities, &one);
		if (one.count)
			pair_check->node_findings[kept++] = *at;
	}
	pair_check->node_finding_count = policy ? kept : pair_check->node_finding_count;
}

static bool has_healthy_like(const struct hearing *hearing, const struct group *group, const bool *is_blamed)
{
	for (size_t i = 0; i < hearing->session->node_count; i++)
		if (hearing->roster->members[i].is_present && !is_blamed[i] &&
		    policy_group_of(hearing->policy, hearing->session->nodes[i]) == group)
			return true;
	return false;
}

/*
 * Groups may be unable to talk by design, in other partitions or subnets, and a user chooses a job's nodes. So a
 * node keeps the blame only if another of its own group fared better.
 */
void node_findings_acquit_lone_groups(const struct hearing *hearing)
{
	struct pair_check *pair_check = hearing->pair_check;
	bool *is_blamed = arena_new(&hearing->roster->arena, hearing->session->node_count, sizeof(bool));

	for (size_t i = 0; i < pair_check->node_finding_count; i++)
		if (pair_check->node_findings[i].member != NO_MEMBER)
			is_blamed[pair_check->node_findings[i].member] = true;
	for (struct node_finding *at = pair_check->node_findings;
	     at < pair_check->node_findings + pair_check->node_finding_count; at++) {
		struct finding *finding = &at->finding;
		char message[sizeof(finding->message)];

		if (at->member == NO_MEMBER ||
		    has_healthy_like(hearing, policy_group_of(hearing->policy, node_of_finding(hearing, at)),
				     is_blamed))
			continue;
		TEXT_FORMAT(message, "%s %s; but no other node of its group shows that it should do better",
			    node_of_finding(hearing, at), finding->message);
		TEXT_COPY(finding->message, message);
		finding->code = finding->code == CODE_PEER_BANDWIDTH ? CODE_PEER_PATH : finding->code;
		finding->severity = code_table[finding->code].severity;
		at->avoid = at->member;
		at->member = NO_MEMBER;
	}
}
