#include "peer/roster.h"

#include <string.h>
#include <sys/param.h>

#include "util/clock.h"

enum { LEAST_TIMEOUT_MS = 1000, TIMEOUTS_IN_DEADLINE = 12, UCX_TIMEOUT_FACTOR = 2 };

static struct header wait_header(const struct roster *roster)
{
	return (struct header){.type = MESSAGE_WAIT,
			       .number = (uint32_t)MAX(roster->deadline_ms - clock_now_ms(), 0)};
}

void roster_broadcast(struct roster *roster, struct header header, const void *payload)
{
	for (size_t seat = 0; seat < roster->session->node_count; seat++)
		if (roster->arrivals[seat].has_arrived)
			hub_send(&roster->hub, seat, header, payload);
}

void roster_send_end(struct roster *roster, size_t seat)
{
	hub_send(&roster->hub, seat, (struct header){.type = MESSAGE_END, .length = sizeof(*roster->end)},
		 roster->end);
}

static void start_clock(struct roster *roster, int64_t from_ms)
{
	roster->arrival_deadline_ms = from_ms + session_arrival_ms(roster->session);
	roster->deadline_ms = from_ms + roster->session->checks->deadline.full_ms;
}

static void *keep(struct roster *roster, const void *bytes, size_t size)
{
	return memcpy(arena_new(&roster->arena, size, 1), bytes, size);
}

static bool on_hello(struct roster *roster, size_t seat, const struct header *header, const void *payload)
{
	struct arrival *arrival = &roster->arrivals[seat];
	struct member *member = &roster->members[seat];
	struct hello hello;

	if (arrival->has_arrived || !hello_read(header, payload, &hello))
		return false;
	*arrival = (struct arrival){
		.has_arrived = true,
		.policy_hash = hello.policy_hash,
		.finding_count = hello.finding_count,
		.worst = hello.finding_count ? keep(roster, &hello.worst, sizeof(hello.worst)) : NULL,
		.drain_for = hello.has_drain ? keep(roster, &hello.drain_for, sizeof(hello.drain_for)) : NULL,
		.stops_job = hello.stops_job,
		.is_booting = hello.is_booting,
	};
	/* One that comes after the rounds have begun is told the result, but not tested. */
	member->is_present = !roster->has_begun;
	member->rail_count = hello.rail_count;
	member->rails = keep(roster, hello.rails, hello.rail_count * sizeof(*hello.rails));
	roster->awaited -= roster->session->is_expected[seat];
	roster->has_failed_node |= arrival->stops_job;
	arrival->is_dealt_with = roster->end && !arrival->stops_job && !arrival->drain_for;
	if (seat == roster->session->first && !roster->has_begun) {
		/* The first node's own quick check is not on the full check's time. */
		start_clock(roster, clock_now_ms());
		roster_broadcast(roster, wait_header(roster), NULL);
	} else {
		hub_send(&roster->hub, seat, wait_header(roster), NULL);
	}
	/* A latecomer with a fault gets the end once we have acted on that. If we hang up first, it acts itself. */
	if (arrival->is_dealt_with)
		roster_send_end(roster, seat);
	return true;
}

static size_t partner_of(const struct pair_test *pair_test, size_t seat)
{
	return pair_test->pair.a == seat ? pair_test->pair.b : pair_test->pair.a;
}

static void count_as_reported(struct roster *roster, struct arrival *arrival)
{
	roster->awaited_reports -= arrival->pair_test && !arrival->has_reported;
	arrival->has_reported = true;
}

static bool on_report(struct roster *roster, size_t seat, const struct header *header, const void *payload)
{
	struct arrival *arrival = &roster->arrivals[seat];
	struct pair_test *pair_test = arrival->pair_test;
	struct report report;

	if (arrival->has_reported || !report_read(header, payload, &report))
		return false;
	for (size_t i = 0; i < pair_test->rail_test_count; i++)
		pair_test->rail_tests[i].from[pair_test->pair.b == seat] = report.directions[i];
	pair_test->is_crowded |= report.is_crowded != 0;
	count_as_reported(roster, arrival);
	return true;
}

static bool on_message(void *context, size_t seat, const struct header *header, const void *payload)
{
	struct roster *roster = context;
	struct arrival *arrival = &roster->arrivals[seat];
	/* Time may have run out on a round whose messages are still under way. */
	bool is_current = arrival->pair_test && header->number == roster->round;

	if (header->type == MESSAGE_HELLO)
		return on_hello(roster, seat, header, payload);
	if (!arrival->has_arrived)
		return false;
	switch (header->type) {
	case MESSAGE_RELAY:
		if (is_current && header->rail_test < arrival->pair_test->rail_test_count)
			hub_relay(&roster->hub, partner_of(arrival->pair_test, seat), *header, payload);
		return true;
	case MESSAGE_REPORT:
		return !is_current || on_report(roster, seat, header, payload);
	case MESSAGE_APPLIED:
		arrival->has_applied = roster->end != NULL;
		return true;
	default:
		return false;
	}
}

static void on_leaving(void *context, size_t seat)
{
	struct roster *roster = context;
	struct arrival *arrival = &roster->arrivals[seat];

	if (!roster->end)
		roster->members[seat].is_present = false;
	if (arrival->pair_test && !arrival->has_reported)
		hub_send(&roster->hub, partner_of(arrival->pair_test, seat),
			 (struct header){.type = MESSAGE_ABORT, .number = roster->round}, NULL);
	count_as_reported(roster, arrival);
}

void roster_open(struct roster *roster, const struct session *session, int listener)
{
	const struct deadlines *deadline = &session->checks->deadline;

	*roster = (struct roster){.session = session, .awaited = session->expected_count};
	roster->members = arena_new(&roster->arena, session->node_count, sizeof(*roster->members));
	roster->arrivals = arena_new(&roster->arena, session->node_count, sizeof(*roster->arrivals));
	for (size_t i = 0; i < session->node_count; i++)
		roster->members[i].name = session->nodes[i];
	start_clock(roster, clock_now_ms() + deadline->quick_ms + deadline->ucx_ms);
	hub_open(&roster->hub, session, listener, (struct hub_owner){roster, on_message, on_leaving});
}

void roster_gather(struct roster *roster, bool until_failure)
{
	while (roster->awaited && !(until_failure && roster->has_failed_node) &&
	       hub_serve(&roster->hub, roster->arrival_deadline_ms))
		continue;
}

static void start_pair_test(struct roster *roster, struct pair_test *pair_test)
{
	const struct checks *checks = roster->session->checks;
	int64_t timeout_ms = MAX(checks->deadline.full_ms / TIMEOUTS_IN_DEADLINE, LEAST_TIMEOUT_MS);
	bool is_ucx = pair_test->kind == PAIR_TEST_UCX;
	struct start start = {
		.kind = (int32_t)pair_test->kind,
		.mtu_bytes = pair_test->mtu_bytes,
		.largest_bytes = (int32_t)(checks->max_message_bytes * (is_ucx ? 1 : FULL_MESSAGE_FACTOR)),
		.timeout_ms = (int32_t)(timeout_ms * (is_ucx ? UCX_TIMEOUT_FACTOR : 1)),
		.rail_test_count = (uint32_t)pair_test->rail_test_count,
	};

	for (int end = 0; end < 2; end++) {
		size_t seat = end ? pair_test->pair.b : pair_test->pair.a;

		start.leads = !end;
		for (size_t i = 0; i < pair_test->rail_test_count; i++) {
			start.rails[i] = pair_test->rail_tests[i].rail[end];
			pair_test->rail_tests[i].from[end] =
				(struct direction){.kbps = NOT_KNOWN, .latency_ns = NOT_KNOWN};
		}
		roster->arrivals[seat].pair_test = pair_test;
		roster->arrivals[seat].has_reported = false;
		roster->awaited_reports++;
		hub_send(&roster->hub, seat, (struct header){MESSAGE_START, 0, sizeof(start), roster->round},
			 &start);
	}
}

static void show_progress(struct roster *roster, size_t pairs, const char *purpose)
{
	char line[128];

	TEXT_FORMAT(line, "round %u: %s, %zu pair%s", roster->round, purpose, pairs, plural(pairs));
	hub_send(&roster->hub, roster->session->first,
		 (struct header){.type = MESSAGE_PROGRESS, .length = (uint16_t)strlen(line)}, line);
}

bool roster_run_round(void *context, struct pair_test *pair_tests, size_t count, const char *purpose)
{
	struct roster *roster = context;

	roster->round++;
	roster->awaited_reports = 0;
	if (roster->deadline_is_per_round) {
		start_clock(roster, clock_now_ms());
		roster_broadcast(roster, wait_header(roster), NULL);
	}
	if (roster->shows_progress)
		show_progress(roster, count, purpose);
	for (size_t i = 0; i < count; i++)
		start_pair_test(roster, &pair_tests[i]);
	while (roster->awaited_reports && hub_serve(&roster->hub, roster->deadline_ms))
		continue;
	for (size_t i = 0; i < count; i++)
		roster->arrivals[pair_tests[i].pair.a].pair_test =
			roster->arrivals[pair_tests[i].pair.b].pair_test = NULL;
	return roster->awaited_reports == 0;
}

void roster_await_all(struct roster *roster, bool until_applied, int64_t allowed_ms)
{
	int64_t deadline_ms = clock_now_ms() + allowed_ms;
	size_t seat = 0;

	do {
		while (seat < roster->session->node_count &&
		       (!roster->hub.seats[seat] || (until_applied && roster->arrivals[seat].has_applied)))
			seat++;
	} while (seat < roster->session->node_count && hub_serve(&roster->hub, deadline_ms));
}

void roster_close(struct roster *roster)
{
	hub_close(&roster->hub);
	arena_free(&roster->arena);
}
