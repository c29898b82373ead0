#include "policy/pairs/campaign.h"

#include <stdlib.h>
#include <sys/param.h>

#include "policy/pairs/mtus.h"
#include "policy/pairs/phase.h"

/* Verbs also have 256, but UCX refuses it. */
enum { LEAST_MTU_BYTES = 512 };

struct charge *campaign_charge(struct campaign *campaign, int member, struct findings *one)
{
	campaign->charges = memory_grow(campaign->charges, campaign->charge_count, sizeof(*campaign->charges));

	struct charge *charge = &campaign->charges[campaign->charge_count++];

	*charge = (struct charge){member, NO_MEMBER, one->items[0]};
	findings_free(one);
	return charge;
}

static struct phase try_transfers(struct campaign *campaign, int mtu_bytes)
{
	struct phase phase = phase_begin(campaign, QUESTION_TRANSFER, mtu_bytes);

	phase_hold_schedule(&phase, campaign->schedule, "transfers");
	phase_inquire(&phase);
	return phase;
}

/* Shows on one pair what differing MTUs do. The meeting has no lanes if there is no such pair. */
static struct meeting try_unlike_pair(struct campaign *campaign)
{
	struct phase phase = phase_begin(campaign, QUESTION_TRANSFER, NOT_KNOWN);
	struct pairing pair;

	if (mtus_find_unlike_pair(campaign->members, campaign->member_count, &pair))
		phase_hold_round(&phase, &pair, 1, false, "ends with different MTUs");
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
	struct phase_outcome before = phase_sum_up(phase);
	int current_bytes = phase->mtu_bytes == NOT_KNOWN ? spread.most : phase->mtu_bytes;
	int mtu_bytes = MIN(current_bytes / 2, spread.least);

	while (mtu_bytes > before.good_bytes)
		mtu_bytes /= 2;
	/* Where a whole packet got through, its size is not the trouble. */
	if (!campaign->may_lower_mtu || before.blamed || !before.example || before.good_bytes >= current_bytes ||
	    mtu_bytes < LEAST_MTU_BYTES)
		return;

	struct meeting cause = *before.example;
	struct phase lower = phase_begin(campaign, QUESTION_TRANSFER, mtu_bytes);

	phase_hold_schedule(&lower, campaign->schedule, "a lower MTU");
	/* It may have met only in a retry. */
	if (!has_passed_again(&lower, cause.pair))
		phase_hold_round(&lower, &cause.pair, 1, false, "a lower MTU");
	phase_inquire(&lower);

	struct phase_outcome after = phase_sum_up(&lower);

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

	if (phase_sum_up(phase).unexplained)
		return false;
	if (!campaign->may_lower_mtu || phase->mtu_bytes < LEAST_MTU_BYTES ||
	    !phase->inquiry.count_of[REPUTE_WITNESS]) {
		if (evidence_good_bytes(cause) != INT32_MAX)
			phase_charge_pairs(phase, cause, 1);
		return false;
	}
	evidence_for_lowering(campaign->members, cause, phase->mtu_bytes, &one);
	campaign_charge(campaign, NO_MEMBER, &one);
	campaign->lowered_mtu_bytes = phase->mtu_bytes;
	return true;
}

static void try_ucx(struct campaign *campaign)
{
	struct phase ucx = phase_begin(campaign, QUESTION_UCX, campaign->lowered_mtu_bytes);

	phase_hold_schedule(&ucx, SCHEDULE_ONE_PARTNER, "UCX");
	phase_weigh(&ucx);
	/* To find a first witness, the retries count on a whole ring. This is the round that it lacks. */
	if (ucx.inquiry.failure_count && !ucx.inquiry.count_of[REPUTE_WITNESS])
		phase_hold_some_rounds(&ucx, SCHEDULE_TWO_PARTNERS, 1, 2, "UCX");
	phase_inquire(&ucx);
	phase_press_charges(&ucx);
}

void campaign_run(struct campaign *campaign)
{
	struct mtu_spread spread = mtus_spread(campaign->members, campaign->member_count);

	campaign->lowered_mtu_bytes = NOT_KNOWN;
	campaign->marks = arena_new(&campaign->arena, campaign->member_count, sizeof(*campaign->marks));

	/* One MTU first of all, or the node that differs would fail with every partner and take the blame. */
	struct meeting cause = try_unlike_pair(campaign);
	struct phase transfers = try_transfers(campaign, cause.lane_count ? spread.least : NOT_KNOWN);

	try_to_mend(&transfers, spread, &cause);
	campaign->first_current = transfers.first_meeting;

	bool has_working_mtu = !cause.lane_count || lower_mtu(&transfers, &cause);
	bool has_shared_cause = transfers.inquiry.has_shared_cause;
	struct phase_outcome failed = phase_press_charges(&transfers);
	/* The transfers were timed too, so this phase starts from their meetings. */
	struct phase speed = {campaign, QUESTION_SPEED, transfers.mtu_bytes, transfers.first_meeting, {0}};

	if (has_shared_cause)
		return;
	phase_inquire(&speed);
	if (!phase_press_charges(&speed).blamed && has_working_mtu && !failed.blamed && !failed.unexplained)
		try_ucx(campaign);
}

void campaign_free(struct campaign *campaign)
{
	free(campaign->meetings);
	free(campaign->charges);
	arena_free(&campaign->arena);
}
