/* Properties of whole pair checks: every small case, and seeded ones up to 4,096 nodes. */
#include <sys/param.h>

#include "policy/pairs/retries.h"
#include "tests/unit/simulated_fabric.h"
#include "tests/unit/support.h"

/* Unlike MTUs; transfers, twice; speed; UCX. */
enum { MOST_ROUNDS = 1 + 2 * (3 + MOST_RETRY_ROUNDS) + 1 + MOST_RETRY_ROUNDS + 3 + MOST_RETRY_ROUNDS };

enum node_fault { DEAD, BAD_RAIL, SLOW, DROPS_JUMBO, NO_UCX, FAULT_COUNT };

static struct simulated_fabric fabric;
static unsigned short seed[3];
static char label[96];
static bool has_one_way_faults;

static size_t below(size_t limit)
{
	return (size_t)nrand48(seed) % limit;
}

static void break_node(size_t index, enum node_fault fault)
{
	struct simulated_node *node = &fabric.nodes[index];

	node->dead_rails = fault == DEAD ? 3 : fault == BAD_RAIL ? 2 : 0;
	node->slow_rails = fault == SLOW ? BIT(index % 2) : 0;
	node->largest_packet_bytes = fault == DROPS_JUMBO ? 1024 : 0;
	node->ucx_dead_rails = fault == NO_UCX ? 1 : 0;
	node->faulty_way = has_one_way_faults ? (enum way)(index % 3) : BOTH_WAYS;
}

static bool is_bad(size_t index)
{
	const struct simulated_node *node = &fabric.nodes[index];

	return node->dead_rails || node->slow_rails || node->largest_packet_bytes || node->ucx_dead_rails;
}

static size_t count_bad(void)
{
	size_t count = 0;

	for (size_t i = 0; i < fabric.count; i++)
		count += is_bad(i) && fabric.pair_check.members[i].is_present;
	return count;
}

/* At random, as one block, or every other node. FAULT_COUNT mixes those that verbs can see. */
static void break_some_nodes(size_t count, enum node_fault fault)
{
	size_t layout = below(3), at = below(fabric.count);

	for (size_t i = 0; i < count; i++) {
		at = layout == 0 ? below(fabric.count) : (at + layout) % fabric.count;
		while (is_bad(at))
			at = (at + 1) % fabric.count;
		break_node(at, fault == FAULT_COUNT ? (enum node_fault)below(NO_UCX) : fault);
	}
}

/* Between near nodes, or they would seldom meet. */
static void break_some_paths(size_t tries)
{
	for (size_t i = 0; i < tries; i++) {
		size_t a = below(fabric.count), b = (a + 1 + below(2) * below(4)) % fabric.count;

		if (a != b && fabric.nodes[a].bad_paths[0] == NO_PATH && fabric.nodes[b].bad_paths[0] == NO_PATH)
			fabric_break_path(&fabric, a, b);
	}
}

static void require(bool holds, const char *property)
{
	if (!holds)
		fail_msg("%s: %s", label, property);
}

/* Checks what holds whatever happens, and returns the number of nodes blamed. */
static size_t run(void)
{
	const struct pair_check *pair_check = &fabric.pair_check;
	size_t blamed = 0;

	pair_check_run(&fabric.pair_check);
	require(pair_check->rounds <= MOST_ROUNDS, "the rounds are bounded");
	require(pair_check->lowered_mtu_bytes == NOT_KNOWN ||
			(fabric.passed_mtus & (unsigned)pair_check->lowered_mtu_bytes),
		"a lowered MTU was shown to work");
	for (const struct node_finding *at = pair_check->node_findings;
	     at && at < pair_check->node_findings + pair_check->node_finding_count; at++) {
		if (at->member == NO_MEMBER)
			continue;

		const struct simulated_node *node = &fabric.nodes[at->member];
		rail_set rails = node->dead_rails | node->slow_rails | node->ucx_dead_rails;

		require(is_bad((size_t)at->member), "no good node is blamed");
		require(at->finding.code == (node->slow_rails ? CODE_PEER_BANDWIDTH : CODE_PEER_TRANSFER),
			"the code fits the fault");
		require(!rails || (rails & (text_equal(at->finding.port, "mlx5_0:1") ? 1 : 2)),
			"the port is a bad one");
		blamed++;
	}
	return blamed;
}

static void require_exact_blame(void)
{
	size_t blamed = run();

	require(blamed == count_bad(), "every bad node is blamed");
}

/* Many small jobs, where chance matters, and a few large ones. */
static void for_many_jobs(size_t least_nodes, void (*try)(void))
{
	static const size_t large[] = {255, 256, 1001, 4096};
	enum { SMALL_JOBS = 600 };

	for (size_t i = 0; i < SMALL_JOBS + COUNT_OF(large); i++) {
		seed[0] = seed[1] = seed[2] = (unsigned short)i;
		fabric_open(&fabric, i < SMALL_JOBS ? least_nodes + below(i % 4 ? 12 : 60) : large[i - SMALL_JOBS]);
		TEXT_FORMAT(label, "seed %zu, %zu nodes", i, fabric.count);
		try();
		fabric_close(&fabric);
	}
}

static size_t most_of_a_minority(void)
{
	return (fabric.count - 1) / 2;
}

static size_t some_minority(void)
{
	return below(2) ? most_of_a_minority() : below(most_of_a_minority() + 1);
}

static void try_health(void)
{
	run();
	require(fabric.pair_check.node_finding_count == 0, "nothing is reported");
	require(fabric.pair_check.rounds <= 5, "there are no retries");
}

static void a_healthy_job_gets_no_finding(NO_STATE)
{
	for_many_jobs(2, try_health);
}

static void try_minority(void)
{
	enum node_fault fault = (enum node_fault)below(FAULT_COUNT + 1);

	break_some_nodes(some_minority(), fault);
	/* UCX is tried only where all transfers pass. Among three nodes, see the test of every small job. */
	if (fault != NO_UCX && fabric.count > 4 && below(2))
		break_some_paths(fault == SLOW || fault == FAULT_COUNT ? fabric.count / 8
								       : below(2 * fabric.count));
	if (below(4) == 0)
		fabric_set_mtu(&fabric, below(fabric.count), 2048);
	require_exact_blame();
}

static void a_bad_minority_is_blamed_and_nobody_else(NO_STATE)
{
	for_many_jobs(3, try_minority);
}

static void try_majority(void)
{
	enum node_fault fault = (enum node_fault)below(FAULT_COUNT);
	size_t least = most_of_a_minority() + 1;

	break_some_nodes(least + below(2) * below(fabric.count - least + 1), fault);
	require(run() == 0, "nobody is blamed");
	require(fabric.pair_check.node_finding_count == 1, "one cause is reported");
	require(fabric.pair_check.lowered_mtu_bytes == (fault == DROPS_JUMBO ? 1024 : NOT_KNOWN),
		"the MTU is lowered if that mends it");
}

static void with_half_or_more_bad_nobody_is_blamed(NO_STATE)
{
	for_many_jobs(2, try_majority);
}

static void try_two_bad_paths(void)
{
	size_t at = below(fabric.count);

	fabric_break_path(&fabric, at, (at + 1) % fabric.count);
	fabric_break_path(&fabric, at, (at + fabric.count - 1) % fabric.count);
	break_node((at + 3) % fabric.count, DEAD);
	require(run() == 0, "nobody is blamed");
	require(fabric.pair_check.node_finding_count == 1, "one cause is reported");
}

static void with_two_bad_paths_at_a_node_nobody_is_blamed(NO_STATE)
{
	for_many_jobs(7, try_two_bad_paths);
}

static void try_leavers(void)
{
	size_t leavers = 1 + fabric.count / 8;

	break_some_nodes(below((fabric.count - leavers + 1) / 2), (enum node_fault)below(NO_UCX));
	for (size_t i = 0; i < leavers; i++)
		fabric.nodes[below(fabric.count)].leaves_in_round = 1 + below(2);
	require_exact_blame();
}

static void nodes_that_leave_hide_no_bad_one(NO_STATE)
{
	for_many_jobs(5, try_leavers);
}

static void try_other_jobs(void)
{
	for (size_t i = 0; i < fabric.count / 5; i++)
		fabric.nodes[below(fabric.count)].has_other_job = true;
	break_some_nodes(fabric.count / 8, SLOW);
	for (size_t i = 0; i < fabric.count; i++)
		fabric.nodes[i].has_other_job &= !is_bad(i);
	require_exact_blame();
}

static void a_neighbouring_job_neither_causes_nor_hides_blame(NO_STATE)
{
	for_many_jobs(8, try_other_jobs);
}

static void try_missing_rails(void)
{
	for (size_t i = 0; i < fabric.count / 4; i++)
		fabric.pair_check.members[4 * i + below(2)].rail_count = 1;
	for (size_t i = 0; i < fabric.count / 8; i++)
		break_node(8 * i + 2 + below(2), BAD_RAIL);
	require_exact_blame();
}

static void passing_on_one_rail_does_not_clear_another(NO_STATE)
{
	for_many_jobs(8, try_missing_rails);
}

static void try_everything(void)
{
	break_some_nodes(below(fabric.count + 1), (enum node_fault)below(FAULT_COUNT + 1));
	break_some_paths(below(2) * below(fabric.count));
	for (size_t i = below(1 + fabric.count / 2); i > 0; i--) {
		fabric.nodes[below(fabric.count)].has_other_job |= below(2) == 0;
		fabric.nodes[below(fabric.count)].leaves_in_round = below(2) * below(9);
		fabric.pair_check.members[below(fabric.count)].rail_count = below(4) ? 2 : below(2);
	}
	if (below(2))
		fabric_set_mtu(&fabric, below(fabric.count), 256 << below(4));
	fabric.pair_check.may_lower_mtu = below(4) != 0;
	fabric.last_round = below(2) * below(9);
	fabric.congested_rounds = below(2) * 2;
	run();
	require(fabric.pair_check.may_lower_mtu || fabric.pair_check.lowered_mtu_bytes == NOT_KNOWN,
		"the MTU is lowered only if allowed");
}

static void whatever_happens_no_good_node_is_blamed(NO_STATE)
{
	for_many_jobs(2, try_everything);
}

static void faults_in_one_direction_are_judged_like_any_other(NO_STATE)
{
	has_one_way_faults = true;
	for_many_jobs(3, try_minority);
	for_many_jobs(2, try_everything);
	has_one_way_faults = false;
}

/* Every way to give the healthy nodes from `from` on at most one bad path each. `partner` holds -1 for none. */
static void try_every_matching(size_t count, unsigned dead, int *partner, size_t from)
{
	if (from < count) {
		try_every_matching(count, dead, partner, from + 1);
		for (size_t other = from + 1; !(dead & BIT(from)) && partner[from] < 0 && other < count; other++) {
			if ((dead & BIT(other)) || partner[other] >= 0)
				continue;
			partner[from] = (int)other;
			partner[other] = (int)from;
			try_every_matching(count, dead, partner, from + 1);
			partner[from] = partner[other] = -1;
		}
		return;
	}
	fabric_open(&fabric, count);
	TEXT_FORMAT(label, "dead 0x%x, bad paths to", dead);
	for (size_t i = 0; i < count; i++) {
		TEXT_APPEND(label, " %d", partner[i]);
		fabric.nodes[i].bad_paths[0] = partner[i];
		fabric.nodes[i].dead_rails = dead & BIT(i) ? 3 : 0;
	}
	/* Three nodes of which no two can transfer look the same, whichever is the dead one. */
	if (count == 3 && dead && MAX(partner[0], partner[1]) >= 0)
		require(run() == 0, "nobody is blamed");
	else
		require_exact_blame();
	fabric_close(&fabric);
}

static void every_small_job_within_the_assumptions_is_judged_rightly(NO_STATE)
{
	int partner[] = {-1, -1, -1, -1, -1, -1, -1, -1};

	for (size_t count = 2; count <= COUNT_OF(partner); count++)
		for (unsigned dead = 0; dead < BIT(count); dead++)
			if (2 * (size_t)__builtin_popcount(dead) < count)
				try_every_matching(count, dead, partner, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_healthy_job_gets_no_finding),
		TEST(every_small_job_within_the_assumptions_is_judged_rightly),
		TEST(a_bad_minority_is_blamed_and_nobody_else),
		TEST(with_half_or_more_bad_nobody_is_blamed),
		TEST(with_two_bad_paths_at_a_node_nobody_is_blamed),
		TEST(nodes_that_leave_hide_no_bad_one),
		TEST(a_neighbouring_job_neither_causes_nor_hides_blame),
		TEST(passing_on_one_rail_does_not_clear_another),
		TEST(whatever_happens_no_good_node_is_blamed),
		TEST(faults_in_one_direction_are_judged_like_any_other),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
