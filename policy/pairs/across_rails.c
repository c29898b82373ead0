#include "policy/pairs/across_rails.h"

enum { MOST_LIKE_RAILS = 4 * MOST_RAILS };

static const struct rail *rail_at(const struct pair_check *pair_check, const struct pair_test *pair_test,
				  size_t rail_test, int end)
{
	return &pair_check->members[pairing_end(pair_test->pair, end)]
			.rails[pair_test->rail_tests[rail_test].rail[end]];
}

static bool has_passed(const struct rail_test *rail_test)
{
	return rail_test->from[0].outcome == PROBE_PASSED && rail_test->from[1].outcome == PROBE_PASSED;
}

/* Returns how many rail tests there are across the RoCE rails on which `like` has passed. */
static size_t plan_across(const struct pair_check *pair_check, const struct pair_test *like,
			  struct rail_test *rail_tests)
{
	const uint8_t *passed[MOST_RAILS];
	size_t count = 0;

	if (like->kind != PAIR_TEST_VERBS || !pair_check->members[like->pair.a].is_present ||
	    !pair_check->members[like->pair.b].is_present)
		return 0;
	for (size_t i = 0; i < like->rail_test_count; i++)
		if (has_passed(&like->rail_tests[i]) && rail_at(pair_check, like, i, 0)->is_roce)
			passed[count++] = like->rail_tests[i].rail;
	for (size_t i = 0; i < count; i++)
		rail_tests[i] = (struct rail_test){.rail = {passed[i][0], passed[(i + 1) % count][1]}};
	return count > 1 ? count : 0;
}

static bool has_node(struct pairing pair, uint32_t node)
{
	return pair.a == node || pair.b == node;
}

/* With the fewest nodes of `tried`, and then the furthest apart: rails may be joined only within a rack. */
static const struct pair_test *choose_pair(const struct pair_check *pair_check, const struct pair_test *tried)
{
	const struct pair_test *best = NULL;
	struct rail_test rail_tests[MOST_RAILS];
	uint64_t best_score = 0;

	for (size_t i = pair_check->first_current; i < pair_check->pair_test_count; i++) {
		const struct pair_test *at = &pair_check->pair_tests[i];
		uint64_t new_nodes =
			tried ? (uint64_t)!has_node(tried->pair, at->pair.a) + !has_node(tried->pair, at->pair.b)
			      : 2;
		uint64_t score = new_nodes << 32 | (uint32_t)(at->pair.b - at->pair.a);

		if (new_nodes && score > best_score && plan_across(pair_check, at, rail_tests)) {
			best = at;
			best_score = score;
		}
	}
	return best;
}

static enum crossing try_pair(const struct pair_check *pair_check, const struct pair_test *like)
{
	struct rail_test rail_tests[MOST_RAILS];
	struct pair_test across = {
		.pair = like->pair,
		.kind = PAIR_TEST_VERBS,
		.kind_title = like->kind_title,
		.mtu_bytes = like->mtu_bytes,
		.is_brief = true,
		.is_across = true,
		.rail_tests = rail_tests,
		.rail_test_count = plan_across(pair_check, like, rail_tests),
	};
	size_t passed = 0, failed = 0;

	if (!pair_check->run_round(pair_check->context, &across, 1, "across rails"))
		return CROSSING_UNKNOWN;
	for (const struct rail_test *at = rail_tests; at < rail_tests + across.rail_test_count; at++) {
		passed += has_passed(at);
		failed += at->from[0].outcome == PROBE_FAILED || at->from[1].outcome == PROBE_FAILED;
	}
	if (failed > 1)
		return CROSSING_FAILS;
	return passed + 1 >= across.rail_test_count && passed ? CROSSING_WORKS : CROSSING_UNKNOWN;
}

static enum crossing try_pairs(const struct pair_check *pair_check)
{
	const struct pair_test *first = choose_pair(pair_check, NULL), *second;
	enum crossing crossing = first ? try_pair(pair_check, first) : CROSSING_UNKNOWN;

	if (crossing == CROSSING_FAILS && (second = choose_pair(pair_check, first)))
		return try_pair(pair_check, second);
	return crossing;
}

static bool most_remember_failure(const struct pair_check *pair_check)
{
	size_t with_roce = 0, remembering = 0;

	for (const struct member *at = pair_check->members; at < pair_check->members + pair_check->member_count;
	     at++) {
		bool has_roce = false, remembers = false;

		for (size_t i = 0; at->is_present && i < at->rail_count; i++) {
			has_roce |= at->rails[i].is_roce;
			remembers |= at->rails[i].has_failed_across;
		}
		with_roce += has_roce;
		remembering += remembers;
	}
	/* A node that is alone speaks for no other. */
	return with_roce > 1 && 2 * remembering > with_roce;
}

/* As two nodes must that have lost different rails. */
static bool has_passed_between_subnets(const struct pair_check *pair_check)
{
	for (size_t i = 0; i < pair_check->pair_test_count; i++) {
		const struct pair_test *at = &pair_check->pair_tests[i];

		for (size_t j = 0; j < at->rail_test_count; j++) {
			uint64_t a = rail_at(pair_check, at, j, 0)->subnet,
				 b = rail_at(pair_check, at, j, 1)->subnet;

			if (a && b && a != b && has_passed(&at->rail_tests[j]))
				return true;
		}
	}
	return false;
}

/* The first of each fabric and position. */
struct like_rails {
	const struct rail *items[MOST_LIKE_RAILS];
	size_t count;
};

static enum like_subnets compare_with_like_rail(struct like_rails *seen, const struct rail *rail)
{
	if (!rail->subnet || rail->position == NOT_KNOWN)
		return SUBNETS_UNKNOWN;
	for (size_t i = 0; i < seen->count; i++)
		if (seen->items[i]->fabric == rail->fabric && seen->items[i]->position == rail->position)
			return seen->items[i]->subnet == rail->subnet ? SUBNETS_SHARED : SUBNETS_DIFFER;
	if (seen->count == MOST_LIKE_RAILS)
		return SUBNETS_UNKNOWN;
	seen->items[seen->count++] = rail;
	return SUBNETS_SHARED;
}

static enum like_subnets compare_subnets(const struct pair_check *pair_check)
{
	struct like_rails seen = {.count = 0};
	bool knows_all = true;

	for (const struct member *at = pair_check->members; at < pair_check->members + pair_check->member_count;
	     at++) {
		knows_all &= at->is_present || (at->group && !group_has_job_ports(at->group));
		for (size_t i = 0; at->is_present && i < at->rail_count; i++) {
			enum like_subnets subnets = at->rails[i].is_roce
							    ? compare_with_like_rail(&seen, &at->rails[i])
							    : SUBNETS_SHARED;

			if (subnets == SUBNETS_DIFFER)
				return SUBNETS_DIFFER;
			knows_all &= subnets == SUBNETS_SHARED;
		}
	}
	if (has_passed_between_subnets(pair_check))
		return SUBNETS_DIFFER;
	return knows_all ? SUBNETS_SHARED : SUBNETS_UNKNOWN;
}

struct rail_reach across_rails_try(const struct pair_check *pair_check)
{
	struct rail_reach reach = {.subnets = compare_subnets(pair_check)};

	if (!pair_check->ran_out_of_time && !(pair_check->is_link_test && most_remember_failure(pair_check)))
		reach.crossing = try_pairs(pair_check);
	reach.was_tested = reach.crossing != CROSSING_UNKNOWN;
	if (!reach.was_tested && most_remember_failure(pair_check))
		reach.crossing = CROSSING_FAILS;
	return reach;
}
