/* Who meets whom and on which rails, and what a pair check says in the cases that matter most. */
#include "policy/pairs/peer_result.h"
#include "policy/pairs/summary.h"
#include "tests/unit/judged_node.h"
#include "tests/unit/simulated_fabric.h"
#include "tests/unit/support.h"

enum { MOST_NODES = 17 };

static void count_partners(enum schedule schedule, size_t nodes, int partners[MOST_NODES])
{
	uint32_t has_met[MOST_NODES] = {0};

	for (size_t round = 0; round < rounds_count(schedule, nodes); round++) {
		struct pairing *pairs = memory_new(nodes / 2, sizeof(*pairs));
		size_t count = rounds_plan(schedule, nodes, round, pairs);
		uint32_t busy = 0;

		assert_true(count > 0);
		for (const struct pairing *at = pairs; at < pairs + count; at++) {
			assert_true(at->a < at->b && at->b < nodes);
			assert_false(busy & (BIT(at->a) | BIT(at->b)));
			assert_false(has_met[at->a] & BIT(at->b));
			busy |= BIT(at->a) | BIT(at->b);
			has_met[at->a] |= BIT(at->b);
			partners[at->a]++;
			partners[at->b]++;
		}
		free(pairs);
	}
}

static void each_schedule_gives_its_partners_once_and_one_at_a_time(NO_STATE)
{
	assert_int_equal(rounds_count(SCHEDULE_ALL, 0) + rounds_count(SCHEDULE_TWO_PARTNERS, 1), 0);
	assert_int_equal(rounds_count(SCHEDULE_TWO_PARTNERS, 4096), 2);
	for (size_t nodes = 2; nodes <= MOST_NODES; nodes++) {
		int one[MOST_NODES] = {0}, two[MOST_NODES] = {0}, all[MOST_NODES] = {0};

		count_partners(SCHEDULE_ONE_PARTNER, nodes, one);
		count_partners(SCHEDULE_TWO_PARTNERS, nodes, two);
		count_partners(SCHEDULE_ALL, nodes, all);
		for (size_t i = 0; i < nodes; i++) {
			assert_int_equal(one[i], i == 0 && nodes % 2 ? 2 : 1);
			assert_int_equal(two[i], nodes == 2 ? 1 : 2);
			assert_int_equal(all[i], nodes - 1);
		}
	}
}

/* "a0 b1": a fabric's letter and a position. A capital means no UCX. */
static struct member member_from(const char *text, struct rail *rails)
{
	struct member member = {.rails = rails};

	for (char word[4]; text_next_item(&text, ' ', word, sizeof(word));)
		rails[member.rail_count++] = (struct rail){.fabric = (uint64_t)(word[0] | ' '),
							   .position = word[1],
							   .kinds = word[0] & ' ' ? BIT(PAIR_TEST_UCX) : 0};
	return member;
}

static void like_rails_meet(NO_STATE)
{
	static const struct {
		const char *a, *b;
		unsigned kind;
		const char *rail_tests;
	} rows[] = {
		{"a0 a1", "a1 a0", PAIR_TEST_VERBS, " 0-1 1-0"},
		{"a0 a1 a2", "a0 a2", PAIR_TEST_VERBS, " 0-0 2-1"},
		{"a0", "a1 a2", PAIR_TEST_VERBS, " 0-0"},
		{"a0 b0", "b1 a0", PAIR_TEST_VERBS, " 0-1 1-0"},
		{"a0", "b0", PAIR_TEST_VERBS, ""},
		{"A0 a1", "a0 a1", PAIR_TEST_VERBS, " 0-0 1-1"},
		{"A0 a1", "a0 a1", PAIR_TEST_UCX, " 1-1"},
	};

	foreach (rows) {
		struct rail rails[2][MOST_RAILS];
		struct member a = member_from(row->a, rails[0]), b = member_from(row->b, rails[1]);
		struct rail_test rail_tests[MOST_RAILS];
		char seen[64] = "";

		for (size_t i = 0, count = rail_tests_between(&a, &b, row->kind, rail_tests); i < count; i++)
			TEXT_APPEND(seen, " %d-%d", rail_tests[i].rail[0], rail_tests[i].rail[1]);
		expect_text(formatted("%s with %s", row->a, row->b), seen, row->rail_tests);
	}
}

static void a_rail_keeps_its_position_and_takes_the_middlewares_mtu(NO_STATE)
{
	static const struct {
		const char *rule, *ports, *forced_mtu, *rails;
	} rows[] = {
		{"", "ok mtu-1024", NULL, " mlx5_0:1 0 4096 -1 mlx5_1:1 1 1024 -1"},
		{", count: 1, bandwidth: 80%", "down ok", NULL, " mlx5_1:1 1 4096 160000000"},
		{"", "ok mtu-1024", "2048", " mlx5_0:1 0 2048 -1 mlx5_1:1 1 1024 -1"},
		{"", "connectx3+mlx4 no-rc", NULL, " mlx5_0:1 0 2048 -1"},
		{", use: health", "ok", NULL, ""},
		{", use: both", "ok ok", NULL, " mlx5_0:1 0 4096 -1 mlx5_1:1 1 4096 -1"},
		{", count: 2", "ok", NULL, " mlx5_0:1 -1 4096 -1"},
	};

	foreach (rows) {
		const struct policy *policy = policy_from(
			formatted("{version: 1, groups: [{name: g, ports: [{match: {link_layer: infiniband}%s}]}]}",
				  row->rule));
		struct judged_node node;
		struct variables variables = {0};
		struct rail rails[MOST_RAILS];
		char seen[128] = "";

		judged_node_open(&node, policy, node_from(row->ports), NULL);
		variables_set(&variables, "UCX_RC_PATH_MTU", row->forced_mtu);
		for (size_t i = 0, count = rails_of_node(&node.inputs, &variables, rails); i < count; i++)
			TEXT_APPEND(seen, " %s %d %d %d", rails[i].label, rails[i].position, rails[i].mtu_bytes,
				    rails[i].least_kbps);
		expect_text(row->ports, seen, row->rails);
		variables_free(&variables);
		judged_node_close(&node);
	}
}

static struct simulated_fabric fabric;

/* `findings` is like "n2 peer-transfer; peer-mtu", and `part` is in the first. Closes the fabric. */
static void expect_pair_check(const char *row, const char *findings, const char *part, int lowered_mtu_bytes)
{
	const struct pair_check *pair_check = &fabric.pair_check;
	char seen[256] = "";

	pair_check_run(&fabric.pair_check);
	for (size_t i = 0; i < pair_check->node_finding_count; i++) {
		const struct node_finding *at = &pair_check->node_findings[i];
		const char *node = at->member == NO_MEMBER ? "" : formatted("n%d ", at->member);

		TEXT_JOIN(seen, "; ", formatted("%s%s", node, code_table[at->finding.code].name));
	}
	expect_text(row, seen, findings);
	if (pair_check->node_finding_count)
		expect_part(row, pair_check->node_findings[0].finding.message, part);
	expect_number(row, pair_check->lowered_mtu_bytes, lowered_mtu_bytes);
	fabric_close(&fabric);
}

static void open_with_jumbo_dropper(size_t count)
{
	fabric_open(&fabric, count);
	fabric.nodes[1].largest_packet_bytes = 1024;
}

static void a_port_that_drops_jumbo_frames_is_blamed_or_worked_around(NO_STATE)
{
	open_with_jumbo_dropper(4);
	expect_pair_check("four nodes", "n1 peer-transfer", "mlx5_0:1 fails with two healthy partners", NOT_KNOWN);
	open_with_jumbo_dropper(2);
	expect_pair_check("two nodes", "peer-mtu", "lowered to UCX_RC_PATH_MTU=1024", 1024);
	open_with_jumbo_dropper(2);
	fabric.pair_check.may_lower_mtu = false;
	expect_pair_check("may not lower", "peer-transfer", "neither end can be blamed", NOT_KNOWN);
	open_with_jumbo_dropper(2);
	fabric.last_round = 3;
	expect_pair_check("no time to show it", "peer-transfer", "neither end can be blamed", NOT_KNOWN);
	open_with_jumbo_dropper(2);
	fabric.nodes[1].largest_packet_bytes = 2048;
	fabric.nodes[0].rails[1].mtu_bytes = fabric.nodes[1].rails[1].mtu_bytes = 1024;
	expect_pair_check("another rail carries less still", "peer-mtu", "lowered", 1024);
}

static void open_with_odd_mtu(size_t count)
{
	fabric_open(&fabric, count);
	fabric.nodes[count - 1].rails[1].mtu_bytes = 2048;
}

static void differing_mtus_are_nobodys_fault(NO_STATE)
{
	open_with_odd_mtu(4);
	expect_pair_check("mended", "peer-mtu", "at path MTUs 4096 and 2048: remote invalid request error", 2048);
	open_with_odd_mtu(6);
	fabric.pair_check.members[0].rail_count = 1;
	expect_pair_check("on a rail that the first node lacks", "peer-mtu", "to n5 mlx5_1:1", 2048);
	open_with_odd_mtu(2);
	fabric.nodes[0].largest_packet_bytes = 1024;
	expect_pair_check("lowered twice", "peer-mtu", "lowered to UCX_RC_PATH_MTU=1024", 1024);
	open_with_odd_mtu(4);
	fabric.pair_check.may_lower_mtu = false;
	expect_pair_check("may not lower", "peer-transfer", "remote invalid request error", NOT_KNOWN);
	open_with_odd_mtu(2);
	fabric.last_round = 2;
	expect_pair_check("no time to show it", "peer-transfer", "remote invalid request error", NOT_KNOWN);
	open_with_odd_mtu(4);
	fabric.pair_check.may_lower_mtu = false;
	fabric.nodes[3].leaves_in_round = 1;
	expect_pair_check("never seen to fail", "", "", NOT_KNOWN);
}

static void slowness_counts_only_if_it_lasts(NO_STATE)
{
	fabric_open(&fabric, 4);
	fabric.nodes[2].slow_rails = 2;
	expect_pair_check("one node", "n2 peer-bandwidth", "mlx5_1:1 is slow with two healthy partners: 9 Gb/s",
			  NOT_KNOWN);
	fabric_open(&fabric, 8);
	fabric.nodes[0].slow_rails = fabric.nodes[2].slow_rails = fabric.nodes[3].slow_rails = 1;
	fabric_break_path(&fabric, 0, 4);
	expect_pair_check("a healthy partner out of reach",
			  "n0 peer-bandwidth; n2 peer-bandwidth; n3 peer-bandwidth", "slow", NOT_KNOWN);
	fabric_open(&fabric, 2);
	fabric.nodes[1].slow_rails = 1;
	expect_pair_check("one of two", "peer-path", "9 Gb/s, want >=80 Gb/s", NOT_KNOWN);
	fabric_open(&fabric, 4);
	fabric.nodes[2].has_other_job = true;
	expect_pair_check("a neighbouring job", "", "", NOT_KNOWN);
	for (size_t count = 2; count <= 9; count++) {
		fabric_open(&fabric, count);
		fabric.congested_rounds = rounds_count(SCHEDULE_TWO_PARTNERS, count);
		expect_pair_check(formatted("%zu nodes in each other's way", count), "", "", NOT_KNOWN);
	}
}

static void a_fault_in_one_direction_is_found_and_its_direction_named(NO_STATE)
{
	for (enum way way = ONLY_SENDING; way <= ONLY_RECEIVING; way++) {
		const char *toward = way == ONLY_SENDING ? "to n" : "from n";

		fabric_open(&fabric, 4);
		fabric.nodes[2].faulty_way = way;
		fabric.nodes[2].dead_rails = 2;
		expect_pair_check("dead", "n2 peer-transfer",
				  formatted("mlx5_1:1 fails with two healthy partners; %s", toward), NOT_KNOWN);
		fabric_open(&fabric, 4);
		fabric.nodes[2].faulty_way = way;
		fabric.nodes[2].slow_rails = 1;
		expect_pair_check("slow", "n2 peer-bandwidth", formatted("9 Gb/s %s", toward), NOT_KNOWN);
		fabric_open(&fabric, 4);
		fabric.nodes[2].faulty_way = way;
		fabric.nodes[2].ucx_dead_rails = 1;
		expect_pair_check("UCX", "n2 peer-transfer", ", UCX: no answer", NOT_KNOWN);
		open_with_jumbo_dropper(2);
		fabric.nodes[1].faulty_way = way;
		expect_pair_check("jumbo frames", "peer-mtu", way == ONLY_SENDING ? "from n1" : "from n0", 1024);
	}
}

static void the_last_of_many_rails_counts_like_the_first(NO_STATE)
{
	static const size_t counts[] = {32, 33, MOST_RAILS};

	foreach (counts) {
		fabric_open_with_rails(&fabric, 4, *row);
		pair_check_run(&fabric.pair_check);

		struct peer_result *results = peer_results_of(&fabric.pair_check);

		assert_int_equal(summary_of(&fabric.pair_check).rail_tests, *row);
		assert_true(results[3].is_proved && results[3].kbps[*row - 1] > 0);
		free(results);
		fabric_close(&fabric);

		fabric_open_with_rails(&fabric, 4, *row);
		fabric.nodes[2].dead_rails = RAIL(*row - 1);
		expect_pair_check("dead", "n2 peer-transfer", formatted("mlx5_%zu:1 fails", *row - 1), NOT_KNOWN);
		fabric_open_with_rails(&fabric, 4, *row);
		fabric.nodes[3].rails[*row - 1].mtu_bytes = 2048;
		expect_pair_check("another MTU", "peer-mtu", formatted("to n3 mlx5_%zu:1", *row - 1), 2048);
	}
}

static void the_summary_names_the_slowest(NO_STATE)
{
	char line[256];

	fabric_open(&fabric, 5);
	fabric.slow_kbps = 50000000;
	fabric.nodes[0].slow_rails = 2;
	fabric.nodes[0].rails[1].least_kbps = NOT_KNOWN;
	pair_check_run(&fabric.pair_check);

	struct summary summary = summary_of(&fabric.pair_check);

	summary_describe(&summary, line, sizeof(line));
	expect_text("summary", line,
		    "full check: 5 pairs tested on 2 rails, 3 through UCX; median 95 Gb/s and 1.0 us, "
		    "slowest 50 Gb/s (n0 mlx5_1:1 to n1)");
	fabric_close(&fabric);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(each_schedule_gives_its_partners_once_and_one_at_a_time),
		TEST(like_rails_meet),
		TEST(a_rail_keeps_its_position_and_takes_the_middlewares_mtu),
		TEST(a_port_that_drops_jumbo_frames_is_blamed_or_worked_around),
		TEST(differing_mtus_are_nobodys_fault),
		TEST(slowness_counts_only_if_it_lasts),
		TEST(a_fault_in_one_direction_is_found_and_its_direction_named),
		TEST(the_last_of_many_rails_counts_like_the_first),
		TEST(the_summary_names_the_slowest),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
