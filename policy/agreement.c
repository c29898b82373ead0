#include "policy/agreement.h"

#include <stdlib.h>
#include <strings.h>
#include <sys/param.h>

#include "policy/match.h"
#include "policy/node_groups.h"
#include "policy/transports.h"

enum { MOST_FABRICS_OF_RULE = LINK_LAYER_ETHERNET + 1 };

/* A rule that names no fabric is on whichever link layers it can match. */
static size_t fabrics_of(const struct port_rule *rule, const char *fabrics[MOST_FABRICS_OF_RULE])
{
	size_t count = 0;

	if (!rule_serves_jobs(rule))
		return 0;
	if (rule->fabric)
		fabrics[count++] = rule->fabric;
	for (enum link_layer layer = LINK_LAYER_UNKNOWN; !rule->fabric && layer <= LINK_LAYER_ETHERNET; layer++)
		if (glob_matches(rule->match.link_layer, link_layer_name(layer)))
			fabrics[count++] = link_layer_name(layer);
	return count;
}

static bool is_among(const char *fabric, const char *const *fabrics, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (strcasecmp(fabrics[i], fabric) == 0)
			return true;
	return false;
}

/* Each once. The caller frees the list. */
static const char **fabrics_of_group(const struct group *group, size_t *count)
{
	const char **all = memory_new(group->rules.count * MOST_FABRICS_OF_RULE + 1, sizeof(*all));
	const char *fabrics[MOST_FABRICS_OF_RULE];

	*count = 0;
	for (size_t i = 0; i < group->rules.count; i++)
		for (size_t left = fabrics_of(&group->rules.items[i], fabrics); left--;)
			if (!is_among(fabrics[left], all, *count))
				all[(*count)++] = fabrics[left];
	return all;
}

static void find_shared_fabrics(struct agreement *agreement)
{
	agreement->fabrics = fabrics_of_group(agreement->groups[0], &agreement->fabric_count);
	for (size_t i = 1; i < agreement->group_count; i++) {
		size_t count, kept = 0;
		const char **fabrics = fabrics_of_group(agreement->groups[i], &count);

		for (size_t j = 0; j < agreement->fabric_count; j++)
			if (is_among(agreement->fabrics[j], fabrics, count))
				agreement->fabrics[kept++] = agreement->fabrics[j];
		agreement->fabric_count = kept;
		free(fabrics);
	}
}

static bool rule_reaches(const struct agreement *agreement, const struct port_rule *rule)
{
	const char *fabrics[MOST_FABRICS_OF_RULE];

	for (size_t left = fabrics_of(rule, fabrics); left--;)
		if (is_among(fabrics[left], agreement->fabrics, agreement->fabric_count))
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

		if (agreement->whole_fabric ? rule_serves_jobs(rule) : rule_reaches(agreement, rule)) {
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

/* Takes over `groups`, which are in the policy's order, and at least one. */
static void agree(const struct group **groups, size_t count, bool whole_fabric, struct agreement *agreement)
{
	bool has_job_ports = false, shares = false;

	*agreement = (struct agreement){groups, count, .whole_fabric = whole_fabric, .mtu_bytes = NOT_KNOWN,
					.transports = ~0U};
	find_shared_fabrics(agreement);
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

static void agree_among(const struct policy *policy, const bool *takes_part, bool whole_fabric,
			struct agreement *agreement)
{
	const struct group **groups = memory_new(policy->groups.count, sizeof(struct group *));
	size_t count = 0;

	for (size_t i = 0; i < policy->groups.count; i++)
		if (takes_part[i])
			groups[count++] = &policy->groups.items[i];
	agree(groups, count, whole_fabric, agreement);
}

void agreement_for_job(const struct policy *policy, const struct group *own, struct hosts *nodes,
		       struct agreement *agreement)
{
	bool *takes_part = memory_new(policy->groups.count, sizeof(bool));
	struct node_groups table = {0};

	takes_part[own - policy->groups.items] = true;
	if (nodes && policy->groups.count > 1)
		node_groups_add_list(&table, nodes);
	node_groups_look_up(&table, policy);
	for (size_t i = 0; i < table.nodes.count; i++)
		if (table.groups[i])
			takes_part[table.groups[i] - policy->groups.items] = true;
	agree_among(policy, takes_part, false, agreement);
	agreement->spans_nodes = nodes && hosts_count(nodes) > 1;
	node_groups_free(&table);
	free(takes_part);
}

void agreement_with_group(const struct group *own, const struct group *other, struct agreement *agreement)
{
	const struct group **groups = memory_new(2, sizeof(struct group *));

	groups[0] = MIN(own, other);
	groups[1] = MAX(own, other);
	agree(groups, own == other ? 1 : 2, false, agreement);
	agreement->spans_nodes = true;
}

struct membership {
	const char *fabric;
	size_t group;
};

static int by_fabric(const void *left, const void *right)
{
	return strcasecmp(((const struct membership *)left)->fabric, ((const struct membership *)right)->fabric);
}

static struct membership *memberships_by_fabric(const struct policy *policy, size_t *count)
{
	struct membership *all = NULL;

	*count = 0;
	for (size_t group = 0; group < policy->groups.count; group++) {
		size_t left;
		const char **fabrics = fabrics_of_group(&policy->groups.items[group], &left);

		while (left--) {
			all = memory_grow(all, *count, sizeof(*all));
			all[(*count)++] = (struct membership){fabrics[left], group};
		}
		free(fabrics);
	}
	if (all)
		qsort(all, *count, sizeof(*all), by_fabric);
	return all;
}

/* Of a union-find forest. */
static size_t root_of(size_t *parents, size_t group)
{
	while (parents[group] != group) {
		parents[group] = parents[parents[group]];
		group = parents[group];
	}
	return group;
}

/* A group on two fabrics joins them, or its neighbours on either side would come to different answers. */
void agreement_for_fabric(const struct policy *policy, const struct group *own, struct agreement *agreement)
{
	size_t count, *parents = memory_new(policy->groups.count, sizeof(*parents));
	struct membership *members = memberships_by_fabric(policy, &count);
	bool *takes_part = memory_new(policy->groups.count, sizeof(bool));

	for (size_t i = 0; i < policy->groups.count; i++)
		parents[i] = i;
	for (size_t i = 1; i < count; i++) {
		size_t earlier = root_of(parents, members[i - 1].group), later = root_of(parents, members[i].group);

		if (by_fabric(&members[i - 1], &members[i]) == 0)
			parents[later] = earlier;
	}

	size_t own_root = root_of(parents, (size_t)(own - policy->groups.items));

	for (size_t i = 0; i < policy->groups.count; i++)
		takes_part[i] = root_of(parents, i) == own_root;
	agree_among(policy, takes_part, true, agreement);
	agreement->spans_nodes = true;
	free(takes_part);
	free(members);
	free(parents);
}

void agreement_free(struct agreement *agreement)
{
	free(agreement->groups);
	free(agreement->fabrics);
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
	return agreement->whole_fabric || is_among(rule->fabric ? rule->fabric : link_layer_name(port->link_layer),
						   agreement->fabrics, agreement->fabric_count);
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
