#include "prolog/peer/assembly.h"

#include <string.h>
#include <sys/param.h>

#include "util/clock.h"

enum { LEAST_PATIENCE_MS = 1000, PATIENCES_IN_DEADLINE = 12, UCX_PATIENCE_FACTOR = 2 };

static struct header wait_header(const struct assembly *assembly)
{
	return (struct header){.type = MESSAGE_WAIT,
			       .number = (uint32_t)MAX(assembly->deadline_ms - clock_now_ms(), 0)};
}

void assembly_broadcast(struct assembly *assembly, struct header header, const void *payload)
{
	for (size_t seat = 0; seat < assembly->session->node_count; seat++)
		if (assembly->arrivals[seat].has_arrived)
			hub_send(&assembly->hub, seat, header, payload);
}

void assembly_send_end(struct assembly *assembly, size_t seat)
{
	hub_send(&assembly->hub, seat, (struct header){.type = MESSAGE_END, .length = sizeof(*assembly->end)},
		 assembly->end);
}

static void start_clock(struct assembly *assembly, int64_t from_ms)
{
	assembly->arrival_deadline_ms = from_ms + session_arrival_ms(assembly->session);
	assembly->deadline_ms = from_ms + assembly->session->checks->deadline.full_ms;
}

static void *keep(struct assembly *assembly, const void *bytes, size_t size)
{
	return memcpy(arena_new(&assembly->arena, size, 1), bytes, size);
}

static bool on_hello(struct assembly *assembly, size_t seat, const struct header *header, const void *payload)
{
	struct arrival *arrival = &assembly->arrivals[seat];
	struct member *member = &assembly->members[seat];
	struct hello hello;

	if (arrival->has_arrived || !hello_read(header, payload, &hello))
		return false;
	*arrival = (struct arrival){
		.has_arrived = true,
		.policy_hash = hello.policy_hash,
		.finding_count = hello.finding_count,
		.worst = hello.finding_count ? keep(assembly, &hello.worst, sizeof(hello.worst)) : NULL,
		.drain_for = hello.has_drain ? keep(assembly, &hello.drain_for, sizeof(hello.drain_for)) : NULL,
		.stops_job = hello.stops_job,
		.is_booting = hello.is_booting,
	};
	/* One that comes after the rounds have begun is told the result, but not tested. */
	member->is_present = !assembly->has_begun;
	member->rail_count = hello.rail_count;
	member->rails = keep(assembly, hello.rails, hello.rail_count * sizeof(*hello.rails));
	assembly->awaited -= assembly->session->is_expected[seat];
	assembly->has_failed_node |= arrival->stops_job;
	arrival->is_dealt_with = assembly->end && !arrival->stops_job && !arrival->drain_for;
	if (seat == assembly->session->first && !assembly->has_begun) {
		/* The first node's own quick check is not on the full check's time. */
		start_clock(assembly, clock_now_ms());
		assembly_broadcast(assembly, wait_header(assembly), NULL);
	} else {
		hub_send(&assembly->hub, seat, wait_header(assembly), NULL);
	}
	/* A latecomer with a fault gets the end once we have acted on that. If we hang up first, it acts itself. */
	if (arrival->is_dealt_with)
		assembly_send_end(assembly, seat);
	return true;
}

static size_t partner_of(const struct meeting *meeting, size_t seat)
{
	return meeting->pair.a == seat ? meeting->pair.b : meeting->pair.a;
}

static void count_as_reported(struct assembly *assembly, struct arrival *arrival)
{
	assembly->awaited_reports -= arrival->meeting && !arrival->has_reported;
	arrival->has_reported = true;
}

static bool on_report(struct assembly *assembly, size_t seat, const struct header *header, const void *payload)
{
	struct arrival *arrival = &assembly->arrivals[seat];
	struct meeting *meeting = arrival->meeting;
	struct report report;

	if (arrival->has_reported || !report_read(header, payload, &report))
		return false;
	for (size_t i = 0; i < meeting->lane_count; i++)
		meeting->lanes[i].from[meeting->pair.b == seat] = report.legs[i];
	meeting->is_crowded |= report.is_crowded != 0;
	count_as_reported(assembly, arrival);
	return true;
}

static bool on_message(void *context, size_t seat, const struct header *header, const void *payload)
{
	struct assembly *assembly = context;
	struct arrival *arrival = &assembly->arrivals[seat];
	/* Time may have run out on a round whose messages are still under way. */
	bool is_current = arrival->meeting && header->number == assembly->round;

	if (header->type == MESSAGE_HELLO)
		return on_hello(assembly, seat, header, payload);
	if (!arrival->has_arrived)
		return false;
	switch (header->type) {
	case MESSAGE_RELAY:
		if (is_current && header->lane < arrival->meeting->lane_count)
			hub_relay(&assembly->hub, partner_of(arrival->meeting, seat), *header, payload);
		return true;
	case MESSAGE_REPORT:
		return !is_current || on_report(assembly, seat, header, payload);
	case MESSAGE_APPLIED:
		arrival->has_applied = assembly->end != NULL;
		return true;
	default:
		return false;
	}
}

static void on_leaving(void *context, size_t seat)
{
	struct assembly *assembly = context;
	struct arrival *arrival = &assembly->arrivals[seat];

	if (!assembly->end)
		assembly->members[seat].is_present = false;
	if (arrival->meeting && !arrival->has_reported)
		hub_send(&assembly->hub, partner_of(arrival->meeting, seat),
			 (struct header){.type = MESSAGE_ABORT, .number = assembly->round}, NULL);
	count_as_reported(assembly, arrival);
}

void assembly_open(struct assembly *assembly, const struct session *session, int listener)
{
	const struct deadlines *deadline = &session->checks->deadline;

	*assembly = (struct assembly){.session = session, .awaited = session->expected_count};
	assembly->members = arena_new(&assembly->arena, session->node_count, sizeof(*assembly->members));
	assembly->arrivals = arena_new(&assembly->arena, session->node_count, sizeof(*assembly->arrivals));
	for (size_t i = 0; i < session->node_count; i++)
		assembly->members[i].name = session->nodes[i];
	start_clock(assembly, clock_now_ms() + deadline->quick_ms + deadline->ucx_ms);
	hub_open(&assembly->hub, session, listener, (struct hub_owner){assembly, on_message, on_leaving});
}

void assembly_gather(struct assembly *assembly, bool until_failure)
{
	while (assembly->awaited && !(until_failure && assembly->has_failed_node) &&
	       hub_serve(&assembly->hub, assembly->arrival_deadline_ms))
		continue;
}

static void start_meeting(struct assembly *assembly, struct meeting *meeting)
{
	const struct checks *checks = assembly->session->checks;
	int64_t patience_ms = MAX(checks->deadline.full_ms / PATIENCES_IN_DEADLINE, LEAST_PATIENCE_MS);
	bool is_ucx = meeting->kind == MEETING_UCX;
	struct start start = {
		.kind = (int32_t)meeting->kind,
		.mtu_bytes = meeting->mtu_bytes,
		.largest_bytes = (int32_t)(checks->max_message_bytes * (is_ucx ? 1 : FULL_MESSAGE_FACTOR)),
		.patience_ms = (int32_t)(patience_ms * (is_ucx ? UCX_PATIENCE_FACTOR : 1)),
		.lane_count = (uint32_t)meeting->lane_count,
	};

	for (int end = 0; end < 2; end++) {
		size_t seat = end ? meeting->pair.b : meeting->pair.a;

		start.leads = !end;
		for (size_t i = 0; i < meeting->lane_count; i++) {
			start.rails[i] = meeting->lanes[i].rail[end];
			meeting->lanes[i].from[end] = (struct leg){.kbps = NOT_KNOWN, .latency_ns = NOT_KNOWN};
		}
		assembly->arrivals[seat].meeting = meeting;
		assembly->arrivals[seat].has_reported = false;
		assembly->awaited_reports++;
		hub_send(&assembly->hub, seat, (struct header){MESSAGE_START, 0, sizeof(start), assembly->round},
			 &start);
	}
}

static void show_progress(struct assembly *assembly, size_t pairs, const char *purpose)
{
	char line[128];

	TEXT_FORMAT(line, "round %u: %s, %zu pair%s", assembly->round, purpose, pairs, plural(pairs));
	hub_send(&assembly->hub, assembly->session->first,
		 (struct header){.type = MESSAGE_PROGRESS, .length = (uint16_t)strlen(line)}, line);
}

bool assembly_run_round(void *context, struct meeting *meetings, size_t count, const char *purpose)
{
	struct assembly *assembly = context;

	assembly->round++;
	assembly->awaited_reports = 0;
	if (assembly->deadline_is_per_round) {
		start_clock(assembly, clock_now_ms());
		assembly_broadcast(assembly, wait_header(assembly), NULL);
	}
	if (assembly->shows_progress)
		show_progress(assembly, count, purpose);
	for (size_t i = 0; i < count; i++)
		start_meeting(assembly, &meetings[i]);
	while (assembly->awaited_reports && hub_serve(&assembly->hub, assembly->deadline_ms))
		continue;
	for (size_t i = 0; i < count; i++)
		assembly->arrivals[meetings[i].pair.a].meeting = assembly->arrivals[meetings[i].pair.b].meeting =
			NULL;
	return assembly->awaited_reports == 0;
}

void assembly_await_all(struct assembly *assembly, bool until_applied, int64_t allowed_ms)
{
	int64_t deadline_ms = clock_now_ms() + allowed_ms;
	size_t seat = 0;

	do {
		while (seat < assembly->session->node_count &&
		       (!assembly->hub.seats[seat] || (until_applied && assembly->arrivals[seat].has_applied)))
			seat++;
	} while (seat < assembly->session->node_count && hub_serve(&assembly->hub, deadline_ms));
}

void assembly_close(struct assembly *assembly)
{
	hub_close(&assembly->hub);
	arena_free(&assembly->arena);
}
