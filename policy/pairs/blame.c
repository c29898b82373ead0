#include "policy/pairs/blame.h"

#include <stdlib.h>
#include <string.h>

#include "util/memory.h"

void blame_open(struct blame *blame, size_t node_count)
{
	*blame = (struct blame){.node_count = node_count, .nodes = memory_new(node_count, sizeof(*blame->nodes))};
}

struct failure *blame_failure_of(const struct blame *blame, struct pairing pair)
{
	for (size_t at = blame->nodes[pair.a].first_failure; at;) {
		struct failure *failure = &blame->failures[at - 1];
		struct pairing known = failure->result.pair;

		if (known.a == pair.b || known.b == pair.b)
			return failure;
		at = failure->next[known.b == pair.a];
	}
	return NULL;
}

void blame_add_result(struct blame *blame, const struct pair_result *result)
{
	struct blame_node *a = &blame->nodes[result->pair.a], *b = &blame->nodes[result->pair.b];
	struct failure *known = blame_failure_of(blame, result->pair);

	if (!result->failed_rails[0]) {
		a->passed_rails |= result->rails[0];
		b->passed_rails |= result->rails[1];
		if (known)
			known->has_passed_since = true;
	} else if (known) {
		known->result = *result;
		known->is_repeated = true;
		known->has_passed_since = false;
	} else {
		blame->failures = memory_grow(blame->failures, blame->failure_count, sizeof(*known));
		blame->failures[blame->failure_count++] =
			(struct failure){.result = *result,
					 .first_reference = result->reference,
					 .next = {a->first_failure, b->first_failure}};
		a->first_failure = b->first_failure = blame->failure_count;
	}
}

static struct blame_node *end_of(const struct blame *blame, const struct failure *failure, int end)
{
	return &blame->nodes[pairing_end(failure->result.pair, end)];
}

static bool still_counts(const struct blame *blame, const struct failure *failure)
{
	return !failure->has_passed_since && !end_of(blame, failure, 0)->is_gone &&
	       !end_of(blame, failure, 1)->is_gone;
}

bool blame_is_bad_path(const struct blame *blame, const struct failure *failure)
{
	return still_counts(blame, failure) && end_of(blame, failure, 0)->status == NODE_HEALTHY &&
	       end_of(blame, failure, 1)->status == NODE_HEALTHY;
}

static void classify_nodes(struct blame *blame)
{
	struct blame_node *nodes = blame->nodes;

	for (struct blame_node *node = nodes; node < nodes + blame->node_count; node++)
		node->suspect_rails = node->failed_once_rails = node->blamed_rails = 0;
	for (size_t i = 0; i < blame->failure_count; i++) {
		const struct failure *failure = &blame->failures[i];

		for (int end = 0; end < 2 && still_counts(blame, failure); end++) {
			struct blame_node *node = end_of(blame, failure, end);

			node->suspect_rails |= failure->result.failed_rails[end] & ~node->passed_rails;
		}
	}
	memset(blame->count_of, 0, sizeof(blame->count_of));
	for (struct blame_node *node = nodes; node < nodes + blame->node_count; node++) {
		node->status = node->is_gone	     ? NODE_GONE
			       : node->suspect_rails ? NODE_SUSPECT
			       : node->passed_rails  ? NODE_HEALTHY
						     : NODE_UNTESTED;
		blame->count_of[node->status]++;
	}
}

/* Only retries count: in the first rounds all pairs run at once, and may be in each other's way. */
static void count_retry(const struct blame *blame, const struct failure *failure, int end)
{
	struct blame_node *node = end_of(blame, failure, end);
	rail_set rails = failure->result.failed_rails[end] & node->suspect_rails;

	if (!failure->result.is_retry || end_of(blame, failure, !end)->status != NODE_HEALTHY)
		return;
	node->blamed_rails |= rails & node->failed_once_rails;
	node->failed_once_rails |= rails;
}

void blame_review(struct blame *blame)
{
	unsigned *bad_paths = memory_new(blame->node_count, sizeof(unsigned));
	const size_t *count_of = blame->count_of;

	classify_nodes(blame);
	blame->has_shared_cause = count_of[NODE_SUSPECT] && count_of[NODE_SUSPECT] >= count_of[NODE_HEALTHY];
	for (size_t i = 0; i < blame->failure_count; i++) {
		const struct failure *failure = &blame->failures[i];
		struct pairing pair = failure->result.pair;

		for (int end = 0; end < 2 && still_counts(blame, failure); end++)
			count_retry(blame, failure, end);
		if (blame_is_bad_path(blame, failure) && (bad_paths[pair.a]++ || bad_paths[pair.b]++))
			blame->has_shared_cause = true;
	}
	free(bad_paths);
}

rail_set blame_of_node(const struct blame *blame, uint32_t node)
{
	return blame->has_shared_cause || blame->nodes[node].doubt ? 0 : blame->nodes[node].blamed_rails;
}

bool blame_is_unexplained(const struct blame *blame, const struct failure *failure)
{
	return still_counts(blame, failure) && !blame_of_node(blame, failure->result.pair.a) &&
	       !blame_of_node(blame, failure->result.pair.b);
}

void blame_free(struct blame *blame)
{
	free(blame->nodes);
	free(blame->failures);
	*blame = (struct blame){0};
}
