/* What a full check does to nodes and to the job, from what it found on the simulated fabric. */
#include "policy/pairs/actions.h"
#include "policy/pairs/node_findings.h"
#include "tests/unit/simulated_fabric.h"
#include "tests/unit/support.h"

#define PORTS "ports: [{match: {link_layer: infiniband}, mtu: 4096}]"

static struct simulated_fabric fabric;
static struct member *members;

static void open_job(size_t count, const char *keys)
{
	const struct policy *policy = policy_from(formatted("{version: 1, %s}", keys));

	fabric_open(&fabric, count);
	fabric.pair_check.policy = policy;
	members = fabric.pair_check.members;
	for (size_t i = 0; i < count; i++) {
		members[i].group = policy_group_of(policy, members[i].name);
		members[i].is_expected = true;
		members[i].quick = (struct quick_result){.has_arrived = true, .policy_hash = policy->hash};
	}
}

/* `nodes` is like "drain avoid n2", and `why` is in the reason to stop the job, or NULL. Closes the fabric. */
static void expect_actions(const char *row, struct actions *actions, const char *nodes, const char *why)
{
	char seen[128] = "";

	for (size_t i = 0; i < actions->bad_node_count; i++) {
		const struct bad_node *at = &actions->bad_nodes[i];

		TEXT_JOIN(seen, "; ",
			  formatted("%s%s%s", at->drain_for ? "drain " : "", at->is_avoided ? "avoid " : "",
				    at->node));
	}
	expect_text(row, seen, nodes);
	(why ? expect_part : expect_text)(row, actions->stops_job ? actions->why : "", why ? why : "");
	free(actions->bad_nodes);
	*actions = (struct actions){0};
	fabric_close(&fabric);
}

static void findings_between_nodes_are_acted_on_by_the_nodes_own_group(NO_STATE)
{
	static const struct {
		const char *name, *keys;
		size_t count;
		bool is_booting;
		const char *nodes, *why;
	} rows[] = {
		{"blamed", "groups: [{" PORTS "}]", 4, false, "drain avoid n1",
		 "n1: peer-transfer: mlx5_0:1 fails"},
		{"just booted", "groups: [{" PORTS "}]", 4, true, "avoid n1", "n1: peer-transfer"},
		{"one of two", "groups: [{" PORTS "}]", 2, false, "avoid n1", "peer-transfer: from n0"},
		{"only exporting", "mode: export, groups: [{" PORTS "}]", 4, false, "", NULL},
		{"its group only exports", "groups: [{nodes: 'n[1-2]', mode: export, " PORTS "}, {" PORTS "}]", 4,
		 false, "", NULL},
		{"a warning", "severity: {peer-transfer: warn}, groups: [{" PORTS "}]", 4, false, "", NULL},
		{"only a drain", "severity: {peer-transfer: drain}, groups: [{" PORTS "}]", 4, false, "drain n1",
		 NULL},
		{"alone in its group", "groups: [{nodes: n1, " PORTS "}, {" PORTS "}]", 4, false, "avoid n1",
		 "no other node of its group"},
	};

	foreach (rows) {
		struct actions actions = {0};

		open_job(row->count, row->keys);
		fabric.nodes[1].dead_rails = 1;
		members[1].quick.is_booting = row->is_booting;
		pair_check_run(&fabric.pair_check);
		node_findings_spare_lone_groups(&fabric.pair_check);
		node_findings_apply_severities(&fabric.pair_check, 0);
		actions_add_for_findings(&actions, &fabric.pair_check);
		expect_actions(row->name, &actions, row->nodes, row->why);
	}
}

static void an_absent_node_or_another_policy_stops_nothing(NO_STATE)
{
	struct actions actions = {0};

	open_job(4, "groups: [{" PORTS "}]");
	assert_true(node_findings_policies_agree(&fabric.pair_check));
	fabric.nodes[2].leaves_in_round = 1;
	pair_check_run(&fabric.pair_check);
	node_findings_add_for_gaps(&fabric.pair_check, 1000, "");
	members[3].quick.policy_hash++;
	assert_false(node_findings_policies_agree(&fabric.pair_check));
	assert_int_equal(fabric.pair_check.node_finding_count, 2);
	expect_part("absent", fabric.pair_check.node_findings[0].finding.message, "n2 did not take part");
	expect_part("policy", fabric.pair_check.node_findings[1].finding.message, "n0 and n3 have different");
	actions_add_for_findings(&actions, &fabric.pair_check);
	expect_actions("both", &actions, "", NULL);
}

static void each_quick_result_counts_and_the_first_failure_is_the_reason(NO_STATE)
{
	static const struct finding old = {CODE_FIRMWARE, SEVERITY_DRAIN, .message = "is old"},
				    down = {CODE_PORT_DOWN, SEVERITY_FAIL, .message = "is down"};
	struct actions actions = {0};

	open_job(4, "groups: [{" PORTS "}]");
	members[1].quick = (struct quick_result){.worst = &old, .drain_for = &old};
	members[2].quick = (struct quick_result){.worst = &down, .stops_job = true};
	members[3].quick = (struct quick_result){.worst = &down, .drain_for = &down, .stops_job = true};
	for (size_t i = 0; i < fabric.count; i++)
		actions_add_for_quick_result(&actions, &members[i]);
	expect_actions("quick", &actions, "drain n1; avoid n2; drain avoid n3", "n2: port-down: is down");

	/* What is said of "the node" is said of the first to drain. */
	open_job(3, "groups: [{" PORTS "}]");
	members[1].quick = (struct quick_result){.worst = &old, .drain_for = &old};
	members[2].quick = (struct quick_result){
		.worst = &down, .drain_for = &down, .stops_job = true, .fault.has_no_link = true};
	for (size_t i = 0; i < fabric.count; i++)
		actions_add_for_quick_result(&actions, &members[i]);
	assert_true(actions.why_is_of_first_drain && actions.fault.has_no_link && !actions.fault.is_new);
	expect_actions("the reason first", &actions, "drain avoid n2; drain n1", "n2: port-down: is down");
}

static const char *fault_text(const struct fault *fault)
{
	return formatted("%s%s%s", fault->is_new ? "new" : "known", fault->leaves_no_port ? ", no port" : "",
			 fault->moves_no_bytes ? ", no bytes" : "");
}

static void conclude(struct actions *actions)
{
	node_findings_spare_lone_groups(&fabric.pair_check);
	node_findings_apply_severities(&fabric.pair_check, 0);
	actions_add_for_findings(actions, &fabric.pair_check);
}

static void only_a_newly_blamed_node_without_a_working_rail_moves_no_bytes(NO_STATE)
{
	static const struct {
		const char *name;
		size_t count;
		rail_set dead, slow, ucx_dead;
		bool is_known;
		const char *fault, *nodes;
	} rows[] = {
		{"one rail", 4, 1, 0, 0, false, "new, no port", "drain avoid n1"},
		{"every rail", 4, 3, 0, 0, false, "new, no port, no bytes", "drain avoid n1"},
		{"again", 4, 3, 0, 0, true, "known, no port", "drain avoid n1"},
		{"slow", 4, 0, 3, 0, false, "new, no port", "drain avoid n1"},
		{"only UCX", 4, 0, 0, 3, false, "new, no port", "drain avoid n1"},
		{"nobody is blamed", 2, 3, 0, 0, true, "new", "avoid n1"},
	};

	foreach (rows) {
		struct actions actions = {0};

		open_job(row->count, "groups: [{" PORTS "}]");
		fabric.nodes[1].dead_rails = row->dead;
		fabric.nodes[1].slow_rails = row->slow;
		fabric.nodes[1].ucx_dead_rails = row->ucx_dead;
		members[0].quick.knows_peer_fault = members[1].quick.knows_peer_fault = row->is_known;
		pair_check_run(&fabric.pair_check);
		conclude(&actions);
		expect_text(row->name, fault_text(&actions.fault), row->fault);
		expect_actions(row->name, &actions, row->nodes, "peer-");
	}
}

static void a_node_that_is_as_fast_as_when_it_passed_stops_no_job(NO_STATE)
{
	static const struct {
		const char *name;
		struct old_rule old_rule;
		bool stops_job;
	} rows[] = {
		{"a lower rule", {true, 5000000, NOT_KNOWN}, false},
		{"no rule", {true, NOT_KNOWN, NOT_KNOWN}, false},
		{"too slow for the old rule too", {true, 10000000, NOT_KNOWN}, true},
		{"it has not passed", {0}, true},
	};

	foreach (rows) {
		struct actions actions = {0};

		open_job(4, "groups: [{" PORTS "}]");
		fabric.nodes[1].slow_rails = 2;
		fabric.nodes[1].rails[1].old_rule = row->old_rule;
		pair_check_run(&fabric.pair_check);
		conclude(&actions);
		expect_number(row->name, strstr(actions.why, POLICY_CHANGED) == NULL, row->stops_job);
		expect_actions(row->name, &actions, row->stops_job ? "drain avoid n1" : "drain n1",
			       row->stops_job ? "n1: peer-bandwidth" : NULL);
	}
}

static void a_lower_mtu_holds_on_every_node_or_on_none(NO_STATE)
{
	for (int all_confirm = 0; all_confirm <= 1; all_confirm++) {
		const char *row = all_confirm ? "all confirm" : "one does not";
		struct actions actions = {0};

		open_job(2, "groups: [{" PORTS "}]");
		fabric.nodes[1].largest_packet_bytes = 1024;
		pair_check_run(&fabric.pair_check);
		members[0].has_confirmed_mtu = true;
		members[1].has_confirmed_mtu = all_confirm;
		pair_check_require_confirmed_mtu(&fabric.pair_check);
		conclude(&actions);
		expect_number(row, fabric.pair_check.lowered_mtu_bytes, all_confirm ? 1024 : NOT_KNOWN);
		expect_text(row, fault_text(&actions.fault), all_confirm ? "known" : "new");
		expect_actions(row, &actions, "",
			       all_confirm ? NULL : "1024 would mend it, but n1 did not confirm that");
	}
}

static void the_working_rails_of_a_node_that_lost_a_card_meet_their_like(NO_STATE)
{
	struct actions actions = {0};
	struct rail_test tests[MOST_RAILS];

	open_job(2, "groups: [{" PORTS "}]");
	members[1].rails++;
	members[1].rail_count = 1;
	members[1].rails[0].position = NOT_KNOWN;
	assert_int_equal(rail_tests_between(&members[0], &members[1], PAIR_TEST_VERBS, tests), 1);
	assert_int_equal(tests[0].rail[0], 1);
	members[1].rails[0].slot = 77;
	assert_int_equal(rail_tests_between(&members[0], &members[1], PAIR_TEST_VERBS, tests), 0);
	expect_actions("none", &actions, "", NULL);
}

static void a_lower_mtu_must_be_able_to_reach_every_rank(NO_STATE)
{
	static const struct {
		const char *group; /* of n1 */
		bool is_expected;
		struct job job;
		bool can;
	} rows[] = {
		{"nodes: n1, " PORTS, true, {.wants_settings = true}, true},
		{"nodes: n1, " PORTS, true, {.wants_settings = false}, false},
		{"nodes: n1, " PORTS, true, {.wants_settings = true, .is_heterogeneous = true}, false},
		{"nodes: n1, " PORTS, false, {.wants_settings = true}, false},
		{"nodes: n1, ports: []", false, {.wants_settings = true}, true},
		{"nodes: n1, mode: observe, " PORTS, true, {.wants_settings = true}, false},
		{"nodes: n1, export: [nccl], " PORTS, true, {.wants_settings = true}, false},
		{"nodes: n7, " PORTS, false, {.wants_settings = true}, false},
	};

	foreach (rows) {
		open_job(2, formatted("groups: [{nodes: n0, " PORTS "}, {%s}]", row->group));
		members[1].is_expected = row->is_expected;
		expect_number(row->group, mtu_can_reach_every_rank(&row->job, members, 2), row->can);
		fabric_close(&fabric);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(findings_between_nodes_are_acted_on_by_the_nodes_own_group),
		TEST(an_absent_node_or_another_policy_stops_nothing),
		TEST(each_quick_result_counts_and_the_first_failure_is_the_reason),
		TEST(only_a_newly_blamed_node_without_a_working_rail_moves_no_bytes),
		TEST(a_node_that_is_as_fast_as_when_it_passed_stops_no_job),
		TEST(a_lower_mtu_holds_on_every_node_or_on_none),
		TEST(the_working_rails_of_a_node_that_lost_a_card_meet_their_like),
		TEST(a_lower_mtu_must_be_able_to_reach_every_rank),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
