#include "policy/pairs/peer_result.h"

#include <stdlib.h>
#include <sys/param.h>

#include "policy/pairs/evidence.h"

static void note_pair_test(const struct pair_check *pair_check, const struct pair_test *pair_test,
			   struct peer_result *peer_results, rail_set *passed_rails)
{
	rail_set failed[2];
	uint32_t ends[] = {pair_test->pair.a, pair_test->pair.b};
	bool is_clean = evidence_read(pair_check, pair_test, QUESTION_TRANSFER, failed) && !failed[0] &&
			!evidence_is_badly_slow(pair_check, pair_test);

	for (size_t i = 0; i < 2 * pair_test->rail_test_count; i++) {
		const struct rail_test *rail_test = &pair_test->rail_tests[i / 2];
		int32_t *best = &peer_results[ends[i % 2]].kbps[rail_test->rail[i % 2]];

		/* Beside another job, the figure says nothing of the node. A brief one can't be compared with
		 * others. */
		if (!pair_test->has_other_job && !pair_test->is_brief)
			*best = MAX(*best, MIN(rail_test->from[0].kbps, rail_test->from[1].kbps));
		passed_rails[ends[i % 2]] |= is_clean ? RAIL(rail_test->rail[i % 2]) : 0;
	}
}

/* A link test makes no finding of a test that gave no answer, but a node that was blamed before needs them all. */
static void require_answers(const struct pair_check *pair_check, struct peer_result *peer_results)
{
	const struct member *members = pair_check->members;
	rail_set failed[2];

	for (size_t i = 0; i < pair_check->member_count; i++)
		peer_results[i].is_proved &= !members[i].quick.knows_peer_fault || !pair_check->ran_out_of_time;
	for (size_t i = pair_check->first_current; i < pair_check->pair_test_count; i++) {
		const struct pair_test *test = &pair_check->pair_tests[i];

		if (test->kind == PAIR_TEST_VERBS || evidence_read(pair_check, test, QUESTION_MIDDLEWARE, failed))
			continue;
		peer_results[test->pair.a].is_proved &= !members[test->pair.a].quick.knows_peer_fault;
		peer_results[test->pair.b].is_proved &= !members[test->pair.b].quick.knows_peer_fault;
	}
}

struct peer_result *peer_results_of(const struct pair_check *pair_check)
{
	struct peer_result *peer_results = memory_new(pair_check->member_count, sizeof(*peer_results));
	rail_set *passed_rails = memory_new(pair_check->member_count, sizeof(*passed_rails));
	bool is_in_doubt = false;

	for (size_t i = 0; i < pair_check->member_count * MOST_RAILS; i++)
		peer_results[i / MOST_RAILS].kbps[i % MOST_RAILS] = NOT_KNOWN;
	for (size_t i = pair_check->first_current; i < pair_check->pair_test_count; i++)
		if (pair_check->pair_tests[i].kind == PAIR_TEST_VERBS)
			note_pair_test(pair_check, &pair_check->pair_tests[i], peer_results, passed_rails);
	/* Beside another job a failure blames nobody, but it is no pass either. */
	for (size_t i = pair_check->first_current; i < pair_check->pair_test_count; i++)
		is_in_doubt |= evidence_good_bytes(&pair_check->pair_tests[i]) != INT32_MAX &&
			       pair_check->pair_tests[i].has_other_job;
	for (const struct node_finding *at = pair_check->node_findings;
	     at < pair_check->node_findings + pair_check->node_finding_count; at++) {
		is_in_doubt = true;
		if (at->member != NO_MEMBER) {
			peer_results[at->member].is_blamed = true;
			peer_results[at->member].finding = at->finding;
		}
	}
	for (size_t i = 0; i < pair_check->member_count; i++)
		peer_results[i].is_proved = !is_in_doubt && passed_rails[i] &&
					    passed_rails[i] == rails_all(pair_check->members[i].rail_count);
	if (pair_check->is_link_test)
		require_answers(pair_check, peer_results);
	free(passed_rails);
	return peer_results;
}
