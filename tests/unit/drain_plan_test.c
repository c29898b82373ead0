#include "policy/drain_plan.h"
#include "tests/unit/support.h"

/*
 * A letter a node, from n0 on: . is idle, a has an admin's drain, r only an admin's reason, x is down, and a digit
 * is the time of a drain of ours.
 */
static struct slurm_nodes cluster_from(const char *letters)
{
	static struct slurm_node nodes[10];

	for (size_t i = 0; letters[i]; i++) {
		bool is_ours = letters[i] >= '0' && letters[i] <= '9';

		nodes[i] = (struct slurm_node){.reason_time = letters[i],
					       .has_our_reason = is_ours,
					       .is_drained = is_ours || letters[i] == 'a',
					       .is_down = letters[i] == 'x'};
		TEXT_FORMAT(nodes[i].name, "n%zu", i);
		TEXT_COPY(nodes[i].reason, letters[i] == '.' ? "" : "some reason");
	}
	return (struct slurm_nodes){nodes, strlen(letters)};
}

static const struct drain_rules *budget_of(const char *budget)
{
	return &policy_from(formatted("{version: 1, groups: [], drain: {budget: %s}}", budget))->drain;
}

static void plans_within_the_budget_and_around_others_reasons(NO_STATE)
{
	static const struct {
		const char *cluster;
		enum severity severity;
		enum drain_state first, second;
	} rows[] = {
		{"....", SEVERITY_FAIL, DRAIN_PROVISIONAL, DRAIN_PROVISIONAL},
		{"....", SEVERITY_DRAIN, DRAIN_PROVISIONAL, DRAIN_OVER_BUDGET},
		{"..1.", SEVERITY_FAIL, DRAIN_PROVISIONAL, DRAIN_OVER_BUDGET},
		{"..12", SEVERITY_FAIL, DRAIN_OVER_BUDGET, DRAIN_OVER_BUDGET},
		{"..ax", SEVERITY_FAIL, DRAIN_PROVISIONAL, DRAIN_PROVISIONAL},
		{"ax..", SEVERITY_FAIL, DRAIN_ALREADY_OUT, DRAIN_ALREADY_OUT},
		{"r.1.", SEVERITY_FAIL, DRAIN_FOREIGN_REASON, DRAIN_PROVISIONAL},
		{"", SEVERITY_FAIL, DRAIN_UNREACHABLE, DRAIN_UNREACHABLE},
	};

	foreach (rows) {
		struct slurm_nodes cluster = cluster_from(row->cluster);
		struct drain drains[] = {{.node = "n0", .severity = row->severity},
					 {.node = "n1", .severity = row->severity}};

		drain_plan(budget_of("2"), &cluster, drains, COUNT_OF(drains));
		expect_number(row->cluster, drains[0].state, row->first);
		expect_number(row->cluster, drains[1].state, row->second);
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

	foreach (rows) {
		struct slurm_nodes cluster = cluster_from(row->cluster);

		expect_number(row->cluster,
			      drain_rank(budget_of("2"), &cluster,
					 &(struct drain){.node = "n2", .severity = SEVERITY_FAIL}),
			      row->of_n2);
	}
}

static void broken_nodes_come_first(NO_STATE)
{
	struct finding old = {.code = CODE_FIRMWARE, .severity = SEVERITY_DRAIN, .message = "is old"};
	struct finding dead = {.code = CODE_PORT_DOWN, .severity = SEVERITY_FAIL, .message = "is down"};
	struct bad_node bad[] = {
		{.node = "old", .drain_for = &old}, {.node = "avoided"}, {.node = "dead", .drain_for = &dead}};
	struct drain drains[COUNT_OF(bad)];

	assert_int_equal(
		drain_list(&(struct action_request){.bad_nodes = bad, .bad_node_count = COUNT_OF(bad)}, 7, drains),
		2);
	expect_text(drains[0].node, drains[0].reason, "fabric: port-down is down (job 7)");
	expect_text(drains[1].node, drains[1].reason, "fabric: firmware is old (job 7)");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(plans_within_the_budget_and_around_others_reasons),
		TEST(ranks_by_time_and_then_by_name),
		TEST(broken_nodes_come_first),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
