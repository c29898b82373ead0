#include "policy/pairs/retries.h"

#include <stdlib.h>

#include "util/hash.h"
#include "util/memory.h"

enum { MOST_CANDIDATES = 64, MOST_FRUITLESS_ROUNDS = 3, FEW_IS_ONE_IN = 16 };

#define NOBODY UINT32_MAX

struct round {
	struct retries *retries;
	const struct blame *blame;
	bool *is_busy;
	size_t free_healthy;
	struct pairing *pairs;
	size_t count;
};

static void add_pair(struct round *round, uint32_t a, uint32_t b)
{
	round->is_busy[a] = round->is_busy[b] = true;
	round->free_healthy -= round->blame->nodes[a].status == NODE_HEALTHY;
	round->free_healthy -= round->blame->nodes[b].status == NODE_HEALTHY;
	round->pairs[round->count++] = pairing_of(a, b);
}

static bool awaits_retry(const struct round *round, uint32_t index, bool has_failed_retry)
{
	const struct blame_node *node = &round->blame->nodes[index];

	return node->status == NODE_SUSPECT && !node->blamed_rails &&
	       (node->failed_once_rails != 0) == has_failed_retry && !round->is_busy[index] &&
	       round->retries->retried_with[index].count < MOST_RETRIES_OF_NODE;
}

enum { BEST_SCORE = 2 * FITNESS_GOOD };

/* A new partner tells more than one that it has failed with. One that it was retried with has told all. */
static int score(const struct round *round, uint32_t node, uint32_t partner)
{
	const struct retried_with *retried_with = &round->retries->retried_with[node];
	const struct failure *failure = blame_failure_of(round->blame, (struct pairing){node, partner});

	for (size_t i = 0; i < retried_with->count; i++)
		if (retried_with->partners[i] == partner)
			return 0;
	if (failure && failure->result.is_retry)
		return 0;
	return 2 * (int)round->retries->fitness(round->retries->context, node,
						round->blame->nodes[node].suspect_rails, partner) -
	       (failure != NULL);
}

/* A near one, so that the retries stay off the links between switches, where they could slow each other. */
static void pair_with_healthy(struct round *round, uint32_t node)
{
	struct retried_with *retried_with = &round->retries->retried_with[node];
	size_t count = round->blame->node_count;
	uint32_t best = NOBODY;
	int best_score = 0, candidates = 0;

	for (size_t i = 0; round->free_healthy && i < count; i++) {
		uint32_t at = round->retries->order[(round->retries->nearest[node] + i) % count];

		if (round->is_busy[at] || round->blame->nodes[at].status != NODE_HEALTHY)
			continue;

		int own_score = score(round, node, at);

		if (own_score > best_score) {
			best = at;
			best_score = own_score;
		}
		if (best_score == BEST_SCORE || (best_score && ++candidates == MOST_CANDIDATES))
			break;
	}
	if (best != NOBODY) {
		add_pair(round, node, best);
		retried_with->partners[retried_with->count++] = best;
	}
}

/* Those that have failed no retry come first: the good ones are healthy partners in the next round. */
static void pair_suspects(struct round *round)
{
	for (int has_failed_retry = 0; has_failed_retry <= 1; has_failed_retry++)
		for (uint32_t i = 0; i < round->blame->node_count; i++)
			if (awaits_retry(round, i, has_failed_retry))
				pair_with_healthy(round, i);
}

/*
 * If most nodes are healthy, yet no two neighbours in the ring have passed, then the healthy neighbours have bad
 * paths. Some healthy node that has spent its one bad path has another two places on, so those meet next.
 */
static void pair_next_but_one(struct round *round, const uint32_t *places, size_t count)
{
	size_t rings = count > 3 && count % 2 == 0 ? 2 : 1, length = count / rings, step = count == 2 ? 1 : 2;
	size_t attempt = round->retries->rounds_without_healthy++;

	/* Among three or fewer, every pair has already met; one more try tells a passing fault. */
	if (attempt >= (count <= 3 ? count / 2 : rounds_count(SCHEDULE_TWO_PARTNERS, length)))
		return;

	struct pairing *pairs = memory_new(length, sizeof(*pairs));
	size_t pair_count = rounds_plan(SCHEDULE_TWO_PARTNERS, length, attempt, pairs);

	for (size_t ring = 0; ring < rings; ring++)
		for (size_t i = 0; i < pair_count; i++)
			add_pair(round, places[(ring + step * pairs[i].a) % count],
				 places[(ring + step * pairs[i].b) % count]);
	free(pairs);
}

/* Faults come in patterns, such as every other node, which a regular order could keep running into. */
static void pair_shuffled(struct round *round, uint32_t *places, size_t count)
{
	uint64_t hash = hash_add(HASH_START, &round->retries->rounds, sizeof(round->retries->rounds));

	for (; count >= 2; count -= 2) {
		hash = hash_add(hash, &count, sizeof(count));

		size_t pick = (size_t)(hash >> 32) % (count - 1);
		const struct failure *failure =
			blame_failure_of(round->blame, pairing_of(places[count - 1], places[pick]));

		if (!failure || !failure->result.is_retry)
			add_pair(round, places[count - 1], places[pick]);
		places[pick] = places[count - 2];
	}
}

/* Suspects for whom no healthy node is free meet each other, since two good ones will pass. */
static void pair_among_suspects(struct round *round)
{
	uint32_t *places = memory_new(round->blame->node_count, sizeof(*places));
	size_t count = 0;

	for (uint32_t i = 0; i < round->blame->node_count; i++)
		if (awaits_retry(round, i, false))
			places[count++] = i;
	if (round->blame->count_of[NODE_HEALTHY])
		pair_shuffled(round, places, count);
	else
		pair_next_but_one(round, places, count);
	free(places);
}

static void pair_bad_paths(struct round *round)
{
	for (size_t i = 0; i < round->blame->failure_count; i++) {
		const struct failure *failure = &round->blame->failures[i];
		struct pairing pair = failure->result.pair;

		if (blame_is_bad_path(round->blame, failure) && !failure->is_repeated && !round->is_busy[pair.a] &&
		    !round->is_busy[pair.b])
			add_pair(round, pair.a, pair.b);
	}
}

/* Its partners may have left, or run another job, or shared no rail with it. */
static void pair_untested(struct round *round)
{
	for (uint32_t i = 0; i < round->blame->node_count; i++)
		if (round->blame->nodes[i].status == NODE_UNTESTED && !round->retries->retried_with[i].count)
			pair_with_healthy(round, i);
}

/* Each round of failures takes long, and time is needed to try a lower MTU. */
static bool is_hopeless(struct retries *retries)
{
	const struct blame *blame = retries->blame;
	size_t healthy = blame->count_of[NODE_HEALTHY];
	size_t tested = healthy + blame->count_of[NODE_SUSPECT], blamed = 0;

	for (size_t i = 0; i < blame->node_count; i++)
		blamed += blame->nodes[i].blamed_rails != 0;
	retries->fruitless_rounds =
		!retries->rounds || healthy > retries->last_healthy ? 0 : retries->fruitless_rounds + 1;
	retries->last_healthy = healthy;
	return 2 * blamed >= tested + blame->count_of[NODE_UNTESTED] ||
	       (retries->fruitless_rounds >= MOST_FRUITLESS_ROUNDS && healthy * FEW_IS_ONE_IN < tested);
}

size_t retries_plan(struct retries *retries, struct pairing *pairs)
{
	const struct blame *blame = retries->blame;

	if (retries->rounds == retries->most_rounds || is_hopeless(retries))
		return 0;

	struct round round = {.retries = retries,
			      .blame = blame,
			      .is_busy = memory_new(blame->node_count, sizeof(bool)),
			      .free_healthy = blame->count_of[NODE_HEALTHY],
			      .pairs = pairs};

	pair_suspects(&round);
	pair_among_suspects(&round);
	pair_bad_paths(&round);
	pair_untested(&round);
	retries->rounds++;
	free(round.is_busy);
	return round.count;
}
