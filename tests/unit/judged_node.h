/* A node of a policy's first group, judged and ready for its settings to be planned. */
#pragma once

#include "policy/export.h"

struct judged_node {
	struct agreement agreement;
	struct judgement judgement;
	struct export_inputs inputs; /* points to the two above */
};

/* Without `job_nodes` the job's list is partial, so every group on the fabric counts. */
void judged_node_open(struct judged_node *node, const struct policy *policy, const struct node_facts *facts,
		      const char *job_nodes);
void judged_node_close(struct judged_node *node);
