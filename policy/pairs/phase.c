#include "policy/pairs/phase.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "policy/pairs/doubts.h"
#include "policy/pairs/retries.h"
#include "policy/pairs/rings.h"
#include "policy/pairs/switches.h"

/* Nobody asked to wait for a link test. Two rounds blame a node. */
enum { MOST_LINK_TEST_RETRY_ROUNDS = 5 };

struct phase phase_begin(struct pair_check *pair_check, enum question question, int mtu_bytes)
{
	return (struct phase){pair_check, question, mtu_bytes, pair_check->pair_test_count,
			      .kind = PAIR_TEST_VERBS};
}

static bool takes_part(const struct member *member, unsigned kind)
{
	for (size_t i = 0; member->is_present && i < member->rail_count; i++)
		if (rail_offers(&member->rails[i], kind))
			return true;
	return false;
}

void phase_run_round(struct phase *phase, const struct pairing *pairs, size_t count, bool is_retry,
		     const char *purpose)
{
	struct pair_check *pair_check = phase->pair_check;
	size_t first = pair_check->pair_test_count;

	for (size_t i = 0; i < count && !pair_check->ran_out_of_time; i++) {
		const struct member *a = &pair_check->members[pairs[i].a], *b = &pair_check->members[pairs[i].b];
		struct rail_test rail_tests[MOST_RAILS];
		size_t rail_test_count =
			a->is_present && b->is_present ? rail_tests_between(a, b, phase->kind, rail_tests) : 0;

		if (rail_test_count == 0 || (is_retry && !rings_join(pair_check, a, b)))
			continue;
		pair_check->pair_tests =
			memory_grow(pair_check->pair_tests, pair_check->pair_test_count, sizeof(struct pair_test));
		pair_check->pair_tests[pair_check->pair_test_count++] = (struct pair_test){
			.pair = pairs[i],
			.kind = phase->kind,
			.kind_title = pair_check->kind_title(phase->kind),
			.mtu_bytes = phase->mtu_bytes,
			.is_brief =
				phase->question == QUESTION_TRANSFER && !pair_check_is_thorough(pair_check, a, b),
			.is_retry = is_retry,
			.rail_tests = memcpy(arena_new(&pair_check->arena, rail_test_count, sizeof(*rail_tests)),
					     rail_tests, rail_test_count * sizeof(*rail_tests)),
			.rail_test_count = rail_test_count,
		};
	}
	if (pair_check->pair_test_count == first)
		return;
	pair_check->rounds++;
	pair_check->ran_out_of_time = !pair_check->run_round(pair_check->context, pair_check->pair_tests + first,
							     pair_check->pair_test_count - first, purpose);
}

/* A node that has been blamed would spoil what its partners show of the next question. */
static bool is_in_phase(const struct phase *phase, uint32_t member)
{
	const struct pair_check *pair_check = phase->pair_check;

	return takes_part(&pair_check->members[member], phase->kind) && !pair_check->marks[member].is_blamed;
}

/* Each round with a failure lasts a timeout. Once there are healthy partners, suspects wait for their retries. */
static size_t leave_out_suspects(struct phase *phase, struct pairing *pairs, size_t count)
{
	size_t kept = 0;

	phase_review(phase);
	if (!phase->blame.count_of[NODE_HEALTHY])
		return count;
	for (size_t i = 0; i < count; i++)
		if (phase->blame.nodes[pairs[i].a].status != NODE_SUSPECT &&
		    phase->blame.nodes[pairs[i].b].status != NODE_SUSPECT)
			pairs[kept++] = pairs[i];
	return kept;
}

void phase_run_schedule(struct phase *phase, enum schedule schedule, const char *purpose)
{
	const struct pair_check *pair_check = phase->pair_check;
	struct rings rings = {pair_check, .nodes = memory_new(pair_check->member_count, sizeof(uint32_t))};
	struct pairing *pairs = memory_new(pair_check->member_count, sizeof(*pairs));

	for (uint32_t i = 0; i < pair_check->member_count; i++)
		if (is_in_phase(phase, i))
			rings.nodes[rings.count++] = i;
	rings_arrange(&rings);
	for (size_t round = 0, count; (count = rings_plan(&rings, schedule, round, pairs)); round++) {
		if (pair_check->is_link_test)
			count = leave_out_suspects(phase, pairs, count);
		phase_run_round(phase, pairs, count, false, purpose);
	}
	free(pairs);
	free(rings.nodes);
}

static void add_results(struct phase *phase, size_t first, bool are_own_retries)
{
	const struct pair_check *pair_check = phase->pair_check;

	for (size_t i = first; i < pair_check->pair_test_count; i++) {
		const struct pair_test *pair_test = &pair_check->pair_tests[i];
		struct pair_result result = {.pair = pair_test->pair, .is_retry = are_own_retries, .reference = i};

		for (size_t j = 0; j < 2 * pair_test->rail_test_count; j++)
			result.rails[j % 2] |= RAIL(pair_test->rail_tests[j / 2].rail[j % 2]);
		if (!pair_test->has_other_job)
			pair_check->marks[pair_test->pair.a].was_alone =
				pair_check->marks[pair_test->pair.b].was_alone = true;
		if (evidence_read(pair_check, pair_test, phase->question, result.failed_rails))
			blame_add_result(&phase->blame, &result);
	}
	for (uint32_t i = 0; i < pair_check->member_count; i++)
		phase->blame.nodes[i].is_gone |= !is_in_phase(phase, i);
	blame_review(&phase->blame);
}

void phase_review(struct phase *phase)
{
	blame_free(&phase->blame);
	blame_open(&phase->blame, phase->pair_check->member_count);
	add_results(phase, phase->first_pair_test, false);
}

static enum fitness fitness_of(const void *context, uint32_t node, rail_set rails, uint32_t partner)
{
	const struct phase *phase = context;
	const struct pair_check *pair_check = phase->pair_check;
	const struct member *own = &pair_check->members[node], *other = &pair_check->members[partner];
	struct rail_test rail_tests[MOST_RAILS];
	size_t count =
		rings_join(pair_check, own, other) ? rail_tests_between(own, other, phase->kind, rail_tests) : 0;
	rail_set shared = 0, untested = 0, across = 0;

	for (size_t i = 0; i < count; i++) {
		shared |= RAIL(rail_tests[i].rail[0]);
		if (switches_of(&own->rails[rail_tests[i].rail[0]], &other->rails[rail_tests[i].rail[1]]) ==
		    SWITCHES_DIFFER)
			across |= RAIL(rail_tests[i].rail[0]);
		untested |= RAIL(rail_tests[i].rail[1]) & ~phase->blame.nodes[partner].passed_rails;
	}
	if (!(rails ? rails & shared : shared))
		return FITNESS_NONE;
	if ((rails & ~shared) || untested || (rails & across))
		return FITNESS_POOR;
	/* Beside another job, only a failed transfer proves anything. */
	return phase->question == QUESTION_TRANSFER || pair_check->marks[partner].was_alone ? FITNESS_GOOD
											    : FITNESS_POOR;
}

void phase_retry_suspects(struct phase *phase)
{
	struct pair_check *pair_check = phase->pair_check;
	struct pairing *pairs = memory_new(pair_check->member_count, sizeof(*pairs));
	struct rings all = {pair_check, .nodes = memory_new(pair_check->member_count, sizeof(uint32_t))};

	for (; all.count < pair_check->member_count; all.count++)
		all.nodes[all.count] = (uint32_t)all.count;
	rings_arrange(&all);

	uint32_t *nearest = rings_find_nearest(&all);
	struct retries retries = {
		&phase->blame,
		fitness_of,
		phase,
		all.nodes,
		nearest,
		.most_rounds = pair_check->is_link_test ? MOST_LINK_TEST_RETRY_ROUNDS : MOST_RETRY_ROUNDS};
	size_t count;

	retries.retried_with = memory_new(pair_check->member_count, sizeof(*retries.retried_with));
	phase_review(phase);
	while (!pair_check->ran_out_of_time && (count = retries_plan(&retries, pairs))) {
		size_t first = pair_check->pair_test_count;

		phase_run_round(phase, pairs, count, true,
				phase->question == QUESTION_SPEED ? "retrying the slow" : "retrying suspects");
		add_results(phase, first, true);
	}
	doubts_review(pair_check, phase->question, &phase->blame);
	free(retries.retried_with);
	free(nearest);
	free(all.nodes);
	free(pairs);
}
