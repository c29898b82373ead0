#include "policy/node_groups.h"

#include <stdlib.h>

struct placing {
	struct node_groups *table;
	const struct group *group;
	size_t left;
};

/* The loader keeps host lists in lower case. */
void node_groups_add(struct node_groups *table, const char *node)
{
	char name[LONGEST_NODE_NAME];

	TEXT_COPY(name, node);
	names_append(&table->nodes, text_lower(name));
}

void node_groups_add_list(struct node_groups *table, const struct hosts *hosts)
{
	struct hosts *copy = hosts_copy(hosts);
	char name[LONGEST_NODE_NAME];

	while (hosts_shift(copy, name, sizeof(name)))
		node_groups_add(table, name);
	hosts_free(copy);
}

static void place(void *context, size_t node)
{
	struct placing *placing = context;

	if (placing->table->groups[node])
		return;
	placing->table->groups[node] = placing->group;
	placing->left--;
}

void node_groups_look_up(struct node_groups *table, const struct policy *policy)
{
	names_sort(&table->nodes);
	table->groups = memory_new(table->nodes.count + 1, sizeof(const struct group *));

	struct placing placing = {table, .left = table->nodes.count};

	for (size_t i = 0; placing.left && i < policy->groups.count; i++) {
		placing.group = &policy->groups.items[i];
		if (placing.group->nodes)
			names_visit_among(&table->nodes, placing.group->nodes, place, &placing);
		for (size_t node = 0; !placing.group->nodes && node < table->nodes.count; node++)
			place(&placing, node);
	}
}

const struct group *node_groups_get(const struct node_groups *table, const char *node)
{
	char name[LONGEST_NODE_NAME];

	TEXT_COPY(name, node);
	return table->groups[names_find(&table->nodes, text_lower(name))];
}

void node_groups_free(struct node_groups *table)
{
	names_free(&table->nodes);
	free(table->groups);
	*table = (struct node_groups){0};
}
