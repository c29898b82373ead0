#include "policy/pairs/campaign.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "policy/pairs/evidence.h"
#include "policy/pairs/mtus.h"
#include "policy/pairs/retries.h"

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

/* A node that has been blamed would spoil what its partners show of the next question. */
static bool is_in_phase(const struct phase *phase, uint32_t member)
{
	const struct campaign *campaign = phase->campaign;

	return takes_part(&campaign->members[member], kind_of(phase)) && !campaign->marks[member].is_blamed;
}

/* The schedule's rounds from `first` up to, but without, `end`. */
static void hold_some_rounds(struct phase *phase, enum schedule schedule, size_t first, size_t end,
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
		hold_round(phase, pairs, pair_count, false, purpose);
	}
	free(pairs);
	free(places);
}

static void hold_schedule(struct phase *phase, enum schedule schedule, const char *purpose)
{
	hold_some_rounds(phase, schedule, 0, SIZE_MAX, purpose);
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
	return (rails & ~shared) || unproven ||
			       (phase->question != QUESTION_TRANSFER && !campaign->marks[witness].was_alone)
		       ? FITNESS_POOR
		       : FITNESS_GOOD;
}

static void inquire(struct phase *phase)
{
	struct campaign *campaign = phase->campaign;
	struct pairing *pairs = memory_new(campaign->member_count, sizeof(*pairs));
	struct retries retries = {.inquiry = &phase->inquiry, .fitness = fitness_of, .context = phase};
	size_t count;

	inquiry_open(&phase->inquiry, campaign->member_count);
	hear_from(phase, phase->first_meeting, false);
	while (!campaign->ran_out_of_time && (count = retries_plan(&retries, pairs))) {
		size_t first = campaign->meeting_count;

		hold_round(phase, pairs, count, true,
			   phase->question == QUESTION_SPEED ? "retrying the slow" : "retrying suspects");
		hear_from(phase, first, true);
	}
	retries_free(&retries);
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

static void charge_pairs(struct campaign *campaign, const struct meeting *example, enum question question,
			 size_t pair_count)
{
	struct findings one = {0};

	evidence_against_pairs(campaign->members, example, question, pair_count, &one);
	campaign_charge(campaign, NO_MEMBER, &one)->avoid = (int)example->pair.b;
}

/* Ends the phase. */
static struct outcome_of_phase press_charges(struct phase *phase)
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
			campaign->marks[i].is_blamed = true;
		}
	}
	if (outcome.example)
		charge_pairs(campaign, outcome.example, phase->question, outcome.unexplained);
	inquiry_free(&phase->inquiry);
	return outcome;
}

static struct phase try_transfers(struct campaign *campaign, int mtu_bytes, const char *purpose)
{
	struct phase phase = {campaign, QUESTION_TRANSFER, mtu_bytes, campaign->meeting_count, {0}};

	hold_schedule(&phase, campaign->schedule, purpose);
	inquire(&phase);
	return phase;
}

/* Shows on one pair what differing MTUs do. The meeting has no lanes if there is no such pair. */
static struct meeting try_unlike_pair(struct campaign *campaign)
{
	struct phase phase = {campaign, QUESTION_TRANSFER, NOT_KNOWN, campaign->meeting_count, {0}};
	struct pairing pair;

	if (mtus_find_unlike_pair(campaign->members, campaign->member_count, &pair))
		hold_round(&phase, &pair, 1, false, "ends with different MTUs");
	return campaign->meeting_count > phase.first_meeting ? campaign->meetings[phase.first_meeting]
							     : (struct meeting){0};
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

/* Replaces the phase with one at a lower MTU, and gives the failure that it mends, if that is shown. */
static void try_to_mend(struct phase *phase, struct mtu_spread spread, struct meeting *mended)
{
	struct campaign *campaign = phase->campaign;
	struct outcome_of_phase before = sum_up(phase);
	int current_bytes = phase->mtu_bytes == NOT_KNOWN ? spread.most : phase->mtu_bytes;
	int mtu_bytes = MIN(current_bytes / 2, spread.least);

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
	*mended = cause;
	inquiry_free(&phase->inquiry);
	*phase = lower;
}

/* Holds every rank to the phase's MTU if it may, and if that has worked. False if `cause` remains unmended. */
static bool lower_mtu(const struct phase *phase, const struct meeting *cause)
{
	struct campaign *campaign = phase->campaign;
	struct findings one = {0};

	if (sum_up(phase).unexplained)
		return false;
	if (!campaign->may_lower_mtu || phase->mtu_bytes < LEAST_MTU_BYTES ||
	    !phase->inquiry.count_of[REPUTE_WITNESS]) {
		if (evidence_good_bytes(cause) != INT32_MAX)
			charge_pairs(campaign, cause, QUESTION_TRANSFER, 1);
		return false;
	}
	evidence_for_lowering(campaign->members, cause, phase->mtu_bytes, &one);
	campaign_charge(campaign, NO_MEMBER, &one);
	campaign->lowered_mtu_bytes = phase->mtu_bytes;
	return true;
}

static void try_ucx(struct campaign *campaign)
{
	struct phase ucx = {campaign, QUESTION_UCX, campaign->lowered_mtu_bytes, campaign->meeting_count, {0}};

	hold_schedule(&ucx, SCHEDULE_ONE_PARTNER, "UCX");
	inquiry_open(&ucx.inquiry, campaign->member_count);
	hear_from(&ucx, ucx.first_meeting, false);
	/* To find a first witness, the retries count on a whole ring. This is the round that it lacks. */
	if (ucx.inquiry.failure_count && !ucx.inquiry.count_of[REPUTE_WITNESS])
		hold_some_rounds(&ucx, SCHEDULE_TWO_PARTNERS, 1, 2, "UCX");
	inquiry_free(&ucx.inquiry);
	inquire(&ucx);
	press_charges(&ucx);
}

void campaign_run(struct campaign *campaign)
{
	struct mtu_spread spread = mtus_spread(campaign->members, campaign->member_count);

	campaign->lowered_mtu_bytes = NOT_KNOWN;
	campaign->marks = arena_new(&campaign->arena, campaign->member_count, sizeof(*campaign->marks));

	/* One MTU first of all, or the node that differs would fail with every partner and take the blame. */
	struct meeting cause = try_unlike_pair(campaign);
	struct phase transfers = try_transfers(campaign, cause.lane_count ? spread.least : NOT_KNOWN, "transfers");

	try_to_mend(&transfers, spread, &cause);
	campaign->first_current = transfers.first_meeting;

	bool has_working_mtu = !cause.lane_count || lower_mtu(&transfers, &cause);
	bool has_shared_cause = transfers.inquiry.has_shared_cause;
	struct outcome_of_phase failed = press_charges(&transfers);
	struct phase speed = {campaign, QUESTION_SPEED, transfers.mtu_bytes, transfers.first_meeting, {0}};

	if (has_shared_cause)
		return;
	inquire(&speed);
	if (!press_charges(&speed).blamed && has_working_mtu && !failed.blamed && !failed.unexplained)
		try_ucx(campaign);
}

void campaign_free(struct campaign *campaign)
{
	free(campaign->meetings);
	free(campaign->charges);
	arena_free(&campaign->arena);
}
