#include "tests/unit/simulated_fabric.h"

#include <sys/param.h>

#include "tests/unit/support.h"

enum { LEAST_KBPS = 80000000, FAST_KBPS = 95000000, SLOW_KBPS = 9000000, LARGEST_BYTES = 4 << 20 };

static int packet_limit(const struct simulated_node *node)
{
	return node->largest_packet_bytes ? node->largest_packet_bytes : INT32_MAX;
}

static struct leg failed_leg(int good_bytes, const char *detail)
{
	struct leg leg = {LEG_FAILED, good_bytes, NOT_KNOWN, NOT_KNOWN, ""};

	strncpy(leg.detail, detail, sizeof(leg.detail) - 1);
	return leg;
}

static struct leg run_lane(const struct simulated_fabric *fabric, const struct meeting *meeting,
			   const struct lane *lane)
{
	const struct simulated_node *a = &fabric->nodes[meeting->pair.a], *b = &fabric->nodes[meeting->pair.b];
	const struct rail *x = &a->rails[lane->rail[0]], *y = &b->rails[lane->rail[1]];
	unsigned on_a = BIT(x->position), on_b = BIT(y->position);
	int mtu_bytes = meeting->mtu_bytes == NOT_KNOWN ? x->mtu_bytes : meeting->mtu_bytes;
	int limit = MIN(packet_limit(a), packet_limit(b));
	bool is_slow = (a->slow_rails & on_a) || (b->slow_rails & on_b) || meeting->is_crowded ||
		       fabric->campaign.rounds <= fabric->congested_rounds;

	if ((a->dead_rails & on_a) || (b->dead_rails & on_b) || a->bad_paths[0] == (int)meeting->pair.b ||
	    a->bad_paths[1] == (int)meeting->pair.b || meeting->mtu_bytes > MIN(x->mtu_bytes, y->mtu_bytes))
		return failed_leg(0, "no completion");
	if (meeting->mtu_bytes == NOT_KNOWN && x->mtu_bytes != y->mtu_bytes)
		return failed_leg(MIN(x->mtu_bytes, y->mtu_bytes), "remote invalid request error");
	if (mtu_bytes > limit)
		return failed_leg(limit + 1, "no completion");
	if (meeting->kind == MEETING_UCX && ((a->ucx_dead_rails & on_a) || (b->ucx_dead_rails & on_b)))
		return failed_leg(0, "no answer");
	return (struct leg){LEG_PASSED, LARGEST_BYTES, is_slow ? SLOW_KBPS : FAST_KBPS, 1000, ""};
}

static void run_meeting(struct simulated_fabric *fabric, struct meeting *meeting)
{
	const struct member *members = fabric->campaign.members;
	bool is_cut_short = !members[meeting->pair.a].is_present || !members[meeting->pair.b].is_present ||
			    (fabric->campaign.rounds == fabric->last_round && meeting->pair.a % 2 == 0);
	bool has_passed = true;

	meeting->is_crowded =
		fabric->nodes[meeting->pair.a].is_crowded || fabric->nodes[meeting->pair.b].is_crowded;
	for (struct lane *lane = meeting->lanes; lane < meeting->lanes + meeting->lane_count; lane++) {
		lane->from[0] = is_cut_short ? (struct leg){.kbps = NOT_KNOWN, .latency_ns = NOT_KNOWN}
					     : run_lane(fabric, meeting, lane);
		lane->from[1] = lane->from[0];
		has_passed &= lane->from[0].outcome == LEG_PASSED;
	}
	if (has_passed && meeting->mtu_bytes != NOT_KNOWN)
		fabric->passed_mtus |= (unsigned)meeting->mtu_bytes;
}

static bool run_round(void *context, struct meeting *meetings, size_t count, const char *purpose)
{
	struct simulated_fabric *fabric = context;
	struct campaign *campaign = &fabric->campaign;
	bool *is_busy = memory_new(fabric->count, sizeof(bool));
	bool is_sound = count > 0 && purpose[0] && (!fabric->last_round || campaign->rounds <= fabric->last_round);

	for (size_t i = 0; i < count; i++) {
		struct pairing pair = meetings[i].pair;

		is_sound &= pair.a < pair.b && !is_busy[pair.a] && !is_busy[pair.b] &&
			    campaign->members[pair.a].is_present && campaign->members[pair.b].is_present;
		is_busy[pair.a] = is_busy[pair.b] = true;
	}
	free(is_busy);
	assert_true(is_sound);
	for (size_t i = 0; i < fabric->count; i++)
		campaign->members[i].is_present &= fabric->nodes[i].leaves_in_round != campaign->rounds;
	for (size_t i = 0; i < count; i++)
		run_meeting(fabric, &meetings[i]);
	return campaign->rounds != fabric->last_round;
}

void fabric_open(struct simulated_fabric *fabric, size_t count)
{
	static const struct simulated_node healthy = {
		.rails = {{"mlx5_0:1", 1, 0, 4096, LEAST_KBPS, NOT_KNOWN, true, 0},
			  {"mlx5_1:1", 1, 1, 4096, LEAST_KBPS, NOT_KNOWN, true, 1}},
		.bad_paths = {NO_PATH, NO_PATH},
	};
	static const char *const names[] = {"n0", "n1", "n2", "n3", "n4", "n5", "n6", "n7"};
	struct member *members = memory_new(count, sizeof(*members));

	*fabric = (struct simulated_fabric){
		.campaign = {members, count, SCHEDULE_TWO_PARTNERS, true, run_round, .context = fabric},
		.nodes = memory_new(count, sizeof(*fabric->nodes)),
		.count = count,
	};
	for (size_t i = 0; i < count; i++) {
		fabric->nodes[i] = healthy;
		members[i] = (struct member){i < COUNT_OF(names) ? names[i] : "another", true,
					     fabric->nodes[i].rails, SIMULATED_RAILS};
	}
}

void fabric_break_path(struct simulated_fabric *fabric, size_t a, size_t b)
{
	fabric->nodes[a].bad_paths[fabric->nodes[a].bad_paths[0] != NO_PATH] = (int)b;
	fabric->nodes[b].bad_paths[fabric->nodes[b].bad_paths[0] != NO_PATH] = (int)a;
}

void fabric_set_mtu(struct simulated_fabric *fabric, size_t node, int mtu_bytes)
{
	for (size_t i = 0; i < SIMULATED_RAILS; i++)
		fabric->nodes[node].rails[i].mtu_bytes = mtu_bytes;
}

void fabric_close(struct simulated_fabric *fabric)
{
	free(fabric->campaign.members);
	free(fabric->nodes);
	campaign_free(&fabric->campaign);
}
