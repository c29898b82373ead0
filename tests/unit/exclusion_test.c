#include "policy/exclusion.h"
#include "tests/unit/support.h"

/* Disk, sockets, cores and threads. */
#define ALIKE 50, 2, 4, 1

static void a_stand_in_surely_serves(NO_STATE)
{
	static const struct node_resources own = {8, 100, "fast", "gpu:1", ALIKE};
	static const struct {
		struct node_resources other, needed;
		bool serves;
	} rows[] = {
		{{8, 100, NULL, NULL, ALIKE}, {16, 200, NULL, NULL, ALIKE}, true},
		{{4, 50, NULL, NULL, ALIKE}, {4, 50, NULL, NULL, ALIKE}, true},
		{{4, 100, NULL, NULL, ALIKE}, {5, 50, NULL, NULL, ALIKE}, false},
		{{8, 50, NULL, NULL, ALIKE}, {4, 51, NULL, NULL, ALIKE}, false},
		{{8, 100, "slow", NULL, ALIKE}, {1, 1, "a", NULL, ALIKE}, false},
		{{8, 100, "fast", NULL, ALIKE}, {1, 1, "a", "", ALIKE}, false},
		{{8, 100, "fast", "gpu:1", ALIKE}, {1, 1, "a", "", ALIKE}, true},
		{{8, 100, NULL, NULL, 49, 2, 4, 1}, {1, 1, NULL, NULL, ALIKE}, false},
		{{8, 100, NULL, NULL, 50, 1, 8, 1}, {1, 1, NULL, NULL, ALIKE}, false},
		{{8, 100, NULL, NULL, 0, 1, 1, 1}, {1, 1, NULL, NULL, 0, 0, 0, 0}, true},
	};

	foreach (rows)
		expect_number(formatted("row %td", row - rows), node_can_stand_in(&row->other, &own, &row->needed),
			      row->serves);
}

static void only_a_node_that_is_up_and_open_to_the_job_counts(NO_STATE)
{
	static const struct slurm_node rows[] = {
		{"drained", .is_drained = true},     {"down", .is_down = true},
		{"silent", .is_unanswering = true},  {"off", .is_powered_down = true},
		{"rebooting", .is_rebooting = true}, {"another's", .is_reserved = true},
	};

	foreach (rows)
		expect_number(row->name, node_is_up_for_job(row, false), false);
	assert_true(node_is_up_for_job(&(struct slurm_node){.is_busy = true}, false));
	assert_true(node_is_up_for_job(&(struct slurm_node){.is_reserved = true}, true));
}

static void an_exclusion_lasts_only_with_its_fault_and_for_max_wait(NO_STATE)
{
	const struct policy *policy = policy_from("{version: 1, groups: [{mode: export}]}");

	assert_int_equal(exclusion_lifetime_s(policy, &policy->settings, true), 3600);
	assert_int_equal(exclusion_lifetime_s(policy, &policy->settings, false), 0);
	assert_int_equal(exclusion_lifetime_s(policy, &policy->groups.items->settings, true), 0);
	assert_int_equal(exclusion_lifetime_s(NULL, &default_settings, true), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_stand_in_surely_serves),
		TEST(only_a_node_that_is_up_and_open_to_the_job_counts),
		TEST(an_exclusion_lasts_only_with_its_fault_and_for_max_wait),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
