/* A list's first name mostly shows that it is of use, and a range may have thousands. So rounds take ever more. */
#include "admin/policy/idle_lists.h"

#include <stdlib.h>
#include <sys/param.h>

#include "policy/node_groups.h"

enum { GROWTH = 16, MOST_NAMES_A_ROUND = 1 << 18 };

struct open_list {
	size_t index;
	const struct group *group; /* NULL for an exception */
	struct hosts *rest;
	struct names taken;
};

static void take_names(struct open_list *list, size_t most, struct node_groups *table)
{
	char name[LONGEST_NODE_NAME];

	while (list->taken.count < most && hosts_shift(list->rest, name, sizeof(name)))
		node_groups_add(table, names_append(&list->taken, name));
}

static bool has_shown_use(const struct open_list *list, const struct node_groups *table)
{
	for (size_t i = 0; i < list->taken.count; i++) {
		const struct group *group = node_groups_get(table, list->taken.items[i]);

		if (group && (!list->group || group == list->group))
			return true;
	}
	return false;
}

/* Returns how many lists stay open, which it moves to the front. */
static size_t run_round(const struct policy *policy, struct open_list *lists, size_t count, size_t names_of_each,
			bool *is_idle)
{
	struct node_groups table = {0};
	size_t kept = 0;

	for (size_t i = 0; i < count; i++)
		take_names(&lists[i], names_of_each, &table);
	node_groups_look_up(&table, policy);
	for (struct open_list *list = lists; list < lists + count; list++) {
		is_idle[list->index] = !has_shown_use(list, &table);
		names_free(&list->taken);
		if (is_idle[list->index] && hosts_count(list->rest))
			lists[kept++] = *list;
		else
			hosts_free(list->rest);
	}
	node_groups_free(&table);
	return kept;
}

bool *idle_lists_find(const struct policy *policy)
{
	size_t all = policy->groups.count + policy->exceptions.count, count = 0;
	struct open_list *lists = memory_new(all + 1, sizeof(*lists));
	bool *is_idle = memory_new(all + 1, sizeof(*is_idle)), all_are_taken = false;

	for (size_t i = 0; i < policy->groups.count; i++) {
		const struct group *group = &policy->groups.items[i];

		is_idle[i] = all_are_taken;
		if (group->nodes && !all_are_taken)
			lists[count++] = (struct open_list){i, group, .rest = hosts_copy(group->nodes)};
		all_are_taken |= !group->nodes;
	}
	for (size_t i = 0; i < policy->exceptions.count; i++) {
		const struct exception *exception = &policy->exceptions.items[i];

		if (exception->nodes && !exception->codes[CODE_NO_GROUP])
			lists[count++] =
				(struct open_list){policy->groups.count + i, .rest = hosts_copy(exception->nodes)};
	}
	for (size_t names = 1; count; names = MIN(names * GROWTH, MOST_NAMES_A_ROUND / MAX(count, 1)))
		count = run_round(policy, lists, count, names, is_idle);
	free(lists);
	return is_idle;
}
