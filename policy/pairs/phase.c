#include "policy/pairs/phase.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "policy/pairs/retries.h"

struct phase phase_begin(struct campaign *campaign, enum question question, int mtu_bytes)
{
	return (struct phase){campaign, question, mtu_bytes, campaign->meeting_count, {0}};
}

static bool takes_part(const struct member *member, enum meeting_kind kind)
{
	for (size_t i = 0; member->is_present && i < member->rail_count; i++)
		if (kind == MEETING_VERBS || member->rails[i].has_ucx)
			return true;
	return false;
}

static enum meeting_kind kind_of(const struct phase *phase)
{
	return phase->question == QUESTION_UCX ? MEETING_UCX : MEETING_VERBS;
}

void phase_hold_round(struct phase *phase, const struct pairing *pairs, size_t count, bool is_retry,
		      const char *purpose)
{
	struct campaign *campaign = phase->campaign;
	size_t first = campaign->meeting_count;

	for (size_t i = 0; i < count && !campaign->ran_out_of_time; i++) {
		const struct member *a = &campaign->members[pairs[i].a], *b = &campaign->members[pairs[i].b];
		struct lane lanes[MOST_RAILS];
		size_t lane_count = a->is_present && b->is_present ? lanes_between(a, b, kind_of(phase), lanes) : 0;

		if (lane_count == 0)
			continue;
		campaign->meetings =
			memory_grow(campaign->meetings, campaign->meeting_count, sizeof(struct meeting));
		campaign->meetings[campaign->meeting_count++] = (struct meeting){
			.pair = pairs[i],
			.kind = kind_of(phase),
			.mtu_bytes = phase->mtu_bytes,
			.is_retry = is_retry,
			.lanes = memcpy(arena_new(&campaign->arena, lane_count, sizeof(*lanes)), lanes,
					lane_count * sizeof(*lanes)),
			.lane_count = lane_count,
		};
	}
	if (campaign->meeting_count == first)
		return;
	campaign->rounds++;
	campaign->ran_out_of_time = !campaign->run_round(campaign->context, campaign->meetings + first,
							 campaign->meeting_count - first, purpose);
}

/* A node that has been blamed would spoil what its partners show of the next question. */
static bool is_in_phase(const struct phase *phase, uint32_t member)
{
	const struct campaign *campaign = phase->campaign;

	return takes_part(&campaign->members[member], kind_of(phase)) && !campaign->marks[member].is_blamed;
}

void phase_hold_some_rounds(struct phase *phase, enum schedule schedule, size_t first, size_t end,
			    const char *purpose)
{
	const struct campaign *campaign = phase->campaign;
	uint32_t *places = memory_new(campaign->member_count, sizeof(*places));
	struct pairing *pairs = memory_new(campaign->member_count, sizeof(*pairs));
	size_t count = 0;

	for (uint32_t i = 0; i < campaign->member_count; i++)
		if (is_in_phase(phase, i))
			places[count++] = i;
	for (size_t round = first; round < MIN(end, rounds_count(schedule, count)); round++) {
		size_t pair_count = rounds_plan(schedule, count, round, pairs);

		for (size_t i = 0; i < pair_count; i++)
			pairs[i] = (struct pairing){places[pairs[i].a], places[pairs[i].b]};
		phase_hold_round(phase, pairs, pair_count, false, purpose);
	}
	free(pairs);
	free(places);
}

void phase_hold_schedule(struct phase *phase, enum schedule schedule, const char *purpose)
{
	phase_hold_some_rounds(phase, schedule, 0, SIZE_MAX, purpose);
}

static void hear_from(struct phase *phase, size_t first, bool are_own_retries)
{
	const struct campaign *campaign = phase->campaign;

	for (size_t i = first; i < campaign->meeting_count; i++) {
		const struct meeting *meeting = &campaign->meetings[i];
		struct testimony testimony = {.pair = meeting->pair, .is_retry = are_own_retries, .reference = i};

		for (size_t j = 0; j < 2 * meeting->lane_count; j++)
			testimony.rails[j % 2] |= BIT(meeting->lanes[j / 2].rail[j % 2]);
		if (!meeting->is_crowded)
			campaign->marks[meeting->pair.a].was_alone = campaign->marks[meeting->pair.b].was_alone =
				true;
		if (evidence_weigh(campaign->members, meeting, phase->question, testimony.failed_rails))
			inquiry_hear(&phase->inquiry, &testimony);
	}
	for (uint32_t i = 0; i < campaign->member_count; i++)
		if (!is_in_phase(phase, i))
			inquiry_dismiss(&phase->inquiry, i);
	inquiry_review(&phase->inquiry);
}

void phase_weigh(struct phase *phase)
{
	inquiry_free(&phase->inquiry);
	inquiry_open(&phase->inquiry, phase->campaign->member_count);
	hear_from(phase, phase->first_meeting, false);
}

static enum fitness fitness_of(const void *context, uint32_t node, uint32_t rails, uint32_t witness)
{
	const struct phase *phase = context;
	const struct campaign *campaign = phase->campaign;
	struct lane lanes[MOST_RAILS];
	size_t count = lanes_between(&campaign->members[node], &campaign->members[witness], kind_of(phase), lanes);
	uint32_t shared = 0, unproven = 0;

	for (size_t i = 0; i < count; i++) {
		shared |= BIT(lanes[i].rail[0]);
		unproven |= BIT(lanes[i].rail[1]) & ~phase->inquiry.nodes[witness].passed_rails;
	}
	if (!(rails ? rails & shared : shared))
		return FITNESS_NONE;
	if ((rails & ~shared) || unproven)
		return FITNESS_POOR;
	/* Beside another job, only a failed transfer proves anything. */
	return phase->question == QUESTION_TRANSFER || campaign->marks[witness].was_alone ? FITNESS_GOOD
											  : FITNESS_POOR;
}

void phase_inquire(struct phase *phase)
{
	struct campaign *campaign = phase->campaign;
	struct pairing *pairs = memory_new(campaign->member_count, sizeof(*pairs));
	struct retries retries = {.inquiry = &phase->inquiry, .fitness = fitness_of, .context = phase};
	size_t count;

	phase_weigh(phase);
	while (!campaign->ran_out_of_time && (count = retries_plan(&retries, pairs))) {
		size_t first = campaign->meeting_count;

		phase_hold_round(phase, pairs, count, true,
				 phase->question == QUESTION_SPEED ? "retrying the slow" : "retrying suspects");
		hear_from(phase, first, true);
	}
	retries_free(&retries);
	free(pairs);
}

struct phase_outcome phase_sum_up(const struct phase *phase)
{
	struct phase_outcome outcome = {.good_bytes = INT32_MAX};
	size_t reference;

	for (uint32_t i = 0; i < phase->campaign->member_count; i++)
		outcome.blamed += inquiry_blame(&phase->inquiry, i, &reference) != 0;
	for (size_t i = 0; i < phase->inquiry.failure_count; i++) {
		const struct failure *failure = &phase->inquiry.failures[i];
		const struct meeting *meeting = &phase->campaign->meetings[failure->testimony.reference];

		if (!inquiry_is_unexplained(&phase->inquiry, failure))
			continue;
		if (outcome.unexplained++ == 0)
			outcome.example = meeting;
		outcome.good_bytes = MIN(outcome.good_bytes, evidence_good_bytes(meeting));
	}
	return outcome;
}

void phase_charge_pairs(const struct phase *phase, const struct meeting *example, size_t pair_count)
{
	struct findings one = {0};

	evidence_against_pairs(phase->campaign->members, example, phase->question, pair_count, &one);
	campaign_charge(phase->campaign, NO_MEMBER, &one)->avoid = (int)example->pair.b;
}

struct phase_outcome phase_press_charges(struct phase *phase)
{
	struct campaign *campaign = phase->campaign;
	struct phase_outcome outcome = phase_sum_up(phase);
	struct findings one = {0};
	size_t reference;

	for (uint32_t i = 0; i < campaign->member_count; i++) {
		uint32_t rails = inquiry_blame(&phase->inquiry, i, &reference);

		if (rails) {
			evidence_against_node(campaign->members, &campaign->meetings[reference], phase->question, i,
					      rails, &one);
			campaign_charge(campaign, (int)i, &one);
			campaign->marks[i].is_blamed = true;
		}
	}
	if (outcome.example)
		phase_charge_pairs(phase, outcome.example, outcome.unexplained);
	inquiry_free(&phase->inquiry);
	return outcome;
}
