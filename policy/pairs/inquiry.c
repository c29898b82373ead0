#include "policy/pairs/inquiry.h"

#include <stdlib.h>
#include <string.h>

#include "util/memory.h"

void inquiry_open(struct inquiry *inquiry, size_t node_count)
{
	*inquiry = (struct inquiry){.node_count = node_count,
				    .nodes = memory_new(node_count, sizeof(*inquiry->nodes))};
}

static struct failure *find_failure(const struct inquiry *inquiry, struct pairing pair)
{
	for (size_t at = inquiry->nodes[pair.a].first_failure; at;) {
		struct failure *failure = &inquiry->failures[at - 1];
		struct pairing known = failure->testimony.pair;

		if (known.a == pair.b || known.b == pair.b)
			return failure;
		at = failure->next[known.b == pair.a];
	}
	return NULL;
}

const struct failure *inquiry_failure_of(const struct inquiry *inquiry, struct pairing pair)
{
	return find_failure(inquiry, pair);
}

void inquiry_hear(struct inquiry *inquiry, const struct testimony *testimony)
{
	struct inquiry_node *a = &inquiry->nodes[testimony->pair.a], *b = &inquiry->nodes[testimony->pair.b];
	struct failure *known = find_failure(inquiry, testimony->pair);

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
		inquiry->failures = memory_grow(inquiry->failures, inquiry->failure_count, sizeof(*known));
		inquiry->failures[inquiry->failure_count++] =
			(struct failure){.testimony = *testimony, .next = {a->first_failure, b->first_failure}};
		a->first_failure = b->first_failure = inquiry->failure_count;
	}
}

void inquiry_dismiss(struct inquiry *inquiry, uint32_t node)
{
	inquiry->nodes[node].is_gone = true;
}

static struct inquiry_node *end_of(const struct inquiry *inquiry, const struct failure *failure, int end)
{
	return &inquiry->nodes[pairing_end(failure->testimony.pair, end)];
}

static bool stands(const struct inquiry *inquiry, const struct failure *failure)
{
	return !failure->is_withdrawn && !end_of(inquiry, failure, 0)->is_gone &&
	       !end_of(inquiry, failure, 1)->is_gone;
}

bool inquiry_is_bad_path(const struct inquiry *inquiry, const struct failure *failure)
{
	return stands(inquiry, failure) && end_of(inquiry, failure, 0)->repute == REPUTE_WITNESS &&
	       end_of(inquiry, failure, 1)->repute == REPUTE_WITNESS;
}

static void find_reputes(struct inquiry *inquiry)
{
	struct inquiry_node *nodes = inquiry->nodes;

	for (struct inquiry_node *node = nodes; node < nodes + inquiry->node_count; node++)
		node->doubted_rails = node->accused_rails = node->proven_rails = 0;
	for (size_t i = 0; i < inquiry->failure_count; i++) {
		const struct failure *failure = &inquiry->failures[i];

		for (int end = 0; end < 2 && stands(inquiry, failure); end++) {
			struct inquiry_node *node = end_of(inquiry, failure, end);

			node->doubted_rails |= failure->testimony.failed_rails[end] & ~node->passed_rails;
		}
	}
	memset(inquiry->count_of, 0, sizeof(inquiry->count_of));
	for (struct inquiry_node *node = nodes; node < nodes + inquiry->node_count; node++) {
		node->repute = node->is_gone	     ? REPUTE_GONE
			       : node->doubted_rails ? REPUTE_SUSPECT
			       : node->passed_rails  ? REPUTE_WITNESS
						     : REPUTE_UNTESTED;
		inquiry->count_of[node->repute]++;
	}
}

/* Only retries accuse: in the first rounds all pairs run at once, and may be in each other's way. */
static void accuse(const struct inquiry *inquiry, const struct failure *failure, int end)
{
	struct inquiry_node *node = end_of(inquiry, failure, end);
	uint32_t rails = failure->testimony.failed_rails[end] & node->doubted_rails;

	if (!failure->testimony.is_retry || end_of(inquiry, failure, !end)->repute != REPUTE_WITNESS)
		return;
	if (rails & node->accused_rails)
		node->reference = failure->testimony.reference;
	node->proven_rails |= rails & node->accused_rails;
	node->accused_rails |= rails;
}

void inquiry_review(struct inquiry *inquiry)
{
	unsigned *bad_paths = memory_new(inquiry->node_count, sizeof(unsigned));
	const size_t *count_of = inquiry->count_of;

	find_reputes(inquiry);
	inquiry->has_shared_cause =
		count_of[REPUTE_SUSPECT] && count_of[REPUTE_SUSPECT] >= count_of[REPUTE_WITNESS];
	for (size_t i = 0; i < inquiry->failure_count; i++) {
		const struct failure *failure = &inquiry->failures[i];
		struct pairing pair = failure->testimony.pair;

		for (int end = 0; end < 2 && stands(inquiry, failure); end++)
			accuse(inquiry, failure, end);
		if (inquiry_is_bad_path(inquiry, failure) && (bad_paths[pair.a]++ || bad_paths[pair.b]++))
			inquiry->has_shared_cause = true;
	}
	free(bad_paths);
}

uint32_t inquiry_blame(const struct inquiry *inquiry, uint32_t node, size_t *reference)
{
	*reference = inquiry->nodes[node].reference;
	return inquiry->has_shared_cause ? 0 : inquiry->nodes[node].proven_rails;
}

bool inquiry_is_unexplained(const struct inquiry *inquiry, const struct failure *failure)
{
	size_t ignored;

	return stands(inquiry, failure) && !inquiry_blame(inquiry, failure->testimony.pair.a, &ignored) &&
	       !inquiry_blame(inquiry, failure->testimony.pair.b, &ignored);
}

void inquiry_free(struct inquiry *inquiry)
{
	free(inquiry->nodes);
	free(inquiry->failures);
	*inquiry = (struct inquiry){0};
}
