#include "policy/pairs/retries.h"

#include <stdlib.h>

#include "util/hash.h"
#include "util/memory.h"

enum {
	MOST_HEARINGS = 5, /* two to blame, one for a bad path, and two that give no answer */
	MOST_CANDIDATES = 64,
	MOST_FRUITLESS_ROUNDS = 3,
	FEW_IS_ONE_IN = 16,
};

#define NOBODY UINT32_MAX

struct hearings {
	uint32_t witnesses[MOST_HEARINGS];
	size_t count;
};

struct round {
	struct retries *retries;
	const struct blame *blame;
	bool *is_busy;
	size_t free_witnesses;
	struct pairing *pairs;
	size_t count;
};

static void book(struct round *round, uint32_t a, uint32_t b)
{
	round->is_busy[a] = round->is_busy[b] = true;
	round->free_witnesses -= round->blame->nodes[a].repute == REPUTE_WITNESS;
	round->free_witnesses -= round->blame->nodes[b].repute == REPUTE_WITNESS;
	round->pairs[round->count++] = pairing_of(a, b);
}

static bool awaits_hearing(const struct round *round, uint32_t index, bool is_accused)
{
	const struct blame_node *node = &round->blame->nodes[index];

	return node->repute == REPUTE_SUSPECT && !node->proven_rails && (node->accused_rails != 0) == is_accused &&
	       !round->is_busy[index] && round->retries->hearings[index].count < MOST_HEARINGS;
}

enum { BEST_MERIT = 2 * FITNESS_GOOD };

/* A new partner tells more than one that it has failed with. One that it was retried with has told all. */
static int merit(const struct round *round, uint32_t node, uint32_t witness)
{
	const struct hearings *hearings = &round->retries->hearings[node];
	const struct failure *failure = blame_failure_of(round->blame, (struct pairing){node, witness});

	for (size_t i = 0; i < hearings->count; i++)
		if (hearings->witnesses[i] == witness)
			return 0;
	if (failure && failure->testimony.is_retry)
		return 0;
	return 2 * (int)round->retries->fitness(round->retries->context, node,
						round->blame->nodes[node].doubted_rails, witness) -
	       (failure != NULL);
}

/* A near one, so that the retries stay off the links between switches, where they could slow each other. */
static void book_witness(struct round *round, uint32_t node)
{
	struct hearings *hearings = &round->retries->hearings[node];
	size_t count = round->blame->node_count;
	uint32_t best = NOBODY;
	int best_merit = 0, candidates = 0;

	for (size_t i = 0; round->free_witnesses && i < count; i++) {
		uint32_t at = (uint32_t)((node + 1 + i) % count);

		if (round->is_busy[at] || round->blame->nodes[at].repute != REPUTE_WITNESS)
			continue;

		int own_merit = merit(round, node, at);

		if (own_merit > best_merit) {
			best = at;
			best_merit = own_merit;
		}
		if (best_merit == BEST_MERIT || (best_merit && ++candidates == MOST_CANDIDATES))
			break;
	}
	if (best != NOBODY) {
		book(round, node, best);
		hearings->witnesses[hearings->count++] = best;
	}
}

/* Those not yet accused come first: the innocent among them become witnesses for the next round. */
static void book_suspects(struct round *round)
{
	for (int is_accused = 0; is_accused <= 1; is_accused++)
		for (uint32_t i = 0; i < round->blame->node_count; i++)
			if (awaits_hearing(round, i, is_accused))
				book_witness(round, i);
}

/*
 * If most nodes are healthy, yet no two neighbours in the ring have passed, then the healthy neighbours have bad
 * paths. Some healthy node that has spent its one bad path has another two places on, so those meet next.
 */
static void book_next_but_one(struct round *round, const uint32_t *places, size_t count)
{
	size_t rings = count > 3 && count % 2 == 0 ? 2 : 1, length = count / rings, step = count == 2 ? 1 : 2;
	size_t turn = round->retries->rounds_without_witness++;

	/* Among three or fewer, every pair has already met; one more try tells a passing fault. */
	if (turn >= (count <= 3 ? count / 2 : rounds_count(SCHEDULE_TWO_PARTNERS, length)))
		return;

	struct pairing *pairs = memory_new(length, sizeof(*pairs));
	size_t pair_count = rounds_plan(SCHEDULE_TWO_PARTNERS, length, turn, pairs);

	for (size_t ring = 0; ring < rings; ring++)
		for (size_t i = 0; i < pair_count; i++)
			book(round, places[(ring + step * pairs[i].a) % count],
			     places[(ring + step * pairs[i].b) % count]);
	free(pairs);
}

/* Faults come in patterns, such as every other node, which a regular order could keep meeting. */
static void book_shuffled(struct round *round, uint32_t *places, size_t count)
{
	uint64_t hash = hash_add(HASH_START, &round->retries->rounds, sizeof(round->retries->rounds));

	for (; count >= 2; count -= 2) {
		hash = hash_add(hash, &count, sizeof(count));

		size_t pick = (size_t)(hash >> 32) % (count - 1);

		book(round, places[count - 1], places[pick]);
		places[pick] = places[count - 2];
	}
}

/* Suspects for whom no witness is free meet each other, since two that are innocent will pass. */
static void book_blind(struct round *round)
{
	uint32_t *places = memory_new(round->blame->node_count, sizeof(*places));
	size_t count = 0;

	for (uint32_t i = 0; i < round->blame->node_count; i++)
		if (awaits_hearing(round, i, false))
			places[count++] = i;
	if (round->blame->count_of[REPUTE_WITNESS])
		book_shuffled(round, places, count);
	else
		book_next_but_one(round, places, count);
	free(places);
}

static void book_paths(struct round *round)
{
	for (size_t i = 0; i < round->blame->failure_count; i++) {
		const struct failure *failure = &round->blame->failures[i];
		struct pairing pair = failure->testimony.pair;

		if (blame_is_bad_path(round->blame, failure) && !failure->is_repeated && !round->is_busy[pair.a] &&
		    !round->is_busy[pair.b])
			book(round, pair.a, pair.b);
	}
}

/* Its partners may have left, or been crowded, or shared no rail with it. */
static void book_untested(struct round *round)
{
	for (uint32_t i = 0; i < round->blame->node_count; i++)
		if (round->blame->nodes[i].repute == REPUTE_UNTESTED && !round->retries->hearings[i].count)
			book_witness(round, i);
}

/* Each round of failures takes long, and time is needed to try a lower MTU. */
static bool is_hopeless(struct retries *retries)
{
	const struct blame *blame = retries->blame;
	size_t witnesses = blame->count_of[REPUTE_WITNESS];
	size_t tested = witnesses + blame->count_of[REPUTE_SUSPECT], proven = 0;

	for (size_t i = 0; i < blame->node_count; i++)
		proven += blame->nodes[i].proven_rails != 0;
	retries->fruitless_rounds =
		!retries->rounds || witnesses > retries->last_witnesses ? 0 : retries->fruitless_rounds + 1;
	retries->last_witnesses = witnesses;
	return 2 * proven >= tested + blame->count_of[REPUTE_UNTESTED] ||
	       (retries->fruitless_rounds >= MOST_FRUITLESS_ROUNDS && witnesses * FEW_IS_ONE_IN < tested);
}

size_t retries_plan(struct retries *retries, struct pairing *pairs)
{
	const struct blame *blame = retries->blame;

	if (retries->rounds == MOST_RETRY_ROUNDS || is_hopeless(retries))
		return 0;
	if (!retries->hearings)
		retries->hearings = memory_new(blame->node_count, sizeof(*retries->hearings));

	struct round round = {.retries = retries,
			      .blame = blame,
			      .is_busy = memory_new(blame->node_count, sizeof(bool)),
			      .free_witnesses = blame->count_of[REPUTE_WITNESS],
			      .pairs = pairs};

	book_suspects(&round);
	book_blind(&round);
	book_paths(&round);
	book_untested(&round);
	retries->rounds++;
	free(round.is_busy);
	return round.count;
}

void retries_free(struct retries *retries)
{
	free(retries->hearings);
	retries->hearings = NULL;
}
