#include "policy/pairs/actions.h"

#include "policy/pairs/node_findings.h"

static void add_bad_node(struct actions *actions, struct bad_node bad_node)
{
	actions->bad_nodes = memory_grow(actions->bad_nodes, actions->bad_node_count, sizeof(*actions->bad_nodes));
	actions->bad_nodes[actions->bad_node_count++] = bad_node;
}

/* `named` is NULL where no node is blamed, and `avoided` where none is to be avoided either. */
static void add_response(struct actions *actions, const char *named, const char *avoided,
			 const struct response *response)
{
	struct bad_node bad_node = {named ? named : avoided, named ? response->drain_for : NULL,
				    response->stop_for != NULL};
	bool is_reason = response->stop_for ? !actions->stops_job : bad_node.drain_for && !actions->why[0];

	if (bad_node.node && (bad_node.drain_for || bad_node.is_avoided))
		add_bad_node(actions, bad_node);
	if (response->stop_for) {
		actions->stops_job = true;
		fault_merge(&actions->fault, &response->fault);
	}
	if (!is_reason)
		return;

	const struct finding *reason = response->stop_for ? response->stop_for : response->drain_for;

	finding_describe(named, reason, actions->why, sizeof(actions->why));
	actions->failed_node = reason->severity == SEVERITY_FAIL ? named : NULL;
	actions->why_is_of_first_drain = bad_node.drain_for != NULL;
	if (bad_node.drain_for) {
		actions->bad_nodes[actions->bad_node_count - 1] = actions->bad_nodes[0];
		actions->bad_nodes[0] = bad_node;
	}
}

void actions_add_for_findings(struct actions *actions, const struct pair_check *pair_check)
{
	for (size_t i = 0; i < pair_check->node_finding_count; i++) {
		struct node_finding *at = &pair_check->node_findings[i];
		const struct member *member = node_finding_member(pair_check, at);
		bool is_blamed = at->member != NO_MEMBER;
		struct response response = response_decide(
			member->group ? &member->group->settings : &pair_check->policy->settings,
			&(struct findings){&at->finding, 1}, is_blamed && member->quick.is_booting ? 0 : NOT_KNOWN);

		/* The job would get the very rails that failed. A fault of no one node has no node to remember it.
		 */
		response.fault = (struct fault){.is_new = !is_blamed || !member->quick.knows_peer_fault,
						.leaves_no_port = is_blamed,
						.moves_no_bytes = is_blamed && at->moves_no_bytes};
		add_response(actions, is_blamed ? member->name : NULL,
			     at->avoid == NO_MEMBER ? NULL : pair_check->members[at->avoid].name, &response);
	}
}

void actions_add_for_quick_result(struct actions *actions, const struct member *member)
{
	const struct quick_result *quick = &member->quick;
	struct response response = {.drain_for = quick->drain_for,
				    .stop_for = quick->stops_job ? quick->worst : NULL,
				    .fault = quick->fault};

	add_response(actions, member->name, NULL, &response);
}

void actions_avoid(struct actions *actions, const struct member *member)
{
	if (actions->stops_job && member->quick.stops_job)
		add_bad_node(actions, (struct bad_node){member->name, NULL, true});
}

bool mtu_can_reach_every_rank(const struct job *job, const struct member *members, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const struct group *group = members[i].group;

		if (!group ||
		    (group_has_job_ports(group) && (!members[i].is_expected || group->settings.mode < MODE_EXPORT ||
						    !export_has_trait(group, TAKES_LOWER_MTU))))
			return false;
	}
	return !job->is_heterogeneous && job->wants_settings;
}
