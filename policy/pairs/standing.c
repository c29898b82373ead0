#include "policy/pairs/standing.h"

#include <stdlib.h>
#include <sys/param.h>

#include "policy/pairs/evidence.h"

static void note_meeting(const struct campaign *campaign, const struct meeting *meeting,
			 struct node_standing *standings, uint32_t *passed_rails)
{
	uint32_t failed[2], ends[] = {meeting->pair.a, meeting->pair.b};
	bool is_clean = evidence_weigh(campaign->members, meeting, QUESTION_SPEED, failed) && !failed[0];

	for (size_t i = 0; i < 2 * meeting->lane_count; i++) {
		const struct lane *lane = &meeting->lanes[i / 2];
		int32_t *best = &standings[ends[i % 2]].kbps[lane->rail[i % 2]];

		/* Beside another job, the figure says nothing of the node. */
		if (!meeting->is_crowded)
			*best = MAX(*best, MIN(lane->from[0].kbps, lane->from[1].kbps));
		passed_rails[ends[i % 2]] |= is_clean ? BIT(lane->rail[i % 2]) : 0;
	}
}

struct node_standing *standings_of(const struct campaign *campaign)
{
	struct node_standing *standings = memory_new(campaign->member_count, sizeof(*standings));
	uint32_t *passed_rails = memory_new(campaign->member_count, sizeof(*passed_rails));
	bool is_in_doubt = false;

	for (size_t i = 0; i < campaign->member_count * MOST_RAILS; i++)
		standings[i / MOST_RAILS].kbps[i % MOST_RAILS] = NOT_KNOWN;
	for (size_t i = campaign->first_current; i < campaign->meeting_count; i++)
		if (campaign->meetings[i].kind == MEETING_VERBS)
			note_meeting(campaign, &campaign->meetings[i], standings, passed_rails);
	/* Beside another job a failure blames nobody, but it is no proof either. */
	for (size_t i = campaign->first_current; i < campaign->meeting_count; i++)
		is_in_doubt |= evidence_good_bytes(&campaign->meetings[i]) != INT32_MAX &&
			       campaign->meetings[i].is_crowded;
	for (const struct charge *at = campaign->charges; at < campaign->charges + campaign->charge_count; at++) {
		is_in_doubt = true;
		if (at->member != NO_MEMBER) {
			standings[at->member].is_blamed = true;
			standings[at->member].finding = at->finding;
		}
	}
	for (size_t i = 0; i < campaign->member_count; i++)
		standings[i].is_proved = !is_in_doubt && passed_rails[i] &&
					 passed_rails[i] == BIT(campaign->members[i].rail_count) - 1;
	free(passed_rails);
	return standings;
}
