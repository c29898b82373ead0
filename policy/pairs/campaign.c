#include "policy/pairs/campaign.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "policy/pairs/evidence.h"
#include "policy/pairs/inquiry.h"

enum { LEAST_MTU_BYTES = 512 };

struct phase {
	struct campaign *campaign;
	enum question question;
	int mtu_bytes;
	size_t first_meeting;
	struct inquiry inquiry;
};

struct charge *campaign_charge(struct campaign *campaign, int member, struct findings *one)
{
	campaign->charges = memory_grow(campaign->charges, campaign->charge_count, sizeof(*campaign->charges));

	struct charge *charge = &campaign->charges[campaign->charge_count++];

	*charge = (struct charge){member, NO_MEMBER, one->items[0]};
	findings_free(one);
	return charge;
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

static void hold_round(struct phase *phase, const struct pairing *pairs, size_t count, bool is_retry,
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

static void hold_schedule(struct phase *phase, enum schedule schedule, const char *purpose)
{
	const struct campaign *campaign = phase->campaign;
	uint32_t *places = memory_new(campaign->member_count, sizeof(*places));
	struct pairing *pairs = memory_new(campaign->member_count, sizeof(*pairs));
	size_t count = 0;

	for (uint32_t i = 0; i < campaign->member_count; i++)
		if (takes_part(&campaign->members[i], kind_of(phase)))
			places[count++] = i;
	for (size_t round = 0; round < rounds_count(schedule, count); round++) {
		size_t pair_count = rounds_plan(schedule, count, round, pairs);

		for (size_t i = 0; i < pair_count; i++)
			pairs[i] = (struct pairing){places[pairs[i].a], places[pairs[i].b]};
		hold_round(phase, pairs, pair_count, false, purpose);
	}
	free(pairs);
	free(places);
}

static void hear_from(struct phase *phase, size_t first, bool are_own_retries)
{
	const struct campaign *campaign = phase->campaign;

	for (size_t i = first; i < campaign->meeting_count; i++) {
		struct testimony testimony = {
			.pair = campaign->meetings[i].pair, .is_retry = are_own_retries, .reference = i};

		if (evidence_weigh(campaign->members, &campaign->meetings[i], phase->question,
				   testimony.failed_rails))
			inquiry_hear(&phase->inquiry, &testimony);
	}
	for (uint32_t i = 0; i < campaign->member_count; i++)
		if (!takes_part(&campaign->members[i], kind_of(phase)))
			inquiry_dismiss(&phase->inquiry, i);
}

static void inquire(struct phase *phase)
{
	struct campaign *campaign = phase->campaign;
	struct pairing *pairs = memory_new(campaign->member_count, sizeof(*pairs));
	size_t count;

	inquiry_open(&phase->inquiry, campaign->member_count);
	hear_from(phase, phase->first_meeting, false);
	while (!campaign->ran_out_of_time && (count = inquiry_plan_retries(&phase->inquiry, pairs))) {
		size_t first = campaign->meeting_count;

		hold_round(phase, pairs, count, true,
			   phase->question == QUESTION_SPEED ? "retrying the slow" : "retrying suspects");
		hear_from(phase, first, true);
	}
	inquiry_close(&phase->inquiry);
	free(pairs);
}

struct outcome_of_phase {
	size_t blamed, unexplained;
	const struct meeting *example; /* of the unexplained; valid until the next round */
	int good_bytes;		       /* the largest message that all of those carried */
};

static struct outcome_of_phase sum_up(const struct phase *phase)
{
	struct outcome_of_phase outcome = {.good_bytes = INT32_MAX};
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

/* Returns whether anything was wrong. */
static bool press_charges(struct phase *phase)
{
	struct campaign *campaign = phase->campaign;
	struct outcome_of_phase outcome = sum_up(phase);
	struct findings one = {0};
	size_t reference;

	for (uint32_t i = 0; i < campaign->member_count; i++) {
		uint32_t rails = inquiry_blame(&phase->inquiry, i, &reference);

		if (rails) {
			evidence_against_node(campaign->members, &campaign->meetings[reference], phase->question, i,
					      rails, &one);
			campaign_charge(campaign, (int)i, &one);
		}
	}
	if (outcome.example) {
		evidence_against_pairs(campaign->members, outcome.example, phase->question, outcome.unexplained,
				       &one);
		campaign_charge(campaign, NO_MEMBER, &one)->avoid = (int)outcome.example->pair.b;
	}
	inquiry_free(&phase->inquiry);
	return outcome.blamed || outcome.unexplained;
}

static struct phase try_transfers(struct campaign *campaign, int mtu_bytes, const char *purpose)
{
	struct phase phase = {campaign, QUESTION_TRANSFER, mtu_bytes, campaign->meeting_count, {0}};

	hold_schedule(&phase, campaign->schedule, purpose);
	inquire(&phase);
	return phase;
}

static void lower_mtu(struct campaign *campaign, int mtu_bytes, const struct meeting *cause)
{
	struct findings one = {0};

	evidence_for_lowering(campaign->members, cause, mtu_bytes, &one);
	/* A second lowering replaces the first. */
	campaign->charge_count -= campaign->lowered_mtu_bytes != NOT_KNOWN;
	campaign_charge(campaign, NO_MEMBER, &one);
	campaign->lowered_mtu_bytes = mtu_bytes;
}

struct mtu_spread {
	int least, most;
};

static struct mtu_spread find_mtu_spread(const struct campaign *campaign)
{
	struct mtu_spread spread = {.least = INT32_MAX};

	for (uint32_t i = 0; i < campaign->member_count; i++) {
		for (size_t j = 0; campaign->members[i].is_present && j < campaign->members[i].rail_count; j++) {
			int bytes = campaign->members[i].rails[j].mtu_bytes;

			if (bytes > 0)
				spread = (struct mtu_spread){MIN(spread.least, bytes), MAX(spread.most, bytes)};
		}
	}
	return spread;
}

static bool find_unlike_pair(const struct campaign *campaign, struct pairing *pair)
{
	const struct member *members = campaign->members;
	struct lane lanes[MOST_RAILS];

	for (pair->a = 0; pair->a < campaign->member_count && !takes_part(&members[pair->a], MEETING_VERBS);)
		pair->a++;
	for (pair->b = pair->a + 1; pair->b < campaign->member_count; pair->b++) {
		const struct member *a = &members[pair->a], *b = &members[pair->b];
		size_t count = b->is_present ? lanes_between(a, b, MEETING_VERBS, lanes) : 0;

		for (size_t i = 0; i < count; i++)
			if (a->rails[lanes[i].rail[0]].mtu_bytes != b->rails[lanes[i].rail[1]].mtu_bytes)
				return true;
	}
	return false;
}

/* First of all, or the one node that differs would fail with every partner and take the blame. */
static bool settle_on_one_mtu(struct campaign *campaign, int least_bytes)
{
	struct phase phase = {campaign, QUESTION_TRANSFER, NOT_KNOWN, campaign->meeting_count, {0}};
	struct findings one = {0};
	struct pairing pair;

	if (!find_unlike_pair(campaign, &pair))
		return true;
	hold_round(&phase, &pair, 1, false, "ends with different MTUs");

	const struct meeting *shown = &campaign->meetings[phase.first_meeting];

	if (campaign->may_lower_mtu && least_bytes >= LEAST_MTU_BYTES) {
		lower_mtu(campaign, least_bytes, shown);
		return true;
	}
	evidence_against_pairs(campaign->members, shown, QUESTION_TRANSFER, 1, &one);
	campaign_charge(campaign, NO_MEMBER, &one)->avoid = (int)pair.b;
	return false;
}

static bool has_passed_again(const struct phase *phase, struct pairing pair)
{
	const struct campaign *campaign = phase->campaign;
	uint32_t failed_rails[2];

	for (const struct meeting *at = campaign->meetings + phase->first_meeting;
	     at < campaign->meetings + campaign->meeting_count; at++)
		if (at->pair.a == pair.a && at->pair.b == pair.b &&
		    evidence_weigh(campaign->members, at, QUESTION_TRANSFER, failed_rails) && !failed_rails[0])
			return true;
	return false;
}

/* Replaces the phase with one at a lower MTU, if that is shown to mend it. */
static void try_to_mend(struct phase *phase, int current_bytes)
{
	struct campaign *campaign = phase->campaign;
	struct outcome_of_phase before = sum_up(phase);
	int mtu_bytes = current_bytes / 2;

	while (mtu_bytes > before.good_bytes)
		mtu_bytes /= 2;
	/* Where a whole packet got through, its size is not the trouble. */
	if (!campaign->may_lower_mtu || before.blamed || !before.example || before.good_bytes >= current_bytes ||
	    mtu_bytes < LEAST_MTU_BYTES)
		return;

	struct meeting cause = *before.example;
	struct phase lower = {campaign, QUESTION_TRANSFER, mtu_bytes, campaign->meeting_count, {0}};

	hold_schedule(&lower, campaign->schedule, "a lower MTU");
	/* It may have met only in a retry. */
	if (!has_passed_again(&lower, cause.pair))
		hold_round(&lower, &cause.pair, 1, false, "a lower MTU");
	inquire(&lower);

	struct outcome_of_phase after = sum_up(&lower);

	if (after.blamed || after.unexplained || campaign->ran_out_of_time ||
	    !has_passed_again(&lower, cause.pair)) {
		inquiry_free(&lower.inquiry);
		return;
	}
	lower_mtu(campaign, mtu_bytes, &cause);
	inquiry_free(&phase->inquiry);
	*phase = lower;
}

static bool has_blamed(const struct campaign *campaign)
{
	for (size_t i = 0; i < campaign->charge_count; i++)
		if (campaign->charges[i].member != NO_MEMBER)
			return true;
	return false;
}

void campaign_run(struct campaign *campaign)
{
	struct mtu_spread spread = find_mtu_spread(campaign);

	campaign->lowered_mtu_bytes = NOT_KNOWN;
	if (!settle_on_one_mtu(campaign, spread.least))
		return;

	struct phase transfers = try_transfers(campaign, campaign->lowered_mtu_bytes, "transfers");

	try_to_mend(&transfers,
		    campaign->lowered_mtu_bytes == NOT_KNOWN ? spread.most : campaign->lowered_mtu_bytes);
	campaign->first_current = transfers.first_meeting;
	if (press_charges(&transfers))
		return;

	struct phase speed = {campaign, QUESTION_SPEED, transfers.mtu_bytes, transfers.first_meeting, {0}};

	inquire(&speed);
	press_charges(&speed);
	if (has_blamed(campaign))
		return;

	struct phase ucx = {campaign, QUESTION_UCX, transfers.mtu_bytes, campaign->meeting_count, {0}};

	hold_schedule(&ucx, SCHEDULE_ONE_PARTNER, "UCX");
	inquire(&ucx);
	press_charges(&ucx);
}

void campaign_free(struct campaign *campaign)
{
	free(campaign->meetings);
	free(campaign->charges);
	arena_free(&campaign->arena);
}
