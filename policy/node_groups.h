/* The groups of many nodes at once. Asking policy_group_of for each would cost the nodes times the groups. */
#pragma once

#include "policy/names.h"
#include "policy/policy.h"

/* Starts as {0}: add the nodes, look them up once, and then ask. */
struct node_groups {
	struct names nodes;
	const struct group **groups;
};

void node_groups_add(struct node_groups *table, const char *node);
/* All that `hosts` held when it was parsed. */
void node_groups_add_list(struct node_groups *table, const struct hosts *hosts);
void node_groups_look_up(struct node_groups *table, const struct policy *policy);

/* As policy_group_of, for a node that was added. */
const struct group *node_groups_get(const struct node_groups *table, const char *node);

void node_groups_free(struct node_groups *table);
