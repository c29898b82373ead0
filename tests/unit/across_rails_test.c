/* The test across rails, after a real pair check on a made-up fabric. */
#include "policy/pairs/across_rails.h"

#include "peer/kinds.h"
#include "tests/unit/support.h"

enum { MOST_NODES = 8, MOST_NODE_RAILS = 4 };

typedef bool joined(struct transfer across);

static struct member members[MOST_NODES];
static struct rail rails[MOST_NODES][MOST_NODE_RAILS];
static joined *is_joined;
static char tried[128];

static bool always(struct transfer across)
{
	(void)across;
	return true;
}

static bool never(struct transfer across)
{
	return !always(across);
}

static bool in_two_planes(struct transfer across)
{
	return across.from_rail->position / 2 == across.to_rail->position / 2;
}

static bool but_for_one_path(struct transfer across)
{
	return across.from_rail != &rails[0][0];
}

static bool but_for_the_first_node(struct transfer across)
{
	return across.from != members && across.to != members;
}

static bool run_round(void *context, struct pair_test *pair_tests, size_t count, const char *purpose)
{
	(void)context, (void)purpose;
	for (struct pair_test *at = pair_tests; at < pair_tests + count; at++) {
		if (at->is_across)
			TEXT_JOIN(tried, " ", formatted("%u-%u", at->pair.a, at->pair.b));
		for (size_t i = 0; i < 2 * at->rail_test_count; i++) {
			struct transfer transfer = transfer_at(members, at, i);
			bool passes =
				transfer.from_rail->position == transfer.to_rail->position || is_joined(transfer);

			at->rail_tests[i / 2].from[i % 2] = (struct direction){
				passes ? PROBE_PASSED : PROBE_FAILED, passes ? 4097 : 0, NOT_KNOWN, NOT_KNOWN, ""};
		}
	}
	return true;
}

static struct pair_check fabric_of(size_t node_count, size_t rail_count, joined *rule)
{
	const struct policy *policy = policy_from("{version: 1, groups: [{ports: [{}]}]}");

	is_joined = rule;
	tried[0] = '\0';
	for (size_t i = 0; i < node_count; i++) {
		members[i] = (struct member){formatted("n%zu", i), true, rails[i], rail_count, policy->groups.items,
					     .is_expected = true};
		for (int32_t j = 0; j < MOST_NODE_RAILS; j++)
			rails[i][j] = (struct rail){.position = j,
						    .mtu_bytes = 4096,
						    .least_kbps = NOT_KNOWN,
						    .most_latency_ns = NOT_KNOWN,
						    .is_roce = true,
						    .subnet = 1 + (uint64_t)j};
	}
	return (struct pair_check){policy,
				   members,
				   node_count,
				   .schedule = SCHEDULE_TWO_PARTNERS,
				   .is_link_test = true,
				   .kind_title = kind_title,
				   .run_round = run_round};
}

static struct rail_reach reach_of(struct pair_check pair_check)
{
	pair_check_run(&pair_check);

	struct rail_reach reach = across_rails_try(&pair_check);

	pair_check_free(&pair_check);
	return reach;
}

static void rails_are_apart_only_if_two_transfers_fail_for_each_pair(NO_STATE)
{
	static const struct {
		size_t nodes, rails;
		joined *rule;
		enum crossing crossing;
		const char *tried;
	} rows[] = {
		{2, 2, always, CROSSING_WORKS, "0-1"},
		{8, 4, always, CROSSING_WORKS, "0-7"},
		{2, 2, never, CROSSING_FAILS, "0-1"},
		{3, 2, never, CROSSING_FAILS, "0-2 0-1"},
		{4, 2, never, CROSSING_FAILS, "0-3 1-2"},
		{2, 4, in_two_planes, CROSSING_FAILS, "0-1"},
		{2, 2, but_for_one_path, CROSSING_WORKS, "0-1"},
		{4, 2, but_for_the_first_node, CROSSING_WORKS, "0-3 1-2"},
		{4, 1, never, CROSSING_UNKNOWN, ""},
	};

	foreach (rows) {
		const char *name = formatted("row %d", (int)(row - rows));
		struct rail_reach reach = reach_of(fabric_of(row->nodes, row->rails, row->rule));

		expect_number(name, reach.crossing, row->crossing);
		expect_number(name, reach.was_tested, row->tried[0] != '\0');
		expect_number(name, reach.subnets, SUBNETS_SHARED);
		expect_text(name, tried, row->tried);
	}

	struct pair_check infiniband = fabric_of(2, 2, never);

	rails[0][0].is_roce = rails[0][1].is_roce = rails[1][0].is_roce = rails[1][1].is_roce = false;
	expect_number("InfiniBand", reach_of(infiniband).crossing, CROSSING_UNKNOWN);
	expect_text("InfiniBand", tried, "");
}

static void a_link_test_believes_what_most_nodes_remember(NO_STATE)
{
	for (int is_link_test = 0; is_link_test <= 1; is_link_test++) {
		for (size_t remembering = 0; remembering <= 4; remembering++) {
			struct pair_check pair_check = fabric_of(4, 2, always);
			bool is_believed = is_link_test && remembering > 2;

			pair_check.is_link_test = is_link_test;
			for (size_t i = 0; i < remembering; i++)
				rails[i][0].has_failed_across = rails[i][1].has_failed_across = true;

			struct rail_reach reach = reach_of(pair_check);

			expect_number("crossing", reach.crossing, is_believed ? CROSSING_FAILS : CROSSING_WORKS);
			expect_number("tested", reach.was_tested, !is_believed);
			expect_text("rounds", tried, is_believed ? "" : "0-3");
		}
	}

	struct pair_check alone = fabric_of(2, 2, never);

	members[1].is_present = false;
	rails[0][0].has_failed_across = true;
	expect_number("alone", reach_of(alone).crossing, CROSSING_UNKNOWN);
}

static void subnets_are_shared_only_if_every_node_says_so(NO_STATE)
{
	struct pair_check pair_check = fabric_of(4, 2, never);

	rails[2][1].subnet = 9;
	expect_number("routed", reach_of(pair_check).subnets, SUBNETS_DIFFER);
	rails[2][1].subnet = 0;
	expect_number("not read", reach_of(pair_check).subnets, SUBNETS_UNKNOWN);

	pair_check = fabric_of(4, 2, never);
	members[2].is_present = false;
	expect_number("absent", reach_of(pair_check).subnets, SUBNETS_UNKNOWN);

	for (int works = 0; works <= 1; works++) {
		pair_check = fabric_of(2, 1, works ? always : never);
		members[1].rails++;
		expect_number("no rail in common", reach_of(pair_check).subnets,
			      works ? SUBNETS_DIFFER : SUBNETS_SHARED);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(rails_are_apart_only_if_two_transfers_fail_for_each_pair),
		TEST(a_link_test_believes_what_most_nodes_remember),
		TEST(subnets_are_shared_only_if_every_node_says_so),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
