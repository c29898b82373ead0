#include "tests/unit/simulated_fabric.h"

#include <sys/param.h>

#include "peer/kinds.h"
#include "tests/unit/support.h"

enum { LEAST_KBPS = 80000000, SLOW_KBPS = 9000000, LARGEST_BYTES = 4 << 20 };

static int packet_limit(const struct simulated_node *node)
{
	return node->largest_packet_bytes ? node->largest_packet_bytes : INT32_MAX;
}

static struct direction failed_direction(int good_bytes, const char *detail)
{
	struct direction direction = {PROBE_FAILED, good_bytes, NOT_KNOWN, NOT_KNOWN, ""};

	strncpy(direction.detail, detail, sizeof(direction.detail) - 1);
	return direction;
}

/* The node as one direction sees it. */
static struct simulated_node seen_in_direction(struct simulated_node node, bool is_sender)
{
	if (node.faulty_way == (is_sender ? ONLY_RECEIVING : ONLY_SENDING)) {
		node.dead_rails = node.slow_rails = node.ucx_dead_rails = 0;
		node.largest_packet_bytes = 0;
	}
	return node;
}

static struct direction run_direction(const struct simulated_fabric *fabric, const struct pair_test *pair_test,
				      const struct rail_test *rail_test, int sender)
{
	const struct simulated_node ends[] = {seen_in_direction(fabric->nodes[pair_test->pair.a], sender == 0),
					      seen_in_direction(fabric->nodes[pair_test->pair.b], sender == 1)};
	const struct simulated_node *a = &ends[0], *b = &ends[1];
	const struct rail *x = &a->rails[rail_test->rail[0]], *y = &b->rails[rail_test->rail[1]];
	rail_set on_a = RAIL(x->position), on_b = RAIL(y->position);
	int mtu_bytes = pair_test->mtu_bytes == NOT_KNOWN ? x->mtu_bytes : pair_test->mtu_bytes;
	int limit = MIN(packet_limit(a), packet_limit(b));
	enum uplink uplink = a->leaf == b->leaf || x->position ? UPLINK_SOUND : MAX(a->uplink, b->uplink);
	bool is_busy = uplink == UPLINK_BUSY || a->has_busy_port || b->has_busy_port;
	bool is_slow = is_busy || uplink == UPLINK_CRAWLS || (a->slow_rails & on_a) || (b->slow_rails & on_b) ||
		       pair_test->has_other_job || fabric->pair_check.rounds <= fabric->congested_rounds;

	if (uplink == UPLINK_DEAD || a->island != b->island || (a->dead_rails & on_a) || (b->dead_rails & on_b) ||
	    a->bad_paths[0] == (int)pair_test->pair.b || a->bad_paths[1] == (int)pair_test->pair.b ||
	    pair_test->mtu_bytes > MIN(x->mtu_bytes, y->mtu_bytes))
		return failed_direction(0, "no completion");
	if (pair_test->mtu_bytes == NOT_KNOWN && x->mtu_bytes != y->mtu_bytes)
		return failed_direction(MIN(x->mtu_bytes, y->mtu_bytes), "remote invalid request error");
	if (mtu_bytes > limit)
		return failed_direction(limit + !pair_test->is_brief, "no completion");
	if (pair_test->kind == PAIR_TEST_UCX && ((a->ucx_dead_rails & on_a) || (b->ucx_dead_rails & on_b)))
		return failed_direction(0, "no answer");

	struct direction passed = {PROBE_PASSED, pair_test->is_brief ? mtu_bytes + 1 : LARGEST_BYTES,
				   is_slow ? fabric->slow_kbps : FAST_KBPS, is_busy ? 5000 : 1000, ""};

	if (a->loses_bursts || b->loses_bursts || (is_slow && fabric->slow_links_drown && !pair_test->is_brief))
		return failed_direction(passed.good_bytes, "a stream of WRITEs: no completion");
	if (fabric->noise) {
		passed.kbps = (int32_t)(passed.kbps / fabric->noise());
		passed.latency_ns = (int32_t)(passed.latency_ns * fabric->noise());
	}
	return passed;
}

static void run_pair_test(struct simulated_fabric *fabric, struct pair_test *pair_test)
{
	const struct member *members = fabric->pair_check.members;
	bool is_cut_short = !members[pair_test->pair.a].is_present || !members[pair_test->pair.b].is_present ||
			    (fabric->pair_check.rounds == fabric->last_round && pair_test->pair.a % 2 == 0);
	bool has_passed = true;

	pair_test->has_other_job =
		fabric->nodes[pair_test->pair.a].has_other_job || fabric->nodes[pair_test->pair.b].has_other_job;
	for (struct rail_test *rail_test = pair_test->rail_tests;
	     rail_test < pair_test->rail_tests + pair_test->rail_test_count; rail_test++) {
		for (int sender = 0; sender < 2; sender++) {
			rail_test->from[sender] =
				is_cut_short ? (struct direction){.kbps = NOT_KNOWN, .latency_ns = NOT_KNOWN}
					     : run_direction(fabric, pair_test, rail_test, sender);
			has_passed &= rail_test->from[sender].outcome == PROBE_PASSED;
		}
	}
	if (has_passed && pair_test->mtu_bytes != NOT_KNOWN)
		fabric->passed_mtus |= (unsigned)pair_test->mtu_bytes;
}

static bool run_round(void *context, struct pair_test *pair_tests, size_t count, const char *purpose)
{
	struct simulated_fabric *fabric = context;
	struct pair_check *pair_check = &fabric->pair_check;
	bool *is_busy = memory_new(fabric->count, sizeof(bool));
	bool is_sound =
		count > 0 && purpose[0] && (!fabric->last_round || pair_check->rounds <= fabric->last_round);

	for (size_t i = 0; i < count; i++) {
		struct pairing pair = pair_tests[i].pair;

		is_sound &= pair.a < pair.b && !is_busy[pair.a] && !is_busy[pair.b] &&
			    pair_check->members[pair.a].is_present && pair_check->members[pair.b].is_present;
		is_busy[pair.a] = is_busy[pair.b] = true;
	}
	free(is_busy);
	assert_true(is_sound);
	for (size_t i = 0; i < fabric->count; i++)
		pair_check->members[i].is_present &= fabric->nodes[i].leaves_in_round != pair_check->rounds;
	for (size_t i = 0; i < count; i++)
		run_pair_test(fabric, &pair_tests[i]);
	return pair_check->rounds != fabric->last_round;
}

void fabric_open_with_rails(struct simulated_fabric *fabric, size_t count, size_t rail_count)
{
	static const char *const names[] = {"n0", "n1", "n2", "n3", "n4", "n5", "n6", "n7"};
	struct member *members = memory_new(count, sizeof(*members));

	*fabric = (struct simulated_fabric){
		.pair_check = {.members = members,
			       .member_count = count,
			       .schedule = SCHEDULE_TWO_PARTNERS,
			       .may_lower_mtu = true,
			       .largest_bytes = LARGEST_BYTES,
			       .kind_title = kind_title,
			       .run_round = run_round,
			       .context = fabric},
		.nodes = memory_new(count, sizeof(*fabric->nodes)),
		.count = count,
		.rail_count = rail_count,
		.slow_kbps = SLOW_KBPS,
	};
	for (size_t i = 0; i < count; i++) {
		struct rail *rails = arena_new(&fabric->pair_check.arena, rail_count, sizeof(*rails));

		for (int32_t j = 0; j < (int32_t)rail_count; j++) {
			rails[j] = (struct rail){
				"", 1, j, 4096, LEAST_KBPS, NOT_KNOWN, BIT(PAIR_TEST_UCX), .slot = (uint64_t)j};
			TEXT_FORMAT(rails[j].label, "mlx5_%d:1", j);
		}
		fabric->nodes[i] = (struct simulated_node){rails, .bad_paths = {NO_PATH, NO_PATH}};
		members[i] = (struct member){i < COUNT_OF(names) ? names[i] : "another", true, rails,
					     .rail_count = rail_count};
	}
}

void fabric_open(struct simulated_fabric *fabric, size_t count)
{
	fabric_open_with_rails(fabric, count, 2);
}

void fabric_break_path(struct simulated_fabric *fabric, size_t a, size_t b)
{
	fabric->nodes[a].bad_paths[fabric->nodes[a].bad_paths[0] != NO_PATH] = (int)b;
	fabric->nodes[b].bad_paths[fabric->nodes[b].bad_paths[0] != NO_PATH] = (int)a;
}

void fabric_set_mtu(struct simulated_fabric *fabric, size_t node, int mtu_bytes)
{
	for (size_t i = 0; i < fabric->rail_count; i++)
		fabric->nodes[node].rails[i].mtu_bytes = mtu_bytes;
}

void fabric_drop_rules(struct simulated_fabric *fabric)
{
	for (size_t i = 0; i < fabric->count * fabric->rail_count; i++)
		fabric->nodes[i / fabric->rail_count].rails[i % fabric->rail_count].least_kbps = NOT_KNOWN;
}

void fabric_plug(struct simulated_fabric *fabric, size_t node, size_t leaf, bool is_known)
{
	fabric->nodes[node].leaf = leaf;
	for (size_t i = 0; is_known && i < fabric->rail_count; i++) {
		TEXT_FORMAT(fabric->nodes[node].rails[i].switch_name, "leaf%zu", leaf);
		if (i)
			TEXT_APPEND(fabric->nodes[node].rails[i].switch_name, "-%zu", i);
	}
}

void fabric_close(struct simulated_fabric *fabric)
{
	free(fabric->pair_check.members);
	free(fabric->nodes);
	pair_check_free(&fabric->pair_check);
}
