#include "policy/pairs/blame.h"

#include <stdlib.h>
#include <string.h>

#include "util/memory.h"

void blame_open(struct blame *blame, size_t node_count)
{
	*blame = (struct blame){.node_count = node_count, .nodes = memory_new(node_count, sizeof(*blame->nodes))};
}

static struct failure *find_failure(const struct blame *blame, struct pairing pair)
{
	for (size_t at = blame->nodes[pair.a].first_failure; at;) {
		struct failure *failure = &blame->failures[at - 1];
		struct pairing known = failure->testimony.pair;

		if (known.a == pair.b || known.b == pair.b)
			return failure;
		at = failure->next[known.b == pair.a];
	}
	return NULL;
}

const struct failure *blame_failure_of(const struct blame *blame, struct pairing pair)
{
	return find_failure(blame, pair);
}

void blame_add_result(struct blame *blame, const struct testimony *testimony)
{
	struct blame_node *a = &blame->nodes[testimony->pair.a], *b = &blame->nodes[testimony->pair.b];
	struct failure *known = find_failure(blame, testimony->pair);

	if (!testimony->failed_rails[0]) {
		a->passed_rails |= testimony->rails[0];
		b->passed_rails |= testimony->rails[1];
		if (known)
			known->is_withdrawn = true;
	} else if (known) {
		known->testimony = *testimony;
		known->is_repeated = true;
		known->is_withdrawn = false;
	} else {
		blame->failures = memory_grow(blame->failures, blame->failure_count, sizeof(*known));
		blame->failures[blame->failure_count++] =
			(struct failure){.testimony = *testimony, .next = {a->first_failure, b->first_failure}};
		a->first_failure = b->first_failure = blame->failure_count;
	}
}

void blame_forget_node(struct blame *blame, uint32_t node)
{
	blame->nodes[node].is_gone = true;
}

static struct blame_node *end_of(const struct blame *blame, const struct failure *failure, int end)
{
	return &blame->nodes[pairing_end(failure->testimony.pair, end)];
}

static bool stands(const struct blame *blame, const struct failure *failure)
{
	return !failure->is_withdrawn && !end_of(blame, failure, 0)->is_gone && !end_of(blame, failure, 1)->is_gone;
}

bool blame_is_bad_path(const struct blame *blame, const struct failure *failure)
{
	return stands(blame, failure) && end_of(blame, failure, 0)->repute == REPUTE_WITNESS &&
	       end_of(blame, failure, 1)->repute == REPUTE_WITNESS;
}

static void find_reputes(struct blame *blame)
{
	struct blame_node *nodes = blame->nodes;

	for (struct blame_node *node = nodes; node < nodes + blame->node_count; node++)
		node->doubted_rails = node->accused_rails = node->proven_rails = 0;
	for (size_t i = 0; i < blame->failure_count; i++) {
		const struct failure *failure = &blame->failures[i];

		for (int end = 0; end < 2 && stands(blame, failure); end++) {
			struct blame_node *node = end_of(blame, failure, end);

			node->doubted_rails |= failure->testimony.failed_rails[end] & ~node->passed_rails;
		}
	}
	memset(blame->count_of, 0, sizeof(blame->count_of));
	for (struct blame_node *node = nodes; node < nodes + blame->node_count; node++) {
		node->repute = node->is_gone	     ? REPUTE_GONE
			       : node->doubted_rails ? REPUTE_SUSPECT
			       : node->passed_rails  ? REPUTE_WITNESS
						     : REPUTE_UNTESTED;
		blame->count_of[node->repute]++;
	}
}

/* Only retries accuse: in the first rounds all pairs run at once, and may be in each other's way. */
static void accuse(const struct blame *blame, const struct failure *failure, int end)
{
	struct blame_node *node = end_of(blame, failure, end);
	uint32_t rails = failure->testimony.failed_rails[end] & node->doubted_rails;

	if (!failure->testimony.is_retry || end_of(blame, failure, !end)->repute != REPUTE_WITNESS)
		return;
	if (rails & node->accused_rails)
		node->reference = failure->testimony.reference;
	node->proven_rails |= rails & node->accused_rails;
	node->accused_rails |= rails;
}

void blame_review(struct blame *blame)
{
	unsigned *bad_paths = memory_new(blame->node_count, sizeof(unsigned));
	const size_t *count_of = blame->count_of;

	find_reputes(blame);
	blame->has_shared_cause = count_of[REPUTE_SUSPECT] && count_of[REPUTE_SUSPECT] >= count_of[REPUTE_WITNESS];
	for (size_t i = 0; i < blame->failure_count; i++) {
		const struct failure *failure = &blame->failures[i];
		struct pairing pair = failure->testimony.pair;

		for (int end = 0; end < 2 && stands(blame, failure); end++)
			accuse(blame, failure, end);
		if (blame_is_bad_path(blame, failure) && (bad_paths[pair.a]++ || bad_paths[pair.b]++))
			blame->has_shared_cause = true;
	}
	free(bad_paths);
}

uint32_t blame_of_node(const struct blame *blame, uint32_t node, size_t *reference)
{
	*reference = blame->nodes[node].reference;
	return blame->has_shared_cause ? 0 : blame->nodes[node].proven_rails;
}

bool blame_is_unexplained(const struct blame *blame, const struct failure *failure)
{
	size_t ignored;

	return stands(blame, failure) && !blame_of_node(blame, failure->testimony.pair.a, &ignored) &&
	       !blame_of_node(blame, failure->testimony.pair.b, &ignored);
}

void blame_free(struct blame *blame)
{
	free(blame->nodes);
	free(blame->failures);
	*blame = (struct blame){0};
}
