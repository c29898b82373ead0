#include "policy/pairs/actions.h"

#include "policy/pairs/node_findings.h"

static void add_bad_node(struct actions *actions, const char *node, const struct finding *drain_for,
			 bool is_avoided)
{
	if (!drain_for && !is_avoided)
		return;
	actions->bad_nodes = memory_grow(actions->bad_nodes, actions->bad_node_count, sizeof(*actions->bad_nodes));
	actions->bad_nodes[actions->bad_node_count++] = (struct bad_node){node, drain_for, is_avoided};
}

void actions_add_for_findings(struct actions *actions, const struct pair_check *pair_check)
{
	for (size_t i = 0; i < pair_check->node_finding_count; i++) {
		struct node_finding *at = &pair_check->node_findings[i];
		const struct member *member = node_finding_member(pair_check, at);
		bool is_booting = at->member != NO_MEMBER && member->quick.is_booting;
		struct response response =
			response_decide(member->group ? &member->group->settings : &pair_check->policy->settings,
					&(struct findings){&at->finding, 1}, is_booting ? 0 : NOT_KNOWN);

		if (at->member != NO_MEMBER)
			add_bad_node(actions, member->name, response.drain_for, response.stop_for != NULL);
		else if (at->avoid != NO_MEMBER)
			add_bad_node(actions, pair_check->members[at->avoid].name, NULL, response.stop_for != NULL);
		if (response.stop_for && !actions->stop_why[0])
			node_finding_describe(pair_check, at, actions->stop_why, sizeof(actions->stop_why));
	}
}

void actions_add_for_quick_result(struct actions *actions, const struct member *member)
{
	add_bad_node(actions, member->name, member->quick.drain_for, member->quick.stops_job);
	if (member->quick.stops_job && !actions->stop_why[0])
		finding_describe(member->name, member->quick.worst, actions->stop_why, sizeof(actions->stop_why));
}

static bool may_stop_job(const struct pair_check *pair_check)
{
	const struct group *group = pair_check->members[pair_check->first_member].group;

	return group && group->settings.mode == MODE_ENFORCE;
}

void actions_add_for_unapplied_mtu(struct actions *actions, const struct pair_check *pair_check)
{
	for (size_t i = 0; may_stop_job(pair_check) && i < pair_check->member_count && !actions->stop_why[0]; i++)
		if (pair_check->members[i].is_expected && !pair_check->members[i].has_applied_mtu)
			TEXT_FORMAT(actions->stop_why,
				    "%s: peer-absent did not confirm UCX_RC_PATH_MTU=%d, which the job needs",
				    pair_check->members[i].name, pair_check->lowered_mtu_bytes);
}

bool mtu_can_reach_every_rank(const struct job *job, const struct member *members, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const struct group *group = members[i].group;

		if (!group ||
		    (group_has_job_ports(group) && (!members[i].is_expected || group->settings.mode < MODE_EXPORT ||
						    !(group->consumers & BIT(CONSUMER_UCX)))))
			return false;
	}
	return !job->is_heterogeneous && job->wants_settings;
}

bool mtu_is_safe_to_lower(const struct pair_check *pair_check)
{
	for (size_t i = 0; i < pair_check->member_count; i++)
		if (pair_check->members[i].is_expected && !pair_check->members[i].quick.has_arrived)
			return may_stop_job(pair_check);
	return true;
}
