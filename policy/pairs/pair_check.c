#include "policy/pairs/pair_check.h"

#include <stdlib.h>
#include <sys/param.h>

#include "policy/pairs/mtus.h"
#include "policy/pairs/outcome.h"
#include "policy/pairs/speed.h"

/* Verbs also have 256, but UCX refuses it. */
enum { LEAST_MTU_BYTES = 512 };

struct node_finding *pair_check_add_finding(struct pair_check *pair_check, int member, struct findings *one)
{
	pair_check->node_findings = memory_grow(pair_check->node_findings, pair_check->node_finding_count,
						sizeof(*pair_check->node_findings));

	struct node_finding *node_finding = &pair_check->node_findings[pair_check->node_finding_count++];

	*node_finding = (struct node_finding){member, NO_MEMBER, .finding = one->items[0]};
	findings_free(one);
	return node_finding;
}

static struct phase try_transfers(struct pair_check *pair_check, int mtu_bytes)
{
	struct phase phase = phase_begin(pair_check, QUESTION_TRANSFER, mtu_bytes);

	phase_run_schedule(&phase, pair_check->schedule, "transfers");
	phase_retry_suspects(&phase);
	return phase;
}

/* Shows on one pair what differing MTUs do. The pair test has no rail tests if there is no such pair. */
static struct pair_test try_unlike_pair(struct pair_check *pair_check)
{
	struct phase phase = phase_begin(pair_check, QUESTION_TRANSFER, NOT_KNOWN);
	struct pairing pair;

	if (mtus_find_unlike_pair(pair_check->members, pair_check->member_count, &pair))
		phase_run_round(&phase, &pair, 1, false, "ends with different MTUs");
	return pair_check->pair_test_count > phase.first_pair_test ? pair_check->pair_tests[phase.first_pair_test]
								   : (struct pair_test){0};
}

static bool has_passed_again(const struct phase *phase, struct pairing pair)
{
	const struct pair_check *pair_check = phase->pair_check;
	rail_set failed_rails[2];

	for (const struct pair_test *at = pair_check->pair_tests + phase->first_pair_test;
	     at < pair_check->pair_tests + pair_check->pair_test_count; at++)
		if (at->pair.a == pair.a && at->pair.b == pair.b &&
		    evidence_read(pair_check, at, QUESTION_TRANSFER, failed_rails) && !failed_rails[0])
			return true;
	return false;
}

/* Replaces the phase with one at a lower MTU, and gives the failure that it mends, if that is shown. */
static void try_to_mend(struct phase *phase, struct mtu_spread spread, struct pair_test *mended)
{
	struct pair_check *pair_check = phase->pair_check;
	struct phase_outcome before = phase_sum_up(phase);
	int current_bytes = phase->mtu_bytes == NOT_KNOWN ? spread.most : phase->mtu_bytes;
	int mtu_bytes = MIN(current_bytes / 2, spread.least);

	while (mtu_bytes > before.good_bytes)
		mtu_bytes /= 2;
	/* Where a whole packet got through, its size is not the trouble. */
	if (!pair_check->may_lower_mtu || before.blamed || !before.unexplained.example ||
	    before.good_bytes >= current_bytes || mtu_bytes < LEAST_MTU_BYTES)
		return;

	struct pair_test cause = *before.unexplained.example;
	struct phase lower = phase_begin(pair_check, QUESTION_TRANSFER, mtu_bytes);

	phase_run_schedule(&lower, pair_check->schedule, "a lower MTU");
	/* It may have met only in a retry. */
	if (!has_passed_again(&lower, cause.pair))
		phase_run_round(&lower, &cause.pair, 1, false, "a lower MTU");
	phase_retry_suspects(&lower);

	struct phase_outcome after = phase_sum_up(&lower);

	if (after.blamed || after.unexplained.count || pair_check->ran_out_of_time ||
	    !has_passed_again(&lower, cause.pair)) {
		blame_free(&lower.blame);
		return;
	}
	*mended = cause;
	blame_free(&phase->blame);
	*phase = lower;
}

/* Holds every rank to the phase's MTU if it may, and if that has worked. False if `cause` remains unmended. */
static bool lower_mtu(const struct phase *phase, const struct pair_test *cause)
{
	struct pair_check *pair_check = phase->pair_check;
	struct findings one = {0};

	if (phase_sum_up(phase).unexplained.count)
		return false;
	if (!pair_check->may_lower_mtu || phase->mtu_bytes < LEAST_MTU_BYTES ||
	    !phase->blame.count_of[NODE_HEALTHY]) {
		if (evidence_good_bytes(cause) != INT32_MAX)
			phase_report_pairs(phase, &(struct failed_pairs){cause, .count = 1});
		return false;
	}
	evidence_for_lowering(pair_check, cause, phase->mtu_bytes, NULL, &one);
	pair_check->mtu_finding = pair_check->node_finding_count;

	struct node_finding *lowering = pair_check_add_finding(pair_check, NO_MEMBER, &one);

	/* These matter only if the finding is a failure all the same. */
	lowering->avoid = outcome_node_to_avoid(pair_check, cause->pair);
	lowering->has_lost_every_rail = outcome_has_lost_every_rail(pair_check, cause);
	pair_check->lowered_mtu_bytes = phase->mtu_bytes;
	pair_check->mtu_cause = *cause;
	return true;
}

/* A link test spends no round on a low pair that can't lead to a finding. */
static bool is_worth_retries(const struct phase *speed)
{
	const struct pair_check *pair_check = speed->pair_check;
	const struct blame *blame = &speed->blame;
	bool is_worth =
		!pair_check->is_link_test || (blame->count_of[NODE_SUSPECT] && blame->count_of[NODE_HEALTHY]);

	for (size_t i = 0; i < blame->failure_count && !is_worth; i++)
		is_worth = evidence_is_badly_slow(pair_check,
						  &pair_check->pair_tests[blame->failures[i].result.reference]);
	return is_worth;
}

/* A link test's first large messages are in its retries of the slow. If those fail, they measure nothing. */
static void report_failed_retry(const struct phase *transfers, size_t first_retry)
{
	const struct pair_check *pair_check = transfers->pair_check;

	for (size_t i = first_retry; i < pair_check->pair_test_count; i++) {
		if (evidence_good_bytes(&pair_check->pair_tests[i]) != INT32_MAX) {
			phase_report_pairs(transfers,
					   &(struct failed_pairs){&pair_check->pair_tests[i], .count = 1});
			return;
		}
	}
}

/* The transfers were timed too, so this phase starts from their pair tests. */
static struct phase_outcome judge_speed(const struct phase *transfers)
{
	struct phase speed = {transfers->pair_check, QUESTION_SPEED, transfers->mtu_bytes,
			      transfers->first_pair_test, .kind = PAIR_TEST_VERBS};
	size_t first_retry = speed.pair_check->pair_test_count;

	speed_learn_from_peers(speed.pair_check);
	phase_review(&speed);
	if (is_worth_retries(&speed))
		phase_retry_suspects(&speed);
	if (speed.pair_check->is_link_test)
		report_failed_retry(transfers, first_retry);
	return phase_conclude(&speed);
}

/* All pairs run at once, and a node that is to be blamed needs partners that have passed. */
static bool wants_middleware(const struct pair_check *pair_check)
{
	for (const struct member *at = pair_check->members; at < pair_check->members + pair_check->member_count;
	     at++)
		if (at->is_present && pair_check_is_thorough(pair_check, at, at))
			return true;
	return false;
}

static void try_middleware(struct pair_check *pair_check, unsigned kind)
{
	struct phase phase = phase_begin(pair_check, QUESTION_MIDDLEWARE, pair_check->lowered_mtu_bytes);

	phase.kind = kind;
	phase_run_schedule(&phase, SCHEDULE_ONE_PARTNER, pair_check->kind_title(kind));
	phase_review(&phase);
	/* To find a first healthy node, the retries count on a whole ring. This is the round that it lacks. */
	if (phase.blame.failure_count && !phase.blame.count_of[NODE_HEALTHY])
		phase_run_schedule(&phase, SCHEDULE_OTHER_PARTNER, pair_check->kind_title(kind));
	phase_retry_suspects(&phase);
	phase_conclude(&phase);
}

void pair_check_run(struct pair_check *pair_check)
{
	struct mtu_spread spread = mtus_spread(pair_check->members, pair_check->member_count);

	pair_check->lowered_mtu_bytes = NOT_KNOWN;
	pair_check->marks = arena_new(&pair_check->arena, pair_check->member_count, sizeof(*pair_check->marks));

	/* One MTU first of all, or the node that differs would fail with every partner and take the blame. */
	struct pair_test cause = try_unlike_pair(pair_check);
	struct phase transfers = try_transfers(pair_check, cause.rail_test_count ? spread.least : NOT_KNOWN);

	try_to_mend(&transfers, spread, &cause);
	pair_check->first_current = transfers.first_pair_test;

	bool has_working_mtu = !cause.rail_test_count || lower_mtu(&transfers, &cause);
	bool has_shared_cause = transfers.blame.has_shared_cause;
	struct phase_outcome failed = phase_conclude(&transfers);
	bool has_failed = failed.blamed || failed.unexplained.count;

	if (has_shared_cause || (has_failed && pair_check->is_link_test))
		return;
	if (!judge_speed(&transfers).blamed && has_working_mtu && !has_failed && wants_middleware(pair_check))
		for (unsigned kind = PAIR_TEST_VERBS + 1; pair_check->kind_title(kind); kind++)
			try_middleware(pair_check, kind);
}

void pair_check_require_confirmed_mtu(struct pair_check *pair_check)
{
	const struct member *member = pair_check->members, *end = member + pair_check->member_count;
	struct findings one = {0};

	while (member < end && (!member->is_expected || member->has_confirmed_mtu))
		member++;
	if (member == end || pair_check->lowered_mtu_bytes == NOT_KNOWN)
		return;
	evidence_for_lowering(pair_check, &pair_check->mtu_cause, pair_check->lowered_mtu_bytes, member->name,
			      &one);
	pair_check->node_findings[pair_check->mtu_finding].finding = one.items[0];
	if (!pair_check->is_link_test)
		pair_check->node_findings[pair_check->mtu_finding].avoid = NO_MEMBER;
	findings_free(&one);
	pair_check->lowered_mtu_bytes = NOT_KNOWN;
}

void pair_check_free(struct pair_check *pair_check)
{
	free(pair_check->pair_tests);
	free(pair_check->node_findings);
	arena_free(&pair_check->arena);
}
