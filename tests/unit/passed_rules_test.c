/* What a node remembers of the speed rules under which it passed between nodes. */
#include "record/passed_rules.h"
#include "tests/unit/support.h"

static void each_rail_finds_its_own_rule_again(NO_STATE)
{
	struct state state = {STATE_WRITE, scratch_folder(), "n1"};
	struct rail passed[] = {{.slot = 1, .least_kbps = 10, .most_latency_ns = NOT_KNOWN},
				{.slot = 2, .least_kbps = NOT_KNOWN, .most_latency_ns = 20}};
	struct rail now[] = {{.slot = 2}, {.slot = 0}};

	passed_rules_load(&state, now, COUNT_OF(now));
	assert_false(now[0].old_rule.is_known);
	passed_rules_store(&state, passed, COUNT_OF(passed));
	passed_rules_load(&state, now, COUNT_OF(now));
	assert_true(now[0].old_rule.is_known);
	assert_int_equal(now[0].old_rule.least_kbps, NOT_KNOWN);
	assert_int_equal(now[0].old_rule.most_latency_ns, 20);
	assert_false(now[1].old_rule.is_known);
}

int main(void)
{
	const struct CMUnitTest tests[] = {TEST(each_rail_finds_its_own_rule_again)};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
