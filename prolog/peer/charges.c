#include "prolog/peer/charges.h"

#include "util/clock.h"

enum { MOST_NAMED = 4 };

bool charges_policies_agree(const struct hearing *hearing)
{
	const struct policy *policy = hearing->policy;
	struct findings one = {0};

	for (size_t i = 0; i < hearing->session->node_count; i++) {
		const struct arrival *arrival = &hearing->assembly->arrivals[i];

		if (policy && arrival->has_arrived && arrival->policy_hash != policy->hash) {
			findings_add(&one, CODE_POLICY, NULL, "two policies", "one file on every node",
				     "%s and %s have different policies, so nothing was tested between nodes",
				     hearing->session->nodes[hearing->session->first], hearing->session->nodes[i]);
			campaign_charge(hearing->campaign, NO_MEMBER, &one);
			return false;
		}
	}
	return policy != NULL;
}

void charges_add_for_gaps(const struct hearing *hearing, const struct summary *summary)
{
	const struct session *session = hearing->session;
	struct findings one = {0};
	char absent[160] = "";
	size_t count = 0;

	for (size_t i = 0; i < session->node_count; i++)
		if (session->is_expected[i] && !hearing->assembly->members[i].is_present && count++ < MOST_NAMED)
			TEXT_JOIN(absent, ", ", session->nodes[i]);
	if (count > MOST_NAMED)
		TEXT_APPEND(absent, " and %zu more", count - MOST_NAMED);
	if (count)
		findings_add(&one, CODE_PEER_ABSENT, NULL, absent, "every node", "%s did not take part to the end",
			     absent);
	else if (hearing->campaign->ran_out_of_time)
		findings_add(&one, CODE_PROBE_TIMEOUT, NULL, "no end", "an answer",
			     "the full check did not end in %g s",
			     (double)session->checks->deadline.full_ms / 1000);
	else if (summary->unanswered)
		findings_add(&one, CODE_INTERNAL, NULL, summary->first_unanswered, "an answer",
			     "%zu of the tests between nodes gave no answer; %s", summary->unanswered,
			     summary->first_unanswered);
	if (one.count)
		campaign_charge(hearing->campaign, NO_MEMBER, &one);
}

const char *charged_node(const struct hearing *hearing, const struct charge *charge)
{
	return hearing->session
		->nodes[charge->member == NO_MEMBER ? hearing->session->first : (size_t)charge->member];
}

/* By the group of the node that is blamed, or else of the first. */
void charges_apply_severities(const struct hearing *hearing)
{
	const struct policy *policy = hearing->policy;
	struct campaign *campaign = hearing->campaign;
	size_t kept = 0;

	for (size_t i = 0; policy && i < campaign->charge_count; i++) {
		struct charge *at = &campaign->charges[i];
		const char *node = charged_node(hearing, at);
		struct severities severities =
			policy_severities(policy, policy_group_of(policy, node), node, clock_today());
		struct findings one = {&at->finding, 1};

		severities_apply(&severities, &one);
		if (one.count)
			campaign->charges[kept++] = *at;
	}
	campaign->charge_count = policy ? kept : campaign->charge_count;
}

static bool has_healthy_like(const struct hearing *hearing, const struct group *group, const bool *is_blamed)
{
	for (size_t i = 0; i < hearing->session->node_count; i++)
		if (hearing->assembly->members[i].is_present && !is_blamed[i] &&
		    policy_group_of(hearing->policy, hearing->session->nodes[i]) == group)
			return true;
	return false;
}

/*
 * Groups may be unable to talk by design, in other partitions or subnets, and a user chooses a job's nodes. So a
 * node keeps the blame only if another of its own group fared better.
 */
void charges_acquit_lone_groups(const struct hearing *hearing)
{
	struct campaign *campaign = hearing->campaign;
	bool *is_blamed = arena_new(&hearing->assembly->arena, hearing->session->node_count, sizeof(bool));

	for (size_t i = 0; i < campaign->charge_count; i++)
		if (campaign->charges[i].member != NO_MEMBER)
			is_blamed[campaign->charges[i].member] = true;
	for (struct charge *at = campaign->charges; at < campaign->charges + campaign->charge_count; at++) {
		struct finding *finding = &at->finding;
		char message[sizeof(finding->message)];

		if (at->member == NO_MEMBER ||
		    has_healthy_like(hearing, policy_group_of(hearing->policy, charged_node(hearing, at)),
				     is_blamed))
			continue;
		TEXT_FORMAT(message, "%s %s; but no other node of its group shows that it should do better",
			    charged_node(hearing, at), finding->message);
		TEXT_COPY(finding->message, message);
		finding->code = finding->code == CODE_PEER_BANDWIDTH ? CODE_PEER_PATH : finding->code;
		finding->severity = code_table[finding->code].severity;
		at->avoid = at->member;
		at->member = NO_MEMBER;
	}
}
