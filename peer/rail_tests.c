#include "peer/rail_tests.h"

#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "check/collect.h"
#include "probe/pair/partner.h"

bool rail_tests_start(struct rail_tests *rail_tests, uint32_t round, const struct start *start)
{
	for (size_t i = 0; i < start->rail_test_count; i++)
		if (start->rails[i] >= rail_tests->rail_count)
			return false;
	if (rail_tests->is_running)
		return false;
	rail_tests->is_running = true;
	rail_tests->round = round;
	rail_tests->start = *start;
	for (size_t i = 0; i < start->rail_test_count; i++) {
		struct rail_test_request request = {rail_tests->check, start, &rail_tests->rails[start->rails[i]],
						    rail_tests->is_for_user};
		const struct kind *kind = &kind_table[start->kind];

		rail_tests->wants_quiet[i] = rail_tests->has_quiet[i] = rail_tests->is_held[i] = false;
		if (!kind->hand_over || !kind->hand_over(&request, &rail_tests->children[i], &rail_tests->lines[i]))
			rail_tests->lines[i] = child_start_with_line(&rail_tests->children[i], kind->run, &request);
	}
	return true;
}

void rail_tests_watch(const struct rail_tests *rail_tests, struct pollfd *watched)
{
	for (size_t i = 0; i < MOST_RAILS; i++) {
		bool is_used = rail_tests->is_running && i < rail_tests->start.rail_test_count;

		watched[2 * i] = (struct pollfd){
			.fd = is_used && !rail_tests->is_held[i] ? rail_tests->lines[i] : -1, .events = POLLIN};
		watched[2 * i + 1] =
			(struct pollfd){.fd = is_used ? rail_tests->children[i].fd : -1, .events = POLLIN};
	}
}

static void pass_on(struct rail_tests *rail_tests, size_t rail_test, struct channel *coordinator)
{
	char message[PARTNER_MOST_BYTES];
	size_t size = partner_receive(rail_tests->lines[rail_test], message, sizeof(message));

	if (size == sizeof(PARTNER_QUIET) && memcmp(message, PARTNER_QUIET, size) == 0) {
		rail_tests->wants_quiet[rail_test] = true;
		return;
	}
	channel_queue(coordinator,
		      (struct header){MESSAGE_RELAY, (uint8_t)rail_test, (uint16_t)size, rail_tests->round},
		      message);
	if (size == 0) {
		close(rail_tests->lines[rail_test]);
		rail_tests->lines[rail_test] = -1;
	}
}

static bool asks_for_quiet(int line)
{
	return recv(line, NULL, 0, MSG_PEEK | MSG_TRUNC | MSG_DONTWAIT) == sizeof(PARTNER_QUIET);
}

static void hold(struct rail_tests *rail_tests, size_t rail_test)
{
	rail_tests->is_held[rail_test] = true;
	rail_tests->wants_quiet[rail_test] = rail_tests->has_quiet[rail_test] = false;
}

/* Brief rail tests go in step. All their messages leave in one write, so more rails cost the coordinator little. */
static void pass_on_together(struct rail_tests *rail_tests, struct channel *coordinator)
{
	for (size_t i = 0; i < rail_tests->start.rail_test_count; i++)
		if (rail_tests->lines[i] >= 0 && !rail_tests->is_held[i])
			return;
	for (size_t i = 0; i < rail_tests->start.rail_test_count; i++) {
		if (rail_tests->is_held[i])
			pass_on(rail_tests, i, coordinator);
		rail_tests->is_held[i] = false;
	}
}

/* One rail test is timed at a time, until it ends or is held, once the others have sent all their sizes. */
static void grant_quiet(struct rail_tests *rail_tests)
{
	size_t next = SIZE_MAX;

	for (size_t i = rail_tests->start.rail_test_count; i-- > 0;) {
		if (rail_tests->lines[i] < 0 || rail_tests->is_held[i])
			continue;
		if (rail_tests->has_quiet[i] || !rail_tests->wants_quiet[i])
			return;
		next = i;
	}
	if (next != SIZE_MAX) {
		rail_tests->has_quiet[next] = true;
		send(rail_tests->lines[next], PARTNER_QUIET, sizeof(PARTNER_QUIET), MSG_NOSIGNAL | MSG_DONTWAIT);
	}
}

void rail_tests_serve(struct rail_tests *rail_tests, const struct pollfd *watched, struct channel *coordinator)
{
	if (!rail_tests->is_running)
		return;
	for (size_t i = 0; i < rail_tests->start.rail_test_count; i++) {
		if (watched[2 * i].revents && rail_tests->start.is_brief && !asks_for_quiet(rail_tests->lines[i]))
			hold(rail_tests, i);
		else if (watched[2 * i].revents)
			pass_on(rail_tests, i, coordinator);
		if (watched[2 * i + 1].revents)
			child_receive(&rail_tests->children[i]);
	}
	pass_on_together(rail_tests, coordinator);
	channel_flush(coordinator);
	grant_quiet(rail_tests);
}

void rail_tests_deliver(struct rail_tests *rail_tests, const struct header *header, const void *payload)
{
	if (!rail_tests->is_running || header->number != rail_tests->round ||
	    header->tag >= rail_tests->start.rail_test_count || rail_tests->lines[header->tag] < 0)
		return;
	if (header->length)
		send(rail_tests->lines[header->tag], payload, header->length, MSG_NOSIGNAL | MSG_DONTWAIT);
	else
		shutdown(rail_tests->lines[header->tag], SHUT_WR);
}

bool rail_tests_have_ended(const struct rail_tests *rail_tests)
{
	for (size_t i = 0; i < rail_tests->start.rail_test_count; i++)
		if (rail_tests->lines[i] >= 0 || rail_tests->children[i].end == CHILD_RUNNING)
			return false;
	return true;
}

static struct direction direction_of(const struct rail_tests *rail_tests, const struct child *child)
{
	struct direction direction = {.outcome = PROBE_NOT_RUN, .kbps = NOT_KNOWN, .latency_ns = NOT_KNOWN};

	if (!kind_table[rail_tests->start.kind].read(child, &direction) && child->end != CHILD_ABANDONED)
		TEXT_FORMAT(direction.detail, "a rail %s", attempt_unanswered(child, 0).detail);
	return direction;
}

void rail_tests_finish(struct rail_tests *rail_tests, struct report *report)
{
	*report = (struct report){0};
	if (!rail_tests->is_running)
		return;
	report->direction_count = rail_tests->start.rail_test_count;
	child_await(rail_tests->children, rail_tests->start.rail_test_count, 0);
	for (size_t i = 0; i < rail_tests->start.rail_test_count; i++) {
		report->directions[i] = direction_of(rail_tests, &rail_tests->children[i]);
		child_free(&rail_tests->children[i]);
		if (rail_tests->lines[i] >= 0)
			close(rail_tests->lines[i]);
	}
	rail_tests->is_running = false;
}
