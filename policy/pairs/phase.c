#include "policy/pairs/phase.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "policy/pairs/retries.h"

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

		if (rail_test_count == 0)
			continue;
		pair_check->pair_tests =
			memory_grow(pair_check->pair_tests, pair_check->pair_test_count, sizeof(struct pair_test));
		pair_check->pair_tests[pair_check->pair_test_count++] = (struct pair_test){
			.pair = pairs[i],
			.kind = phase->kind,
			.kind_title = pair_check->kind_title(phase->kind),
			.mtu_bytes = phase->mtu_bytes,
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

void phase_run_schedule(struct phase *phase, enum schedule schedule, const char *purpose)
{
	const struct pair_check *pair_check = phase->pair_check;
	uint32_t *places = memory_new(pair_check->member_count, sizeof(*places));
	struct pairing *pairs = memory_new(pair_check->member_count, sizeof(*pairs));
	size_t count = 0;

	for (uint32_t i = 0; i < pair_check->member_count; i++)
		if (is_in_phase(phase, i))
			places[count++] = i;
	for (size_t round = 0; round < rounds_count(schedule, count); round++) {
		size_t pair_count = rounds_plan(schedule, count, round, pairs);

		for (size_t i = 0; i < pair_count; i++)
			pairs[i] = (struct pairing){places[pairs[i].a], places[pairs[i].b]};
		phase_run_round(phase, pairs, pair_count, false, purpose);
	}
	free(pairs);
	free(places);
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
		if (evidence_read(pair_check->members, pair_test, phase->question, result.failed_rails))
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
	struct rail_test rail_tests[MOST_RAILS];
	size_t count = rail_tests_between(&pair_check->members[node], &pair_check->members[partner], phase->kind,
					  rail_tests);
	rail_set shared = 0, untested = 0;

	for (size_t i = 0; i < count; i++) {
		shared |= RAIL(rail_tests[i].rail[0]);
		untested |= RAIL(rail_tests[i].rail[1]) & ~phase->blame.nodes[partner].passed_rails;
	}
	if (!(rails ? rails & shared : shared))
		return FITNESS_NONE;
	if ((rails & ~shared) || untested)
		return FITNESS_POOR;
	/* Beside another job, only a failed transfer proves anything. */
	return phase->question == QUESTION_TRANSFER || pair_check->marks[partner].was_alone ? FITNESS_GOOD
											    : FITNESS_POOR;
}

void phase_retry_suspects(struct phase *phase)
{
	struct pair_check *pair_check = phase->pair_check;
	struct pairing *pairs = memory_new(pair_check->member_count, sizeof(*pairs));
	struct retries retries = {.blame = &phase->blame, .fitness = fitness_of, .context = phase};
	size_t count;

	retries.retried_with = memory_new(pair_check->member_count, sizeof(*retries.retried_with));
	phase_review(phase);
	while (!pair_check->ran_out_of_time && (count = retries_plan(&retries, pairs))) {
		size_t first = pair_check->pair_test_count;

		phase_run_round(phase, pairs, count, true,
				phase->question == QUESTION_SPEED ? "retrying the slow" : "retrying suspects");
		add_results(phase, first, true);
	}
	free(retries.retried_with);
	free(pairs);
}

struct phase_outcome phase_sum_up(const struct phase *phase)
{
	struct phase_outcome outcome = {.good_bytes = INT32_MAX};

	for (uint32_t i = 0; i < phase->pair_check->member_count; i++)
		outcome.blamed += blame_of_node(&phase->blame, i) != 0;
	for (size_t i = 0; i < phase->blame.failure_count; i++) {
		const struct failure *failure = &phase->blame.failures[i];
		const struct pair_test *pair_test = &phase->pair_check->pair_tests[failure->result.reference];

		if (!blame_is_unexplained(&phase->blame, failure))
			continue;
		if (outcome.unexplained++ == 0)
			outcome.example = pair_test;
		outcome.good_bytes = MIN(outcome.good_bytes, evidence_good_bytes(pair_test));
	}
	return outcome;
}

void phase_report_pairs(const struct phase *phase, const struct pair_test *example, size_t pair_count)
{
	struct findings one = {0};

	evidence_against_pairs(phase->pair_check->members, example, phase->question, pair_count, &one);
	pair_check_add_finding(phase->pair_check, NO_MEMBER, &one)->avoid = (int)example->pair.b;
}

struct phase_outcome phase_conclude(struct phase *phase)
{
	struct pair_check *pair_check = phase->pair_check;
	struct phase_outcome outcome = phase_sum_up(phase);
	struct findings one = {0};

	for (uint32_t i = 0; i < pair_check->member_count; i++) {
		rail_set rails = blame_of_node(&phase->blame, i);

		if (!rails)
			continue;

		const struct pair_test *test = &pair_check->pair_tests[phase->blame.nodes[i].reference];

		evidence_against_node(pair_check->members, test, phase->question, i, rails, &one);

		struct node_finding *blame = pair_check_add_finding(pair_check, (int)i, &one);

		blame->moves_no_bytes = phase->question == QUESTION_TRANSFER &&
					rails == rails_all(pair_check->members[i].rail_count);
		blame->is_new_rule = phase->question == QUESTION_SPEED &&
				     evidence_meets_old_rule(pair_check->members, test, i, rails);
		pair_check->marks[i].is_blamed = true;
	}
	if (outcome.example)
		phase_report_pairs(phase, outcome.example, outcome.unexplained);
	blame_free(&phase->blame);
	return outcome;
}
