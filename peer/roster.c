#include "peer/roster.h"

#include <string.h>
#include <sys/param.h>

#include "peer/kinds.h"
#include "util/clock.h"

enum {
	LEAST_TIMEOUT_MS = 1000,
	TIMEOUTS_IN_DEADLINE = 12,
	TIMEOUTS_IN_BRIEF_ROUND = 3,
	CONFIRM_MS = 5000,
	LAST_CONFIRM_MS = 500,
	HANG_UP_MS = 1000
};

static struct header wait_header(const struct roster *roster)
{
	return (struct header){.type = MESSAGE_WAIT,
			       .number = (uint32_t)MAX(roster->deadline_ms - clock_now_ms(), 0)};
}

void roster_broadcast(struct roster *roster, struct header header, const void *body)
{
	for (size_t node_id = 0; node_id < roster->session->node_count; node_id++)
		if (roster->members[node_id].quick.has_arrived)
			hub_send(&roster->hub, node_id, header, body);
}

static struct header other_version_header(const struct roster *roster)
{
	return (struct header){MESSAGE_OTHER_VERSION,
			       .number = (uint32_t)(roster->other_version - roster->members)};
}

/* Where the limit leaves less than the policy's deadline, the first half of that is for gathering. */
static void start_clock(struct roster *roster, int64_t from_ms)
{
	roster->from_ms = from_ms;
	roster->deadline_ms =
		no_later_than(roster->limit.tests_end_ms, from_ms + roster->session->checks->deadline.full_ms);
	roster->join_deadline_ms = MIN((from_ms + roster->deadline_ms) / 2, roster->deadline_ms);
}

void roster_restart_clock(struct roster *roster)
{
	start_clock(roster, clock_now_ms());
	roster_broadcast(roster, wait_header(roster), NULL);
}

/* Slurm counts from the job's start, and the prolog that began first is the nearest to that. */
static void adopt_limit(struct roster *roster, const struct hello *hello)
{
	struct session_limit *limit = &roster->limit;

	if (hello->tests_left_ms)
		limit->tests_end_ms = no_later_than(limit->tests_end_ms, clock_now_ms() + hello->tests_left_ms);
	if (hello->actions_left_ms)
		limit->actions_end_ms =
			no_later_than(limit->actions_end_ms, clock_now_ms() + hello->actions_left_ms);
	if (!roster->session->is_link_test)
		start_clock(roster, roster->from_ms);
}

/* No node waits longer than it said. One that has learnt not to wait does so only once another has come. */
static void note_arrival(struct roster *roster, size_t node_id, const struct header *header)
{
	int64_t now_ms = clock_now_ms();

	roster->arrived++;
	roster->awaited -= roster->members[node_id].is_expected;
	if (!roster->session->is_link_test || roster->has_begun)
		return;
	roster->meet_end_ms = no_later_than(roster->meet_end_ms, now_ms + message_wait_ms(header));
	roster->deadline_ms = roster->join_deadline_ms =
		header->tag && roster->arrived == 1 && node_id == roster->session->first ? now_ms
											 : roster->meet_end_ms;
}

void roster_send_end(struct roster *roster, size_t node_id)
{
	hub_send(&roster->hub, node_id, (struct header){MESSAGE_END, .number = (uint32_t)roster->arrived},
		 roster->end);
}

static bool on_leave(struct roster *roster, size_t node_id, const struct header *header)
{
	if (!roster->session->is_link_test || roster->members[node_id].quick.has_arrived ||
	    roster->peers[node_id].has_left)
		return false;
	roster->peers[node_id].has_left = roster->job_is_gone = true;
	note_arrival(roster, node_id, header);
	return true;
}

static void note_failure(struct roster *roster, const struct fault *fault)
{
	struct fault before = roster->fault;

	fault_merge(&roster->fault, fault);
	roster->has_worse_fault |= !roster->has_failed_node || memcmp(&before, &roster->fault, sizeof(before)) != 0;
	roster->has_failed_node = true;
}

static void *keep(struct roster *roster, const void *bytes, size_t size)
{
	return memcpy(arena_new(&roster->arena, size, 1), bytes, size);
}

static bool on_hello(struct roster *roster, size_t node_id, const struct header *header, const struct hello *hello)
{
	struct peer_state *peer = &roster->peers[node_id];
	struct member *member = &roster->members[node_id];

	if (member->quick.has_arrived || peer->has_other_version || peer->has_left)
		return false;
	member->quick = (struct quick_result){
		.has_arrived = true,
		.policy_hash = hello->policy_hash,
		.worst = hello->has_finding ? keep(roster, &hello->worst, sizeof(hello->worst)) : NULL,
		.drain_for = hello->has_drain ? keep(roster, &hello->drain_for, sizeof(hello->drain_for)) : NULL,
		.stops_job = hello->stops_job,
		.is_booting = hello->is_booting,
		.fault = hello->fault,
		.knows_peer_fault = hello->knows_peer_fault,
		.has_passed_link_test = hello->has_passed_link_test,
	};
	/* One that comes after the rounds have begun is told the result, but not tested. */
	member->is_present = !roster->has_begun;
	member->rail_count = hello->rail_count;
	member->rails = keep(roster, hello->rails, hello->rail_count * sizeof(*hello->rails));
	note_arrival(roster, node_id, header);
	if (hello->stops_job)
		note_failure(roster, &hello->fault);
	if (!roster->has_begun && !roster->end)
		adopt_limit(roster, hello);
	peer->has_end = roster->end && !hello->stops_job && !hello->has_drain;
	/* The first node's own quick check is not on the full check's time. */
	if (node_id == roster->session->first && !roster->has_begun && !roster->session->is_link_test)
		roster_restart_clock(roster);
	else
		hub_send(&roster->hub, node_id, wait_header(roster), NULL);
	/* A latecomer with a fault gets the end once we have acted on that. If we hang up first, it acts itself. */
	if (peer->has_end)
		roster_send_end(roster, node_id);
	if (roster->other_version)
		hub_send(&roster->hub, node_id, other_version_header(roster), NULL);
	return true;
}

/* In a link test, or after the rounds have begun, it is merely absent. */
static void on_other_version(void *context, size_t node_id)
{
	struct roster *roster = context;

	if (!roster->peers[node_id].has_other_version)
		roster->awaited -= roster->members[node_id].is_expected;
	roster->peers[node_id].has_other_version = true;
	if (!roster->other_version && !roster->has_begun && !roster->end && !roster->session->is_link_test) {
		roster->other_version = &roster->members[node_id];
		roster_broadcast(roster, other_version_header(roster), NULL);
	}
}

static size_t partner_of(const struct pair_test *pair_test, size_t node_id)
{
	return pairing_end(pair_test->pair, pair_test->pair.a == node_id);
}

static void count_as_reported(struct roster *roster, struct peer_state *peer)
{
	roster->awaited_reports -= peer->pair_test && !peer->has_reported;
	peer->has_reported = true;
}

static bool on_report(struct roster *roster, size_t node_id, const struct report *report)
{
	struct peer_state *peer = &roster->peers[node_id];
	struct pair_test *pair_test = peer->pair_test;

	if (peer->has_reported || report->direction_count != pair_test->rail_test_count)
		return false;
	for (size_t i = 0; i < pair_test->rail_test_count; i++)
		pair_test->rail_tests[i].from[pair_test->pair.b == node_id] = report->directions[i];
	pair_test->has_other_job |= report->has_other_job;
	count_as_reported(roster, peer);
	return true;
}

static bool on_message(void *context, size_t node_id, const struct header *header, const void *payload)
{
	struct roster *roster = context;
	struct peer_state *peer = &roster->peers[node_id];
	/* Time may have run out on a round whose messages are still under way. */
	bool is_current = peer->pair_test && header->number == roster->round;
	union message message;

	if (!message_read(header, payload, &message))
		return false;
	if (header->type == MESSAGE_HELLO)
		return on_hello(roster, node_id, header, &message.hello);
	if (header->type == MESSAGE_LEAVE)
		return on_leave(roster, node_id, header);
	if (!roster->members[node_id].quick.has_arrived)
		return false;
	switch (header->type) {
	case MESSAGE_RELAY:
		if (is_current && header->tag < peer->pair_test->rail_test_count)
			hub_relay(&roster->hub, partner_of(peer->pair_test, node_id), *header, payload);
		return true;
	case MESSAGE_REPORT:
		return !is_current || on_report(roster, node_id, &message.report);
	case MESSAGE_CONFIRM_MTU:
		peer->has_answered_offer = true;
		roster->members[node_id].has_confirmed_mtu = header->tag == 1;
		return true;
	default:
		return false;
	}
}

static void on_leaving(void *context, size_t node_id)
{
	struct roster *roster = context;
	struct peer_state *peer = &roster->peers[node_id];

	if (!roster->end)
		roster->members[node_id].is_present = roster->members[node_id].has_confirmed_mtu = false;
	if (peer->pair_test && !peer->has_reported)
		hub_send(&roster->hub, partner_of(peer->pair_test, node_id),
			 (struct header){.type = MESSAGE_ABORT, .number = roster->round}, NULL);
	count_as_reported(roster, peer);
}

void roster_open(struct roster *roster, const struct session *session, int listener)
{
	const struct deadlines *deadline = &session->checks->deadline;

	*roster = (struct roster){.session = session,
				  .members = session->members,
				  .awaited = session->expected_count,
				  .limit = session->limit};
	roster->peers = arena_new(&roster->arena, session->node_count, sizeof(*roster->peers));

	start_clock(roster, clock_now_ms() + deadline->quick_ms + deadline->ucx_ms);
	hub_open(&roster->hub, session, listener,
		 (struct hub_owner){roster, on_message, on_leaving, on_other_version});
}

void roster_gather(struct roster *roster, bool until_failure)
{
	while (roster->awaited && !roster->job_is_gone &&
	       !(until_failure && roster->has_worse_fault && !roster->other_version) &&
	       hub_serve(&roster->hub, roster->join_deadline_ms))
		continue;
}

void roster_await_latecomers(struct roster *roster)
{
	const struct session *session = roster->session;
	const struct deadlines *deadline = &session->checks->deadline;
	int64_t own_end_ms = no_later_than(session->limit.actions_end_ms,
					   clock_now_ms() + deadline->quick_ms + deadline->ucx_ms);

	while (!roster->members[session->first].quick.has_arrived && !roster->peers[session->first].has_left &&
	       hub_serve(&roster->hub, own_end_ms))
		continue;
	while (roster->job_is_gone && roster->awaited && hub_serve(&roster->hub, roster->join_deadline_ms))
		continue;
}

static int64_t timeout_ms_of(const struct roster *roster, bool is_brief)
{
	const struct deadlines *deadline = &roster->session->checks->deadline;
	int64_t timeout_ms = deadline->full_ms / TIMEOUTS_IN_DEADLINE;

	return MAX(is_brief ? MIN(timeout_ms, deadline->meet_ms / 2) : timeout_ms, LEAST_TIMEOUT_MS);
}

/* A node that freezes must not cost a link test the full check's deadline. That starts with the first whole test.
 */
static void time_link_test_round(struct roster *roster, bool is_brief)
{
	if (roster->is_past_brief_rounds)
		return;
	roster->is_past_brief_rounds = !is_brief;
	start_clock(roster, clock_now_ms());
	if (is_brief)
		roster->deadline_ms = MIN(roster->deadline_ms,
					  roster->from_ms + TIMEOUTS_IN_BRIEF_ROUND * timeout_ms_of(roster, true));
	roster_broadcast(roster, wait_header(roster), NULL);
}

static void start_pair_test(struct roster *roster, struct pair_test *pair_test)
{
	const struct checks *checks = roster->session->checks;
	int64_t timeout_ms = timeout_ms_of(roster, pair_test->is_brief);
	const struct kind *kind = &kind_table[pair_test->kind];
	struct start start = {
		.kind = pair_test->kind,
		.is_brief = pair_test->is_brief,
		.is_across = pair_test->is_across,
		.mtu_bytes = pair_test->mtu_bytes,
		.largest_bytes = (int32_t)(checks->max_message_bytes * kind->size_factor),
		.timeout_ms = (int32_t)(timeout_ms * kind->timeout_factor),
		.rail_test_count = (uint32_t)pair_test->rail_test_count,
	};

	for (int end = 0; end < 2; end++) {
		size_t node_id = pairing_end(pair_test->pair, end);

		start.leads = !end;
		for (size_t i = 0; i < pair_test->rail_test_count; i++) {
			start.rails[i] = pair_test->rail_tests[i].rail[end];
			pair_test->rail_tests[i].from[end] =
				(struct direction){.kbps = NOT_KNOWN, .latency_ns = NOT_KNOWN};
		}
		roster->peers[node_id].pair_test = pair_test;
		roster->peers[node_id].has_reported = false;
		roster->awaited_reports++;
		hub_send(&roster->hub, node_id, (struct header){MESSAGE_START, .number = roster->round}, &start);
	}
}

static void show_progress(struct roster *roster, size_t pairs, const char *purpose)
{
	char line[128];

	TEXT_FORMAT(line, "round %u: %s, %zu pair%s", roster->round, purpose, pairs, plural(pairs));
	hub_send(&roster->hub, roster->session->first, (struct header){.type = MESSAGE_PROGRESS}, line);
}

bool roster_run_round(void *context, struct pair_test *pair_tests, size_t count, const char *purpose)
{
	struct roster *roster = context;

	roster->round++;
	roster->awaited_reports = 0;
	if (roster->session->is_link_test && count)
		time_link_test_round(roster, pair_tests[0].is_brief);
	if (roster->is_by_hand) {
		roster_restart_clock(roster);
		show_progress(roster, count, purpose);
	}
	for (size_t i = 0; i < count; i++)
		start_pair_test(roster, &pair_tests[i]);
	while (roster->awaited_reports && hub_serve(&roster->hub, roster->deadline_ms))
		continue;
	for (size_t i = 0; i < count; i++)
		roster->peers[pair_tests[i].pair.a].pair_test = roster->peers[pair_tests[i].pair.b].pair_test =
			NULL;
	return roster->awaited_reports == 0;
}

static void await_all(struct roster *roster, bool until_answered, int64_t deadline_ms)
{
	size_t node_id = 0;

	do {
		while (node_id < roster->session->node_count &&
		       (!roster->hub.connections[node_id] ||
			(until_answered && roster->peers[node_id].has_answered_offer)))
			node_id++;
	} while (node_id < roster->session->node_count && hub_serve(&roster->hub, deadline_ms));
}

void roster_offer_mtu(struct roster *roster)
{
	int64_t now_ms = clock_now_ms();
	int64_t allowed_ms =
		MAX(no_later_than(roster->limit.tests_end_ms, now_ms + CONFIRM_MS) - now_ms, LAST_CONFIRM_MS);

	roster_broadcast(roster, (struct header){MESSAGE_WAIT, .number = (uint32_t)allowed_ms}, NULL);
	roster_broadcast(roster, (struct header){.type = MESSAGE_OFFER_MTU}, NULL);
	await_all(roster, true, now_ms + allowed_ms);
}

void roster_await_hang_ups(struct roster *roster)
{
	await_all(roster, false, no_later_than(roster->limit.actions_end_ms, clock_now_ms() + HANG_UP_MS));
}

void roster_close(struct roster *roster)
{
	hub_close(&roster->hub);
	arena_free(&roster->arena);
}
