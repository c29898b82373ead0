#include "tests/unit/judged_node.h"

void judged_node_open(struct judged_node *node, const struct policy *policy, const struct node_facts *facts,
		      const char *job_nodes)
{
	const struct group *group = policy->groups.items;
	struct severities severities = policy_severities(policy, group, "", 0);
	struct error error;
	struct hosts *nodes = job_nodes ? hosts_parse(job_nodes, &error) : NULL;

	if (nodes)
		agreement_for_job(policy, group, nodes, &node->agreement);
	else
		agreement_for_fabric(policy, group, &node->agreement);
	hosts_free(nodes);
	judge_node(group, &severities, facts, &node->judgement);
	node->inputs = (struct export_inputs){group, &node->agreement, facts, &node->judgement};
}

void judged_node_close(struct judged_node *node)
{
	judgement_free(&node->judgement);
	agreement_free(&node->agreement);
}
