#include "policy/pairs/phase.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "policy/pairs/retries.h"
#include "policy/pairs/rings.h"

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
			.is_brief = pair_check->is_link_test && phase->question == QUESTION_TRANSFER,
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
	struct rings rings = {pair_check, .members = memory_new(pair_check->member_count, sizeof(*rings.members))};
	struct pairing *pairs = memory_new(pair_check->member_count, sizeof(*pairs));

	for (uint32_t i = 0; i < pair_check->member_count; i++)
		if (is_in_phase(phase, i))
			rings.members[rings.count++] = &pair_check->members[i];
	rings_arrange(&rings);
	for (size_t round = 0, count; (count = rings_plan(&rings, schedule, round, pairs)); round++) {
		if (pair_check->is_link_test)
			count = leave_out_suspects(phase, pairs, count);
		phase_run_round(phase, pairs, count, false, purpose);
	}
	free(pairs);
	free((void *)rings.members);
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
	const struct member *own = &pair_check->members[node], *other = &pair_check->members[partner];
	struct rail_test rail_tests[MOST_RAILS];
	size_t count =
		rings_join(pair_check, own, other) ? rail_tests_between(own, other, phase->kind, rail_tests) : 0;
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

static bool has_lost_every_rail(const struct phase *phase, const struct failure *failure)
{
	const struct pair_result *result = &failure->result;
	const struct member *members = phase->pair_check->members;

	return phase->question == QUESTION_TRANSFER && result->failed_rails[0] == result->rails[0] &&
	       (failure->is_repeated || phase->blame.failure_count > 1) &&
	       members[result->pair.a].quick.has_passed_link_test &&
	       members[result->pair.b].quick.has_passed_link_test;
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
		if (!outcome.with_no_rail && has_lost_every_rail(phase, failure))
			outcome.with_no_rail = pair_test;
		outcome.good_bytes = MIN(outcome.good_bytes, evidence_good_bytes(pair_test));
	}
	return outcome;
}

struct node_finding *phase_report_pairs(const struct phase *phase, const struct pair_test *example,
					size_t pair_count)
{
	struct findings one = {0};

	evidence_against_pairs(phase->pair_check->members, example, phase->question, pair_count, &one);

	struct node_finding *finding = pair_check_add_finding(phase->pair_check, NO_MEMBER, &one);

	finding->avoid = (int)example->pair.b;
	return finding;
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
		phase_report_pairs(phase, outcome.with_no_rail ? outcome.with_no_rail : outcome.example,
				   outcome.unexplained)
			->has_lost_every_rail = outcome.with_no_rail != NULL;
	blame_free(&phase->blame);
	return outcome;
}
