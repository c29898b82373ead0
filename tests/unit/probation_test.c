#include "policy/probation.h"

#include <sys/param.h>

#include "record/known_faults.h"
#include "tests/unit/support.h"

enum { MINUTE_MS = 60000, DAY_S = 24 * 3600, LEAF_NODES = 32, HEALTH_INTERVAL_MS = 5 * MINUTE_MS };

static void the_wait_grows_with_each_relapse_up_to_its_cap(NO_STATE)
{
	static const struct {
		int64_t hold_minutes;
		int relapses;
		int64_t least_minutes;
	} rows[] = {
		{10, 0, 30}, {10, 1, 120}, {10, 2, 480}, {10, 3, 1440},	   {10, 1000000, 1440},
		{0, 0, 0},   {0, 1, 120},  {60, 1, 720}, {43200, 0, 1440},
	};

	foreach (rows) {
		struct resume_rule rule = {.hold_ms = row->hold_minutes * MINUTE_MS};
		int64_t wait_ms = probation_wait_ms(&rule, row->relapses, "cn7"),
			least_ms = row->least_minutes * MINUTE_MS;

		expect_number(formatted("hold %d, relapse %d", (int)row->hold_minutes, row->relapses), wait_ms,
			      MIN(MAX(wait_ms, least_ms), 2 * least_ms));
	}
}

static void a_leafs_nodes_return_over_several_health_checks(NO_STATE)
{
	static const char *const prefixes[] = {"cn", "gpu-a0", "r12c3n"};

	foreach (prefixes) {
		int returns[13] = {0}, most = 0;

		for (int i = 1; i <= LEAF_NODES; i++) {
			int64_t wait_ms = probation_wait_ms(&(struct resume_rule){.hold_ms = 10LL * MINUTE_MS}, 0,
							    formatted("%s%02d", *row, i));
			int together = ++returns[wait_ms / HEALTH_INTERVAL_MS];

			most = MAX(most, together);
		}
		assert_in_range(most, 1, LEAF_NODES / 3);
	}
}

static void a_week_in_service_forgives_the_relapses(NO_STATE)
{
	struct probations probations = {0};
	int64_t now = 1772323200;

	assert_int_equal(probations_before(&probations, now), 0);
	for (int relapses = 1; relapses <= 5; relapses++, now += 8LL * DAY_S) {
		probations_add(&probations, now, now + 2LL * DAY_S);
		assert_int_equal(probations_before(&probations, now + 8LL * DAY_S), relapses);
	}
	now += DAY_S;
	assert_int_equal(probations_before(&probations, now), 0);
	probations_add(&probations, now, now);
	assert_int_equal(probations.count, 1);
}

static void a_node_on_probation_has_no_fault_but_expects_one_until_it_passes(NO_STATE)
{
	struct state state = {STATE_WRITE, scratch_folder(), "cn1"};
	struct finding blame = {.code = CODE_PEER_TRANSFER, .severity = SEVERITY_FAIL};

	for (int relapses = 0; relapses < 2; relapses++) {
		known_faults_mark(&state, 0, &(struct findings){&blame, 1});
		assert_true(known_faults_has_peer_fault(&state));
		known_faults_begin_probation(&state);
		known_faults_forget_absent(&state, &(struct findings){0}, false);
		assert_false(known_faults_exist(&state) || known_faults_has_peer_fault(&state));
		assert_true(known_faults_expect_peer_fault(&state));
	}
	known_faults_forget_absent(&state, &(struct findings){0}, true);
	assert_false(known_faults_expect_peer_fault(&state));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(the_wait_grows_with_each_relapse_up_to_its_cap),
		TEST(a_leafs_nodes_return_over_several_health_checks),
		TEST(a_week_in_service_forgives_the_relapses),
		TEST(a_node_on_probation_has_no_fault_but_expects_one_until_it_passes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
