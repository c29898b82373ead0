#include "policy/pairs/outcome.h"

#include <sys/param.h>

#include "policy/pairs/doubts.h"
#include "policy/pairs/node_findings.h"

int outcome_node_to_avoid(const struct pair_check *pair_check, struct pairing pair)
{
	const struct quick_result *a = &pair_check->members[pair.a].quick, *b = &pair_check->members[pair.b].quick;

	return (int)(a->knows_peer_fault && !b->knows_peer_fault ? pair.a : pair.b);
}

bool outcome_has_lost_every_rail(const struct pair_check *pair_check, const struct pair_test *pair_test)
{
	bool has_lost = pair_check->members[pair_test->pair.a].quick.has_passed_link_test &&
			pair_check->members[pair_test->pair.b].quick.has_passed_link_test;

	for (const struct rail_test *at = pair_test->rail_tests;
	     at < pair_test->rail_tests + pair_test->rail_test_count; at++)
		has_lost &= at->from[0].outcome == PROBE_FAILED || at->from[1].outcome == PROBE_FAILED;
	return has_lost;
}

/* One brief failure alone may be a passing one. */
static bool has_lost_every_rail(const struct phase *phase, const struct failure *failure)
{
	return (failure->is_repeated || phase->blame.failure_count > 1) &&
	       outcome_has_lost_every_rail(phase->pair_check,
					   &phase->pair_check->pair_tests[failure->result.reference]);
}

/* NULL unless the failure is unexplained. Any busy fabric has paths that are low, or slow for one brief burst. */
static const struct pair_test *unexplained_test(const struct phase *phase, const struct failure *failure)
{
	const struct pair_test *pair_test = &phase->pair_check->pair_tests[failure->result.reference];
	bool matters = phase->question != QUESTION_SPEED ||
		       (!pair_test->is_brief && evidence_is_badly_slow(phase->pair_check, pair_test));

	return matters && blame_is_unexplained(&phase->blame, failure) ? pair_test : NULL;
}

struct phase_outcome phase_sum_up(const struct phase *phase)
{
	const struct blame *blame = &phase->blame;
	struct phase_outcome outcome = {.good_bytes = INT32_MAX, .unexplained.switch_traits = ~0U};
	struct failed_pairs *pairs = &outcome.unexplained;

	for (uint32_t i = 0; i < phase->pair_check->member_count; i++)
		outcome.blamed += blame_of_node(blame, i) != 0;
	for (size_t i = 0; i < blame->failure_count; i++) {
		const struct pair_test *pair_test = unexplained_test(phase, &blame->failures[i]);

		if (!pair_test)
			continue;
		if (pairs->count++ == 0)
			pairs->example = pair_test;
		if (!outcome.has_lost_every_rail && has_lost_every_rail(phase, &blame->failures[i])) {
			outcome.has_lost_every_rail = true;
			pairs->example = pair_test;
		}
		outcome.good_bytes = MIN(outcome.good_bytes, evidence_good_bytes(pair_test));
	}
	for (size_t i = 0; i < blame->failure_count; i++) {
		const struct pair_test *pair_test = unexplained_test(phase, &blame->failures[i]);

		if (pair_test)
			pairs->switch_traits &= evidence_switch_traits(phase->pair_check, pairs->example, pair_test,
								       phase->question);
	}
	return outcome;
}

struct node_finding *phase_report_pairs(const struct phase *phase, const struct failed_pairs *pairs)
{
	struct findings one = {0};

	evidence_against_pairs(phase->pair_check, pairs, phase->question, &one);

	struct node_finding *finding = pair_check_add_finding(phase->pair_check, NO_MEMBER, &one);

	finding->avoid = outcome_node_to_avoid(phase->pair_check, pairs->example->pair);
	return finding;
}

static void report_node(const struct phase *phase, uint32_t index)
{
	struct pair_check *pair_check = phase->pair_check;
	const struct member *member = &pair_check->members[index];
	const struct blame_node *node = &phase->blame.nodes[index];
	const struct pair_test *test = &pair_check->pair_tests[node->reference];
	struct findings one = {0};
	char doubt[192];

	evidence_against_node(pair_check, test, phase->question, index, RAIL(node->shown_rail), &one);

	struct node_finding *finding = pair_check_add_finding(pair_check, (int)index, &one);

	finding->moves_no_bytes =
		phase->question == QUESTION_TRANSFER && node->blamed_rails == rails_all(member->rail_count);
	finding->is_new_rule = phase->question == QUESTION_SPEED &&
			       evidence_meets_old_rule(pair_check, test, index, node->blamed_rails);
	pair_check->marks[index].is_blamed = !node->doubt;
	if (!node->doubt)
		return;
	doubt_describe(node->doubt, &member->rails[node->shown_rail], doubt, sizeof(doubt));
	node_finding_spare(pair_check, finding, doubt);
	finding->has_lost_every_rail = has_lost_every_rail(phase, blame_failure_of(&phase->blame, test->pair));
}

struct phase_outcome phase_conclude(struct phase *phase)
{
	struct phase_outcome outcome = phase_sum_up(phase);

	for (uint32_t i = 0; i < phase->blame.node_count && !phase->blame.has_shared_cause; i++) {
		struct blame_node *node = &phase->blame.nodes[i];

		if (!node->blamed_rails || node->doubt == DOUBT_SWITCH || node->doubt == DOUBT_NOISE)
			continue;
		report_node(phase, i);
		/* Its finding stands for its pairs. */
		node->doubt = DOUBT_NONE;
	}

	struct phase_outcome rest = phase_sum_up(phase);

	if (rest.unexplained.count)
		phase_report_pairs(phase, &rest.unexplained)->has_lost_every_rail = rest.has_lost_every_rail;
	blame_free(&phase->blame);
	return outcome;
}
