#include "policy/pairs/inquiry.h"

#include <stdlib.h>

#include "util/memory.h"

enum { WITNESSES_TO_BLAME = 2, MOST_BLIND_ROUNDS = 2 };

struct inquiry_node {
	bool has_passed, is_gone, is_busy;
	size_t first_failure; /* plus one */
	unsigned accusers;
	uint32_t first_accuser, accused_rails;
	size_t last_reference;
};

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

static void accuse(struct inquiry *inquiry, uint32_t index, uint32_t accuser, uint32_t rails, size_t reference)
{
	struct inquiry_node *node = &inquiry->nodes[index];

	if (!inquiry->nodes[accuser].has_passed || (node->accusers && node->first_accuser == accuser))
		return;
	node->accused_rails = node->accusers ? node->accused_rails & rails : rails;
	node->last_reference = reference;
	if (node->accusers++ == 0)
		node->first_accuser = accuser;
}

void inquiry_hear(struct inquiry *inquiry, const struct testimony *testimony)
{
	struct pairing pair = testimony->pair;
	struct inquiry_node *a = &inquiry->nodes[pair.a], *b = &inquiry->nodes[pair.b];
	struct failure *known = find_failure(inquiry, pair);

	if (!testimony->failed_rails[0]) {
		a->has_passed = b->has_passed = true;
		if (known)
			known->is_withdrawn = true;
		return;
	}
	/* Only retries accuse: in the first rounds all pairs run at once, and may be in each other's way. */
	if (testimony->is_retry) {
		accuse(inquiry, pair.a, pair.b, testimony->failed_rails[0], testimony->reference);
		accuse(inquiry, pair.b, pair.a, testimony->failed_rails[1], testimony->reference);
	}
	if (known) {
		known->is_repeated = true;
		known->is_withdrawn = false;
		known->testimony.reference = testimony->reference;
		return;
	}
	inquiry->failures = memory_grow(inquiry->failures, inquiry->failure_count, sizeof(*known));
	inquiry->failures[inquiry->failure_count++] =
		(struct failure){.testimony = *testimony, .next = {a->first_failure, b->first_failure}};
	a->first_failure = b->first_failure = inquiry->failure_count;
}

void inquiry_dismiss(struct inquiry *inquiry, uint32_t node)
{
	inquiry->nodes[node].is_gone = true;
}

static bool is_witness(const struct inquiry_node *node)
{
	return node->has_passed && !node->is_gone;
}

static bool is_suspect(const struct inquiry_node *node)
{
	return node->first_failure && !node->has_passed && !node->is_gone;
}

static bool stands(const struct inquiry *inquiry, const struct failure *failure)
{
	struct pairing pair = failure->testimony.pair;

	return !failure->is_withdrawn && !inquiry->nodes[pair.a].is_gone && !inquiry->nodes[pair.b].is_gone;
}

static bool is_bad_path(const struct inquiry *inquiry, const struct failure *failure)
{
	struct pairing pair = failure->testimony.pair;

	return stands(inquiry, failure) && inquiry->nodes[pair.a].has_passed && inquiry->nodes[pair.b].has_passed;
}

struct round {
	struct inquiry *inquiry;
	struct pairing *pairs;
	size_t count;
};

static void book(struct round *round, uint32_t a, uint32_t b)
{
	round->inquiry->nodes[a].is_busy = round->inquiry->nodes[b].is_busy = true;
	round->pairs[round->count++] = (struct pairing){a < b ? a : b, a < b ? b : a};
}

static bool awaits_hearing(const struct inquiry_node *node)
{
	return is_suspect(node) && node->accusers < WITNESSES_TO_BLAME && !node->is_busy;
}

static void book_witnesses(struct round *round)
{
	const struct inquiry *inquiry = round->inquiry;
	uint32_t *free_witnesses = memory_new(inquiry->node_count, sizeof(uint32_t));
	size_t free_count = 0;

	for (uint32_t i = 0; i < inquiry->node_count; i++)
		if (is_witness(&inquiry->nodes[i]))
			free_witnesses[free_count++] = i;
	/* Those not yet heard come first: the innocent among them become witnesses for the next round. */
	for (unsigned accusers = 0; accusers < WITNESSES_TO_BLAME; accusers++) {
		for (uint32_t i = 0; i < inquiry->node_count && free_count; i++) {
			const struct inquiry_node *node = &inquiry->nodes[i];
			size_t pick = free_count - 1;

			if (!awaits_hearing(node) || node->accusers != accusers)
				continue;
			if (accusers && free_witnesses[pick] == node->first_accuser && pick-- == 0)
				continue;
			book(round, i, free_witnesses[pick]);
			free_witnesses[pick] = free_witnesses[--free_count];
		}
	}
	free(free_witnesses);
}

/* Suspects for whom no witness is free meet each other, since two that are innocent will pass. */
static void book_blind(struct round *round)
{
	const struct inquiry *inquiry = round->inquiry;
	uint32_t *left = memory_new(inquiry->node_count, sizeof(uint32_t));
	size_t count = 0;

	for (uint32_t i = 0; i < inquiry->node_count; i++)
		if (awaits_hearing(&inquiry->nodes[i]))
			left[count++] = i;
	for (size_t i = 0, half = count / 2, shift = inquiry->retry_rounds; i < half; i++)
		book(round, left[(i + shift) % count], left[(half + (i + shift / 2) % half + shift) % count]);
	free(left);
}

static void book_paths(struct round *round)
{
	const struct inquiry *inquiry = round->inquiry;

	for (size_t i = 0; i < inquiry->failure_count; i++) {
		const struct failure *failure = &inquiry->failures[i];
		struct pairing pair = failure->testimony.pair;

		if (is_bad_path(inquiry, failure) && !failure->is_repeated && !inquiry->nodes[pair.a].is_busy &&
		    !inquiry->nodes[pair.b].is_busy)
			book(round, pair.a, pair.b);
	}
}

size_t inquiry_plan_retries(struct inquiry *inquiry, struct pairing *pairs)
{
	struct round round = {inquiry, pairs, 0};
	size_t witnesses = 0, present = 0;

	for (size_t i = 0; i < inquiry->node_count; i++) {
		inquiry->nodes[i].is_busy = false;
		witnesses += is_witness(&inquiry->nodes[i]);
		present += !inquiry->nodes[i].is_gone;
	}
	/* In a job of three or fewer, every pair has already met; one more try tells a passing fault. */
	if (inquiry->retry_rounds == MOST_RETRY_ROUNDS ||
	    (!witnesses && inquiry->blind_rounds++ >= (present <= 3 ? 1 : MOST_BLIND_ROUNDS)))
		return 0;
	book_witnesses(&round);
	book_blind(&round);
	book_paths(&round);
	inquiry->retry_rounds++;
	return round.count;
}

void inquiry_close(struct inquiry *inquiry)
{
	unsigned *bad_paths = memory_new(inquiry->node_count, sizeof(unsigned));
	size_t suspects = 0, witnesses = 0;

	for (size_t i = 0; i < inquiry->node_count; i++) {
		suspects += is_suspect(&inquiry->nodes[i]);
		witnesses += is_witness(&inquiry->nodes[i]);
	}
	inquiry->has_shared_cause = suspects && suspects >= witnesses;
	for (size_t i = 0; i < inquiry->failure_count; i++) {
		struct pairing pair = inquiry->failures[i].testimony.pair;

		if (is_bad_path(inquiry, &inquiry->failures[i]) && (bad_paths[pair.a]++ || bad_paths[pair.b]++))
			inquiry->has_shared_cause = true;
	}
	free(bad_paths);
}

uint32_t inquiry_blame(const struct inquiry *inquiry, uint32_t index, size_t *reference)
{
	const struct inquiry_node *node = &inquiry->nodes[index];

	*reference = node->last_reference;
	return !inquiry->has_shared_cause && is_suspect(node) && node->accusers >= WITNESSES_TO_BLAME
		       ? node->accused_rails
		       : 0;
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
