#include "policy/drain_plan.h"
#include "tests/unit/support.h"

/*
 * A letter a node, from n0 on: . is idle, a has an admin's drain, r only an admin's reason, x is down, m in
 * maintenance, u powering up, z powered down, and Z that with a drain of ours. A digit is the time of a drain of
 * ours.
 */
static struct fleet fleet_from(const char *letters, const char *keys)
{
	struct slurm_node *nodes = memory_new(strlen(letters) + 1, sizeof(*nodes));

	for (size_t i = 0; letters[i]; i++) {
		bool is_ours = strchr("0123456789Z", letters[i]);

		nodes[i] = (struct slurm_node){.reason_time = letters[i],
					       .has_our_reason = is_ours,
					       .is_drained = is_ours || letters[i] == 'a',
					       .is_down = letters[i] == 'x',
					       .is_in_maintenance = letters[i] == 'm',
					       .is_powering_up = letters[i] == 'u',
					       .is_powered_down = strchr("zZ", letters[i])};
		TEXT_FORMAT(nodes[i].name, "n%zu", i);
		TEXT_COPY(nodes[i].reason, strchr(".mzu", letters[i]) ? "" : "some reason");
	}
	return fleet_open(policy_from(formatted("{version: 1, %s}", keys)),
			  (struct slurm_nodes){nodes, strlen(letters)});
}

#define TWO "drain: {budget: 2}, groups: []"
#define HALF "drain: {budget: 50%}, groups: []"
#define ONE_OF_THREE "drain: {budget: 3}, groups: [{nodes: 'n[0-2]', drain: {budget: 1}}, {}]"

static void plans_within_the_budgets_and_around_others_reasons(NO_STATE)
{
	static const struct {
		const char *cluster, *keys;
		enum severity severity;
		enum drain_state first, second;
	} rows[] = {
		{"....", TWO, SEVERITY_FAIL, DRAIN_PROVISIONAL, DRAIN_PROVISIONAL},
		{"....", TWO, SEVERITY_DRAIN, DRAIN_PROVISIONAL, DRAIN_OVER_BUDGET},
		{"..1.", TWO, SEVERITY_FAIL, DRAIN_PROVISIONAL, DRAIN_OVER_BUDGET},
		{"..12", TWO, SEVERITY_FAIL, DRAIN_OVER_BUDGET, DRAIN_OVER_BUDGET},
		{"..ax", TWO, SEVERITY_FAIL, DRAIN_PROVISIONAL, DRAIN_PROVISIONAL},
		{"ax..", TWO, SEVERITY_FAIL, DRAIN_ALREADY_OUT, DRAIN_ALREADY_OUT},
		{"r.1.", TWO, SEVERITY_FAIL, DRAIN_FOREIGN_REASON, DRAIN_PROVISIONAL},
		{"m.1.", TWO, SEVERITY_FAIL, DRAIN_IN_MAINTENANCE, DRAIN_PROVISIONAL},
		{"u.1.", TWO, SEVERITY_FAIL, DRAIN_POWERING_UP, DRAIN_PROVISIONAL},
		{"", TWO, SEVERITY_FAIL, DRAIN_UNREACHABLE, DRAIN_UNREACHABLE},
		{"....", HALF, SEVERITY_FAIL, DRAIN_PROVISIONAL, DRAIN_PROVISIONAL},
		{"..zzzz", HALF, SEVERITY_FAIL, DRAIN_PROVISIONAL, DRAIN_OVER_BUDGET},
		{"..ZZ", TWO, SEVERITY_FAIL, DRAIN_PROVISIONAL, DRAIN_PROVISIONAL},
		{"..ZZZ", TWO, SEVERITY_FAIL, DRAIN_PROVISIONAL, DRAIN_OVER_BUDGET},
		{"...1..", ONE_OF_THREE, SEVERITY_FAIL, DRAIN_PROVISIONAL, DRAIN_OVER_BUDGET},
		{"..1...", ONE_OF_THREE, SEVERITY_FAIL, DRAIN_OVER_BUDGET, DRAIN_OVER_BUDGET},
		{"...123", ONE_OF_THREE, SEVERITY_FAIL, DRAIN_OVER_BUDGET, DRAIN_OVER_BUDGET},
	};
	static struct spent_budget spent;

	foreach (rows) {
		struct fleet fleet = fleet_from(row->cluster, row->keys);

		expect_number(row->cluster,
			      drain_plan(&fleet, &(struct drain){.node = "n0", .severity = row->severity}, &spent),
			      row->first);
		expect_number(row->cluster,
			      drain_plan(&fleet, &(struct drain){.node = "n1", .severity = row->severity}, &spent),
			      row->second);
		fleet_close(&fleet);
	}
}

static void ranks_by_time_and_then_by_name(NO_STATE)
{
	static const struct {
		const char *cluster;
		enum drain_state of_n2;
	} rows[] = {
		{"..1.", DRAIN_DONE},	     {"2212", DRAIN_DONE},	  {"1.11", DRAIN_DONE},
		{"111.", DRAIN_OVER_BUDGET}, {"1.21", DRAIN_OVER_BUDGET}, {"..a.", DRAIN_ALREADY_OUT},
		{"....", DRAIN_UNREACHABLE}, {"", DRAIN_UNREACHABLE},
	};
	static struct spent_budget spent;

	foreach (rows) {
		struct fleet fleet = fleet_from(row->cluster, TWO);

		expect_number(row->cluster,
			      drain_rank(&fleet, &(struct drain){.node = "n2", .severity = SEVERITY_FAIL}, &spent),
			      row->of_n2);
		fleet_close(&fleet);
	}
}

/* Those that rank later are about to step back, and their going must not look like room. */
static void a_spent_budget_is_remembered_by_its_first_holders(NO_STATE)
{
	struct fleet fleet = fleet_from(".4132", TWO);
	static struct spent_budget spent;

	assert_false(budget_has_room(&fleet, fleet.nodes.items, SEVERITY_FAIL, &spent));
	assert_int_equal(spent.holder_count, 2);
	expect_part("holders", "n2 n4 n2", formatted("%s %s", spent.holders[0].name, spent.holders[1].name));
	assert_true(spent_budget_covers(&spent, fleet.policy, "n9", SEVERITY_DRAIN));
	assert_false(budget_holder_has_changed(spent.holders, &fleet.nodes.items[2]));
	assert_true(budget_holder_has_changed(spent.holders, &fleet.nodes.items[0]));
	fleet_close(&fleet);

	fleet = fleet_from(".1..", ONE_OF_THREE);
	assert_false(budget_has_room(&fleet, fleet.nodes.items, SEVERITY_DRAIN, &spent));
	assert_true(spent_budget_covers(&spent, fleet.policy, "n2", SEVERITY_DRAIN));
	assert_false(spent_budget_covers(&spent, fleet.policy, "n2", SEVERITY_FAIL));
	assert_false(spent_budget_covers(&spent, fleet.policy, "n3", SEVERITY_DRAIN));
	fleet_close(&fleet);
}

static void the_pause_before_another_load_grows_with_the_cluster_and_with_each_refusal(NO_STATE)
{
	static const struct spent_budget large = {.cluster_nodes = 10000}, small = {.cluster_nodes = 4};

	assert_int_equal(spent_budget_pause_ms(&large, 1, 0), 600000);
	assert_int_equal(spent_budget_pause_ms(&large, 1, 600000), 1200000);
	assert_int_equal(spent_budget_pause_ms(&large, 2, 0), 1200000);
	assert_int_equal(spent_budget_pause_ms(&large, 99, 0), 6 * 3600000);
	assert_int_equal(spent_budget_pause_ms(&small, 1, 0), 240);
}

static void broken_nodes_come_first(NO_STATE)
{
	struct finding old = {.code = CODE_FIRMWARE, .severity = SEVERITY_DRAIN, .message = "is old"};
	struct finding dead = {.code = CODE_PORT_DOWN, .severity = SEVERITY_FAIL, .message = "is down"};
	struct bad_node bad[] = {
		{.node = "old", .drain_for = &old}, {.node = "avoided"}, {.node = "dead", .drain_for = &dead}};
	struct drain drains[COUNT_OF(bad)];

	assert_int_equal(drain_list(&(struct action_request){.bad_nodes = bad, .bad_node_count = COUNT_OF(bad)}, 7,
				    false, drains),
			 2);
	expect_text(drains[0].node, drains[0].reason, "fabric: port-down is down (job 7)");
	expect_text(drains[1].node, drains[1].reason, "fabric: firmware is old (job 7)");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(plans_within_the_budgets_and_around_others_reasons),
		TEST(ranks_by_time_and_then_by_name),
		TEST(a_spent_budget_is_remembered_by_its_first_holders),
		TEST(the_pause_before_another_load_grows_with_the_cluster_and_with_each_refusal),
		TEST(broken_nodes_come_first),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
