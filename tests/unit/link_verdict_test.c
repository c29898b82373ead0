/* What a link test does to nodes and to the job; and what peers and switches tell it and the full check. */
#include <sys/param.h>

#include "policy/pairs/actions.h"
#include "policy/pairs/node_findings.h"
#include "policy/pairs/peer_result.h"
#include "policy/pairs/switches.h"
#include "tests/unit/simulated_fabric.h"
#include "tests/unit/support.h"

#define PORTS "ports: [{match: {link_layer: infiniband}, mtu: 4096}]"

enum check { FULL, LINK, CHECK_COUNT };

static struct simulated_fabric fabric;
static struct pair_check *const pair_check = &fabric.pair_check;
static unsigned short seed[3];

/* Without rules for speed. */
static void open_job(enum check check, size_t count)
{
	static const struct policy policy;

	fabric_open(&fabric, count);
	fabric_drop_rules(&fabric);
	pair_check->is_link_test = check == LINK;
	pair_check->policy = &policy;
}

static void use_groups(const char *groups)
{
	pair_check->policy = policy_from(formatted("{version: 1, groups: [%s]}", groups));
	for (size_t i = 0; i < fabric.count; i++) {
		pair_check->members[i].group = policy_group_of(pair_check->policy, pair_check->members[i].name);
		pair_check->members[i].is_expected = true;
	}
}

/* A digit for each node's leaf. */
static void open_on_leaves(enum check check, const char *leaves, bool are_known)
{
	open_job(check, strlen(leaves));
	use_groups("{" PORTS "}");
	for (size_t i = 0; leaves[i]; i++)
		fabric_plug(&fabric, i, (size_t)(leaves[i] - '0'), are_known);
}

static void open_plain(enum check check, size_t count)
{
	open_job(check, count);
	use_groups("{" PORTS "}");
}

static void set_uplink(size_t leaf, enum uplink uplink)
{
	for (size_t i = 0; i < fabric.count; i++)
		if (fabric.nodes[i].leaf == leaf)
			fabric.nodes[i].uplink = uplink;
}

static void set_rule(int32_t least_kbps)
{
	for (size_t i = 0; i < 2 * fabric.count; i++)
		fabric.nodes[i / 2].rails[i % 2].least_kbps = least_kbps;
}

static void have_all_passed_before(void)
{
	for (size_t i = 0; i < fabric.count; i++)
		pair_check->members[i].quick.has_passed_link_test = true;
}

/* As the coordinator goes about it. `wanted` is like "fail peer-transfer; drain n2; stop". Returns the rounds. */
static size_t expect_verdict(const char *row, const char *wanted, const char *part)
{
	struct actions actions = {0};
	char seen[256] = "";

	row = formatted("%s, %s", row, pair_check->is_link_test ? "link test" : "full check");
	pair_check_run(pair_check);
	node_findings_spare_lone_groups(pair_check);
	node_findings_add_for_gaps(pair_check, 1000, "");
	node_findings_apply_severities(pair_check, 0);
	actions_add_for_findings(&actions, pair_check);
	for (size_t i = 0; i < pair_check->node_finding_count; i++) {
		const struct finding *at = &pair_check->node_findings[i].finding;

		TEXT_JOIN(seen, "; ", formatted("%s %s", severity_name(at->severity), code_table[at->code].name));
	}
	for (const struct bad_node *at = actions.bad_nodes; at && at < actions.bad_nodes + actions.bad_node_count;
	     at++)
		TEXT_JOIN(seen, "; ", formatted("%s %s", at->drain_for ? "drain" : "avoid", at->node));
	if (actions.stops_job)
		TEXT_JOIN(seen, "; ", "stop");
	expect_text(row, seen, wanted);
	if (pair_check->node_finding_count)
		expect_part(row, pair_check->node_findings[0].finding.message, part);

	size_t rounds = pair_check->rounds;

	free(actions.bad_nodes);
	fabric_close(&fabric);
	return rounds;
}

static void a_pass_is_brief_stays_in_each_group_and_proves_every_node(NO_STATE)
{
	open_job(LINK, 8);
	use_groups("{nodes: 'n[1,3,5,7]', " PORTS "}, {" PORTS "}");
	/* A burst is not held to the rule. */
	set_rule(2 * FAST_KBPS);
	fabric.nodes[2].has_other_job = true;
	fabric.slow_kbps = FAST_KBPS;
	pair_check_run(pair_check);
	assert_int_equal(pair_check->rounds, 2);
	assert_int_equal(pair_check->pair_test_count, 8);
	assert_int_equal(pair_check->node_finding_count, 0);

	struct peer_result *results = peer_results_of(pair_check);

	for (size_t i = 0; i < 8; i++) {
		const struct pair_test *test = &pair_check->pair_tests[i];

		assert_true(test->is_brief && test->kind == PAIR_TEST_VERBS &&
			    test->pair.a % 2 == test->pair.b % 2);
		assert_true(results[i].is_proved && results[i].kbps[0] == NOT_KNOWN);
	}
	free(results);
	fabric_close(&fabric);
}

static void what_keeps_a_link_test_from_an_answer_is_no_finding(NO_STATE)
{
	open_plain(LINK, 5);
	pair_check->members[0].is_present = false;
	fabric.nodes[2].leaves_in_round = 1;
	expect_verdict("absent", "", "");
	open_plain(LINK, 4);
	fabric.last_round = 1;
	expect_verdict("out of time", "", "");
	open_plain(LINK, 4);
	fabric.nodes[1].slow_rails = 1;
	fabric.last_round = 2;
	expect_verdict("out of time after a slow burst", "", "");
}

static void a_node_with_another_policy_is_left_out(NO_STATE)
{
	open_plain(LINK, 5);
	pair_check->members[1].quick = (struct quick_result){true, .policy_hash = pair_check->policy->hash + 1};
	fabric.nodes[1].dead_rails = fabric.nodes[3].dead_rails = 1;
	assert_true(node_findings_policies_agree(pair_check));
	expect_verdict("the rest are tested", "fail peer-transfer; drain n3; stop", "fails with two");
}

static void a_failed_pair_is_judged_by_its_own_group(NO_STATE)
{
	open_job(LINK, 4);
	use_groups("{nodes: 'n[2-3]', mode: observe, " PORTS "}, {" PORTS "}");
	have_all_passed_before();
	fabric.nodes[3].dead_rails = 3;
	expect_verdict("it only observes", "fail peer-transfer", "neither end");
}

static void open_with_probation(void)
{
	open_plain(LINK, 4);
	set_rule(FAST_KBPS / 10 * 8);
	pair_check->members[1].quick.knows_peer_fault = true;
}

static void a_node_that_was_blamed_before_is_tested_thoroughly(NO_STATE)
{
	open_with_probation();
	fabric.nodes[1].slow_rails = 1;
	fabric.slow_kbps = FAST_KBPS / 10 * 6;
	expect_verdict("still below the rule", "fail peer-bandwidth; drain n1; stop", "57 Gb/s");
	open_with_probation();
	fabric.nodes[1].ucx_dead_rails = 1;
	expect_verdict("still without UCX", "fail peer-transfer; drain n1; stop", "UCX: no answer");
	for (size_t last_round = 0; last_round <= 3; last_round += 3) {
		open_with_probation();
		fabric.last_round = last_round;
		pair_check_run(pair_check);

		struct peer_result *results = peer_results_of(pair_check);

		for (size_t i = 0; i < 4; i++) {
			const struct pair_test *test = &pair_check->pair_tests[i];

			assert_int_equal(test->is_brief, test->pair.a != 1 && test->pair.b != 1);
			assert_int_equal(results[i].is_proved, i != 1 || !last_round);
		}
		free(results);
		fabric_close(&fabric);
	}
}

static void a_failure_is_mended_or_blamed_in_few_rounds(NO_STATE)
{
	open_plain(LINK, 4);
	fabric.nodes[2].largest_packet_bytes = 1024;
	assert_in_range(expect_verdict("jumbo frames", "fail peer-transfer; drain n2; stop", "two healthy"), 3, 4);
	open_plain(LINK, 2);
	fabric.nodes[1].largest_packet_bytes = 1024;
	assert_int_equal(expect_verdict("one of two", "warn peer-mtu", "UCX_RC_PATH_MTU=1024"), 3);
	open_plain(LINK, 4);
	fabric_set_mtu(&fabric, 3, 2048);
	assert_int_equal(expect_verdict("MTUs", "warn peer-mtu", "UCX_RC_PATH_MTU=2048"), 3);
	open_plain(LINK, 4);
	fabric.nodes[1].dead_rails = 2;
	expect_verdict("a dead rail", "fail peer-transfer; drain n1; stop", "mlx5_1:1 fails");
	open_job(LINK, 6);
	use_groups("{nodes: 'n[0-1]', " PORTS "}, {" PORTS "}");
	fabric.nodes[1].dead_rails = 1;
	assert_int_equal(expect_verdict("in a group of two", "warn peer-transfer", "neither end"), 3);
}

static void a_lower_mtu_is_no_mend_for_a_library_that_cannot_be_told(NO_STATE)
{
	static const struct {
		enum check check;
		bool drops_frames, has_passed;
		const char *verdict, *part;
	} rows[] = {
		{FULL, true, false, "fail peer-transfer; avoid n1; stop", "1024, which mends UCX but not nccl"},
		{LINK, true, true, "fail peer-transfer; avoid n1; stop", "1024, which mends UCX but not nccl"},
		{LINK, true, false, "warn peer-transfer", "1024, which mends UCX but not nccl"},
		{LINK, false, true, "warn peer-mtu", "lowered to UCX_RC_PATH_MTU=1024"},
	};

	foreach (rows) {
		open_job(row->check, 2);
		use_groups("{export: [ucx, nccl], " PORTS "}");
		if (row->has_passed)
			have_all_passed_before();
		if (row->drops_frames)
			fabric.nodes[1].largest_packet_bytes = 1024;
		else
			fabric_set_mtu(&fabric, 1, 1024);
		expect_verdict(row->verdict, row->verdict, row->part);
	}
}

static void with_nobody_to_blame_a_job_is_stopped_once_if_no_rail_is_left(NO_STATE)
{
	static const struct {
		const char *name;
		rail_set dead_rails;
		bool has_passed, was_restarted, is_on_probation;
		const char *verdict;
	} rows[] = {
		{"no rail", 3, true, false, false, "fail peer-transfer; avoid n1; stop"},
		{"on probation", 3, true, false, true, "fail peer-transfer; avoid n0; stop"},
		{"one rail", 1, true, false, false, "warn peer-transfer"},
		{"never passed", 3, false, false, false, "warn peer-transfer"},
		{"stopped before", 3, true, true, false, "warn peer-transfer"},
	};

	foreach (rows) {
		open_plain(LINK, 2);
		have_all_passed_before();
		fabric.nodes[0].dead_rails = row->dead_rails;
		pair_check->members[0].quick.knows_peer_fault = row->is_on_probation;
		pair_check->members[1].quick.has_passed_link_test = row->has_passed;
		pair_check->job_was_restarted = row->was_restarted;
		expect_verdict(row->name, row->verdict, "neither end can be blamed");
	}
}

static void a_choice_of_nodes_that_never_could_talk_drains_none(NO_STATE)
{
	open_plain(LINK, 4);
	fabric.nodes[3].island = 1;
	expect_verdict("an island", "warn peer-transfer", "n3 mlx5_0:1 fails with two healthy partners");
	open_plain(LINK, 4);
	fabric.nodes[3].island = 1;
	have_all_passed_before();
	expect_verdict("each has passed at home", "fail peer-transfer; avoid n3; stop",
		       "cabled to the same fabric");
	open_on_leaves(LINK, "0011", true);
	fabric.nodes[3].dead_rails = 3;
	expect_verdict("its switch has a healthy node", "fail peer-transfer; drain n3; stop", "fails with two");
	open_plain(LINK, 4);
	fabric.nodes[3].dead_rails = 3;
	pair_check->members[3].quick.knows_peer_fault = true;
	expect_verdict("a relapse", "fail peer-transfer; drain n3; stop", "fails with two");
}

static void a_lost_burst_drains_only_where_no_traffic_can_be_in_its_way(NO_STATE)
{
	for (int way = 0; way < 3; way++) {
		open_on_leaves(LINK, "0000", way != 1);
		fabric.nodes[1].loses_bursts = true;
		fabric.nodes[1].has_other_job = way == 2;
		expect_verdict(formatted("way %d", way),
			       way ? "warn peer-transfer" : "fail peer-transfer; drain n1; stop",
			       way ? "other jobs' traffic" : "a stream of WRITEs");
	}
}

static void slowness_needs_no_rule(NO_STATE)
{
	static const char *const drained = "fail peer-bandwidth; drain n1; stop";
	const struct {
		const char *name;
		size_t count;
		int divisor;
		const char *verdict, *part;
	} rows[] = {
		{"crawling", 4, 10, drained, "9.5 Gb/s to n2, want about 95 Gb/s like its peers"},
		{"one of three", 3, 10, drained, "mlx5_0:1 is slow with two healthy partners"},
		{"low", 4, 4, "warn peer-path", "n1 mlx5_0:1 is slow with two healthy partners: 23.8 Gb/s"},
		{"half", 4, 2, "", ""},
		{"one of two crawls", 2, 10, "warn peer-path", "from n1 mlx5_0:1 to n0 mlx5_0:1: 9.5 Gb/s"},
		{"one of two is low", 2, 4, "", ""},
	};

	for (enum check check = 0; check < CHECK_COUNT; check++) {
		foreach (rows) {
			open_plain(check, row->count);
			fabric.nodes[1].slow_rails = 1;
			fabric.nodes[1].faulty_way = ONLY_SENDING;
			fabric.slow_kbps = FAST_KBPS / row->divisor;
			expect_verdict(row->name, row->verdict, row->part);
		}
		open_plain(check, 4);
		fabric.nodes[1].slow_rails = 1;
		fabric.nodes[1].rails[0].flow_mbps = 10000;
		expect_verdict("a card of another rate", "", "");
		open_plain(check, 4);
		for (size_t i = 0; i < 4; i++)
			fabric.nodes[i].slow_rails = 2;
		expect_verdict("a slower rail", "", "");
		open_plain(check, 4);
		fabric.nodes[1].has_other_job = true;
		expect_verdict("another job", "", "");
		open_plain(check, 4);
		fabric.nodes[1].slow_rails = 1;
		set_rule(fabric.slow_kbps);
		expect_verdict("the rule allows it", "", "");
		open_plain(check, 4);
		fabric.nodes[1].slow_rails = 1;
		fabric.slow_kbps = FAST_KBPS / 4;
		set_rule(FAST_KBPS / 2);
		expect_verdict("the rule forbids it", drained, "want >=47.5 Gb/s");
	}
	open_plain(LINK, 2);
	fabric.nodes[1].slow_rails = 1;
	set_rule(FAST_KBPS);
	expect_verdict("only the rule shows it", "warn peer-path", "9 Gb/s, want >=95 Gb/s");
	open_plain(LINK, 4);
	fabric.nodes[1].slow_rails = 1;
	fabric.slow_links_drown = true;
	expect_verdict("too slow to be measured", "warn peer-transfer", "a stream of WRITEs");
}

static void traffic_on_uplinks_drains_no_node(NO_STATE)
{
	for (int i = 0; i < 2 * CHECK_COUNT; i++) {
		bool are_known = i % 2;

		open_on_leaves((enum check)(i / 2), "0001", are_known);
		set_uplink(1, UPLINK_BUSY);
		expect_verdict("alone on its leaf", "warn peer-path",
			       are_known ? "only across the uplinks of switch leaf1" : "other jobs' traffic");
	}
	open_on_leaves(LINK, "0001", false);
	set_uplink(1, UPLINK_BUSY);
	set_rule(FAST_KBPS / 2);
	expect_verdict("with a rule", "warn peer-path", "other jobs' traffic");
	open_on_leaves(LINK, "0000", true);
	fabric.nodes[1].has_busy_port = true;
	expect_verdict("on its own port", "warn peer-path", "other jobs' traffic");
	open_on_leaves(LINK, "000111", true);
	set_uplink(1, UPLINK_BUSY);
	fabric.slow_kbps = FAST_KBPS / 4;
	assert_int_equal(expect_verdict("merely oversubscribed", "", ""), 2);
}

static void what_failures_share_is_put_down_to_the_switches(NO_STATE)
{
	static const struct {
		const char *leaves;
		enum uplink uplink;
		const char *verdict, *part;
	} rows[] = {
		{"0011", UPLINK_DEAD, "warn peer-transfer",
		 "all 2 such pairs lie between switches leaf0 and leaf1"},
		{"01010101", UPLINK_DEAD, "warn peer-transfer",
		 "all 2 such pairs lie between switches leaf1 and leaf0"},
		{"001122", UPLINK_DEAD, "warn peer-transfer", "such pairs cross the uplinks of switch leaf1"},
		{"0010", UPLINK_DEAD, "warn peer-transfer", "only across the uplinks of switch leaf1"},
		{"01", UPLINK_DEAD, "warn peer-transfer", "these two are on switches leaf0 and leaf1"},
		{"0011", UPLINK_CRAWLS, "warn peer-path", "all 2 such pairs lie between switches leaf0 and leaf1"},
	};

	foreach (rows) {
		open_on_leaves(LINK, row->leaves, true);
		set_uplink(1, row->uplink);
		expect_verdict(row->leaves, row->verdict, row->part);
	}
	open_on_leaves(FULL, "0001", true);
	set_uplink(1, UPLINK_DEAD);
	expect_verdict("alone on its leaf", "fail peer-transfer; avoid n3; stop", "uplinks of switch leaf1");
	open_on_leaves(LINK, "00000111", true);
	fabric.nodes[5].dead_rails = fabric.nodes[6].dead_rails = 2;
	expect_verdict("most of a leaf", "warn peer-transfer", "such pairs have an end on switch leaf1-1");
	open_on_leaves(LINK, "0001", true);
	fabric.nodes[3].largest_packet_bytes = 1024;
	expect_verdict("the port or the uplinks drop jumbo frames", "warn peer-mtu", "UCX_RC_PATH_MTU=1024");
}

static void two_switches_of_one_name_are_told_apart(NO_STATE)
{
	const struct rail named = {.switch_name = "SwitchX"}, one = {.switch_name = "SwitchX", .switch_id = "0x1"},
			  other = {.switch_name = "SwitchX", .switch_id = "0x2"}, nameless = {.switch_id = "0x1"};

	assert_int_equal(switches_of(&one, &other), SWITCHES_DIFFER);
	assert_int_equal(switches_of(&one, &named), SWITCHES_SAME);
	assert_int_equal(switches_of(&one, &nameless), SWITCHES_SAME);
	assert_int_equal(switches_of(&named, &nameless), SWITCHES_NOT_KNOWN);

	char text[320];

	switches_describe((struct transfer){.from_rail = &one, .to_rail = &other}, ON_BOTH_SWITCHES, 2, text,
			  sizeof(text));
	expect_text("namesakes", text, "all 2 such pairs lie between switches SwitchX (0x1) and SwitchX (0x2)");
}

static size_t below(size_t limit)
{
	return (size_t)nrand48(seed) % limit;
}

/* Fivefold, as in the lab on a busy machine. */
static double even_noise(void)
{
	return 1 + 4 * erand48(seed);
}

/* One measurement in fifty is also stalled, up to a hundredfold. */
static double noise_with_stalls(void)
{
	return below(50) ? even_noise() : 1 + 99 * erand48(seed);
}

/* Many small jobs, and every so often one of up to 4,096 nodes. Leaves have two nodes or more, in any order. */
static void open_seeded(size_t number)
{
	seed[0] = seed[1] = seed[2] = (unsigned short)number;

	size_t count = number % 1000 == 1 ? 4096 : 3 + below(number % 16 ? 6 : 100);
	size_t leaves = 1 + below(count / 2), is_interleaved = below(2), are_known = below(2);

	open_job(number % 2 ? LINK : FULL, count);
	for (size_t i = 0; i < count; i++)
		fabric_plug(&fabric, i, is_interleaved ? i % leaves : i * leaves / count, are_known);
}

/* Closes the fabric. */
static size_t count_blamed(size_t number, int bad_node)
{
	size_t blamed = 0;

	pair_check_run(pair_check);
	for (size_t i = 0; i < pair_check->node_finding_count; i++) {
		int member = pair_check->node_findings[i].member;

		if (member != NO_MEMBER && member != bad_node)
			fail_msg("seed %zu: node %d is blamed: %s", number, member,
				 pair_check->node_findings[i].finding.message);
		if (member != NO_MEMBER && fabric.nodes[member].rails[0].switch_name[0])
			expect_part("its cable", pair_check->node_findings[i].finding.cable.switch_name,
				    fabric.nodes[member].rails[0].switch_name);
		blamed += member != NO_MEMBER;
	}
	fabric_close(&fabric);
	return blamed;
}

enum { SEEDS = 2000 };

static void noise_never_drains(NO_STATE)
{
	for (size_t number = 0; number < SEEDS; number++) {
		open_seeded(number);
		fabric.noise = number % 4 < 2 ? noise_with_stalls : even_noise;
		count_blamed(number, NO_MEMBER);
	}
}

/* Its burst was merely low, and then both its retries are stalled. */
static double stalled_retries(void)
{
	return pair_check->rounds <= 2 ? 1 : 2.5;
}

static double changing_ways(void)
{
	if (pair_check->rounds > 2)
		fabric.nodes[1].faulty_way = ONLY_SENDING;
	return 1;
}

static void a_port_must_be_as_slow_in_every_test(NO_STATE)
{
	open_on_leaves(LINK, "0000", true);
	fabric.nodes[1].slow_rails = 1;
	fabric.slow_kbps = FAST_KBPS / 4;
	fabric.noise = stalled_retries;
	expect_verdict("only in its retries", "warn peer-path", "9.5 Gb/s");
	open_on_leaves(LINK, "0000", true);
	fabric.nodes[1].slow_rails = 1;
	fabric.nodes[1].faulty_way = ONLY_RECEIVING;
	fabric.slow_kbps = FAST_KBPS / 4;
	fabric.noise = changing_ways;
	expect_verdict("low, but now one way and now the other", "", "");
}

static void a_bad_port_is_blamed_wherever_it_is_plugged_and_a_bad_uplink_never(NO_STATE)
{
	for (size_t number = 0; number < SEEDS / 2; number++) {
		open_seeded(number);

		size_t node = below(fabric.count);

		*(below(2) ? &fabric.nodes[node].slow_rails : &fabric.nodes[node].dead_rails) = RAIL(below(2));
		expect_number(formatted("seed %zu", number), (int64_t)count_blamed(number, (int)node), 1);
		open_seeded(number);
		/* Without the switches, only traffic can be told from a bad port. */
		set_uplink(fabric.nodes[node].leaf, fabric.nodes[0].rails[0].switch_name[0]
							    ? (enum uplink)(UPLINK_DEAD + below(3))
							    : UPLINK_BUSY);
		count_blamed(number, NO_MEMBER);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_pass_is_brief_stays_in_each_group_and_proves_every_node),
		TEST(what_keeps_a_link_test_from_an_answer_is_no_finding),
		TEST(a_node_with_another_policy_is_left_out),
		TEST(a_failed_pair_is_judged_by_its_own_group),
		TEST(a_node_that_was_blamed_before_is_tested_thoroughly),
		TEST(a_failure_is_mended_or_blamed_in_few_rounds),
		TEST(a_lower_mtu_is_no_mend_for_a_library_that_cannot_be_told),
		TEST(with_nobody_to_blame_a_job_is_stopped_once_if_no_rail_is_left),
		TEST(a_choice_of_nodes_that_never_could_talk_drains_none),
		TEST(a_lost_burst_drains_only_where_no_traffic_can_be_in_its_way),
		TEST(slowness_needs_no_rule),
		TEST(traffic_on_uplinks_drains_no_node),
		TEST(what_failures_share_is_put_down_to_the_switches),
		TEST(two_switches_of_one_name_are_told_apart),
		TEST(noise_never_drains),
		TEST(a_port_must_be_as_slow_in_every_test),
		TEST(a_bad_port_is_blamed_wherever_it_is_plugged_and_a_bad_uplink_never),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
