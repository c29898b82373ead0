#include "policy/agreement.h"

#include <stdlib.h>
#include <strings.h>

#include "policy/match.h"
#include "policy/transports.h"

/* A rule that names no fabric is on whichever link layers it can match. */
static bool rule_is_on(const struct port_rule *rule, const char *fabric)
{
	if (!rule_serves_jobs(rule))
		return false;
	if (rule->fabric)
		return strcasecmp(rule->fabric, fabric) == 0;
	for (enum link_layer layer = LINK_LAYER_UNKNOWN; layer <= LINK_LAYER_ETHERNET; layer++)
		if (strcasecmp(link_layer_name(layer), fabric) == 0)
			return glob_matches(rule->match.link_layer, fabric);
	return false;
}

static bool all_are_on(const struct group *const *groups, size_t count, const char *fabric)
{
	for (size_t i = 0; i < count; i++) {
		bool is_on = false;

		for (size_t j = 0; j < groups[i]->rules.count; j++)
			is_on |= rule_is_on(&groups[i]->rules.items[j], fabric);
		if (!is_on)
			return false;
	}
	return true;
}

static bool rule_reaches(const struct port_rule *rule, const struct group *const *groups, size_t count)
{
	if (rule->fabric)
		return rule_serves_jobs(rule) && all_are_on(groups, count, rule->fabric);
	for (enum link_layer layer = LINK_LAYER_UNKNOWN; layer <= LINK_LAYER_ETHERNET; layer++)
		if (rule_is_on(rule, link_layer_name(layer)) && all_are_on(groups, count, link_layer_name(layer)))
			return true;
	return false;
}

static int smaller_mtu(int a, int b)
{
	return a == NOT_KNOWN || (b != NOT_KNOWN && b < a) ? b : a;
}

/* Returns whether the group has any rule on a fabric that the job shares. */
static bool add_group(struct agreement *agreement, const struct group *group)
{
	int mtu_bytes = NOT_KNOWN;
	bool shares = false;

	for (size_t i = 0; i < group->rules.count; i++) {
		const struct port_rule *rule = &group->rules.items[i];

		if (agreement->whole_fabric ? rule_serves_jobs(rule)
					    : rule_reaches(rule, agreement->groups, agreement->group_count)) {
			mtu_bytes = smaller_mtu(mtu_bytes, rule->mtu_bytes);
			shares = true;
		}
	}
	agreement->mtus_differ |= agreement->mtu_bytes != NOT_KNOWN && mtu_bytes != agreement->mtu_bytes;
	agreement->mtu_bytes = smaller_mtu(agreement->mtu_bytes, mtu_bytes);
	if (transports_network(&group->ucx.tls))
		agreement->transports &= transports_network(&group->ucx.tls);
	return shares;
}

/* Holding only the others to the smaller MTU would make the very mismatch that it is meant to prevent. */
static void find_unexported_mtu(struct agreement *agreement)
{
	for (size_t i = 0; agreement->mtus_differ && i < agreement->group_count; i++) {
		const struct group *group = agreement->groups[i];
		struct agreement alone = *agreement;

		alone.mtu_bytes = NOT_KNOWN;
		add_group(&alone, group);
		if (alone.mtu_bytes > agreement->mtu_bytes && group->settings.mode < MODE_EXPORT)
			agreement->unexported_mtu = group;
	}
}

static void agree(const struct policy *policy, const bool *takes_part, bool whole_fabric,
		  struct agreement *agreement)
{
	bool has_job_ports = false, shares = false;

	*agreement = (struct agreement){.groups = memory_new(policy->groups.count, sizeof(struct group *)),
					.whole_fabric = whole_fabric,
					.mtu_bytes = NOT_KNOWN,
					.transports = ~0U};
	for (size_t i = 0; i < policy->groups.count; i++)
		if (takes_part[i])
			agreement->groups[agreement->group_count++] = &policy->groups.items[i];
	for (size_t i = 0; i < agreement->group_count; i++) {
		has_job_ports |= group_has_job_ports(agreement->groups[i]);
		shares |= add_group(agreement, agreement->groups[i]);
	}
	find_unexported_mtu(agreement);
	if (has_job_ports && !shares)
		agreement->mismatch = "fabric";
	/* Narrowed to TCP, UCX would fail its trial on healthy nodes, for a user's choice of them. */
	else if (agreement->group_count > 1 && !(agreement->transports & ~transport_find("tcp")->network))
		agreement->mismatch = "UCX transport";
}

void agreement_for_job(const struct policy *policy, const struct group *own, struct hosts *nodes,
		       struct agreement *agreement)
{
	bool *takes_part = memory_new(policy->groups.count, sizeof(bool));
	char node[LONGEST_NODE_NAME];
	size_t missing = policy->groups.count - 1;
	bool spans_nodes = nodes && hosts_count(nodes) > 1;

	takes_part[own - policy->groups.items] = true;
	while (nodes && missing && hosts_shift(nodes, node, sizeof(node))) {
		const struct group *group = policy_group_of(policy, node);

		if (group && !takes_part[group - policy->groups.items]) {
			takes_part[group - policy->groups.items] = true;
			missing--;
		}
	}
	agree(policy, takes_part, false, agreement);
	agreement->spans_nodes = spans_nodes;
	free(takes_part);
}

void agreement_with_group(const struct policy *policy, const struct group *own, const struct group *other,
			  struct agreement *agreement)
{
	bool *takes_part = memory_new(policy->groups.count, sizeof(bool));

	takes_part[own - policy->groups.items] = takes_part[other - policy->groups.items] = true;
	agree(policy, takes_part, false, agreement);
	agreement->spans_nodes = true;
	free(takes_part);
}

static bool share_a_fabric(const struct group *a, const struct group *b)
{
	for (size_t i = 0; i < a->rules.count; i++)
		if (rule_reaches(&a->rules.items[i], &b, 1))
			return true;
	return false;
}

/* A group on two fabrics joins them, or its neighbours on either side would come to different answers. */
void agreement_for_fabric(const struct policy *policy, const struct group *own, struct agreement *agreement)
{
	const struct group *groups = policy->groups.items;
	bool *takes_part = memory_new(policy->groups.count, sizeof(bool));
	size_t *reached = memory_new(policy->groups.count, sizeof(size_t)), reached_count = 1;

	reached[0] = (size_t)(own - groups);
	takes_part[reached[0]] = true;
	for (size_t next = 0; next < reached_count; next++) {
		for (size_t i = 0; i < policy->groups.count; i++) {
			if (!takes_part[i] && share_a_fabric(&groups[reached[next]], &groups[i])) {
				takes_part[i] = true;
				reached[reached_count++] = i;
			}
		}
	}
	agree(policy, takes_part, true, agreement);
	agreement->spans_nodes = true;
	free(reached);
	free(takes_part);
}

void agreement_free(struct agreement *agreement)
{
	free(agreement->groups);
	*agreement = (struct agreement){0};
}

bool agreement_same_values(const struct agreement *a, const struct agreement *b)
{
	return a->mtu_bytes == b->mtu_bytes && a->mtus_differ == b->mtus_differ && a->transports == b->transports &&
	       a->unexported_mtu == b->unexported_mtu;
}

bool agreement_reaches(const struct agreement *agreement, const struct port_rule *rule,
		       const struct port_facts *port)
{
	return agreement->whole_fabric ||
	       all_are_on(agreement->groups, agreement->group_count,
			  rule->fabric ? rule->fabric : link_layer_name(port->link_layer));
}

void agreement_check(const struct agreement *agreement, struct findings *findings)
{
	char groups[160] = "", expected[32];

	if (agreement->unexported_mtu && !agreement->mismatch && !agreement->whole_fabric) {
		TEXT_FORMAT(expected, "%d on every node", agreement->mtu_bytes);
		findings_add(findings, CODE_FABRIC_MISMATCH, NULL, agreement->unexported_mtu->name, expected,
			     "the job's path MTU should be %d, but the mode of group %s exports nothing",
			     agreement->mtu_bytes, agreement->unexported_mtu->name);
	}
	if (!agreement->mismatch)
		return;
	for (size_t i = 0; i < agreement->group_count; i++)
		TEXT_JOIN(groups, ", ", agreement->groups[i]->name);
	TEXT_FORMAT(expected, "a common %s", agreement->mismatch);
	findings_add(findings, CODE_FABRIC_MISMATCH, NULL, groups, expected,
		     "the groups %s share no %s, so the job gets no fabric settings", groups, agreement->mismatch);
}
