#include "peer/rail_tests.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "check/collect.h"
#include "probe/pair/partner.h"
#include "probe/pair/rail_test.h"
#include "probe/ucx/report.h"
#include "probe/ucx/trial.h"
#include "util/file.h"

/* From a lane to us, and back as the answer. No message between lanes has this size. */
static const char quiet_request[3] = "?q";

struct rail_test_work {
	const struct rail_tests *rail_tests;
	const struct rail *rail;
};

static void await_quiet(int line)
{
	char answer[sizeof(quiet_request)];

	partner_swap(line, quiet_request, answer, sizeof(answer));
}

static _Noreturn void become_ucx_rail_test(const struct rail_tests *rail_tests, const struct port_facts *port,
					   int out)
{
	const struct texts *folders = &rail_tests->check->group->ucx.libraries;
	/* The child's own copy. */
	struct variables variables = rail_tests->check->variables;
	struct ucx_trial trial = {
		.folder = folders->count && !rail_tests->is_for_user ? folders->items[0] : NULL,
		.port = port->label,
		.variables = &variables,
		.keeps_environment = rail_tests->is_for_user,
		.max_message_bytes = rail_tests->start.largest_bytes,
		.timeout_ms = rail_tests->start.timeout_ms,
		.has_partner = true,
	};

	if (rail_tests->start.mtu_bytes != NOT_KNOWN)
		variables_format(&variables, "UCX_RC_PATH_MTU", "%d", rail_tests->start.mtu_bytes);
	ucx_trial_become(&trial, out);
}

/* 0 unless the job's settings give one. */
static uint8_t site_number(const struct quick_check *check, const char *name, const char *other_name, int64_t most)
{
	const char *first = variables_get(&check->variables, name),
		   *text = first ? first : variables_get(&check->variables, other_name);
	int64_t number;

	return text && text_to_number(text, 10, most, &number) ? (uint8_t)number : 0;
}

static void run_in_child(void *context, int out)
{
	const struct rail_test_work *work = context;
	const struct start *start = &work->rail_tests->start;
	struct rail_test_plan plan = {
		.port = &work->rail_tests->check->facts.ports[work->rail->port_index],
		.line = CHILD_EXTRA_FD,
		.mtu_bytes = start->mtu_bytes == NOT_KNOWN ? work->rail->mtu_bytes : start->mtu_bytes,
		.service_level = site_number(work->rail_tests->check, "UCX_IB_SL", "NCCL_IB_SL", 15),
		.traffic_class =
			site_number(work->rail_tests->check, "UCX_IB_TRAFFIC_CLASS", "NCCL_IB_TC", UINT8_MAX),
		.largest_bytes = (size_t)start->largest_bytes,
		.timeout_ms = start->timeout_ms,
		.wanted_kbps = work->rail->least_kbps,
		.leads = start->leads,
		.await_quiet = await_quiet,
	};

	if (start->kind == PAIR_TEST_UCX)
		become_ucx_rail_test(work->rail_tests, plan.port, out);

	struct direction direction = rail_test_run(&plan);

	file_write_all(out, &direction, sizeof(direction));
}

void rail_tests_start(struct rail_tests *rail_tests, uint32_t round, const struct start *start)
{
	rail_tests->is_running = true;
	rail_tests->round = round;
	rail_tests->start = *start;
	for (size_t i = 0; i < start->rail_test_count; i++) {
		struct rail_test_work work = {rail_tests, &rail_tests->rails[start->rails[i]]};
		int ends[2] = {-1, -1};

		rail_tests->wants_quiet[i] = rail_tests->has_quiet[i] = false;
		if (socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) == 0) {
			child_start_with(&rail_tests->children[i], run_in_child, &work, ends[1]);
			close(ends[1]);
		} else {
			rail_tests->children[i] =
				(struct child){.end = CHILD_NOT_STARTED, .cause = errno, .fd = -1};
		}
		rail_tests->lines[i] = ends[0];
	}
}

void rail_tests_watch(const struct rail_tests *rail_tests, struct pollfd *watched)
{
	for (size_t i = 0; i < MOST_RAILS; i++) {
		bool is_used = rail_tests->is_running && i < rail_tests->start.rail_test_count;

		watched[2 * i] = (struct pollfd){.fd = is_used ? rail_tests->lines[i] : -1, .events = POLLIN};
		watched[2 * i + 1] =
			(struct pollfd){.fd = is_used ? rail_tests->children[i].fd : -1, .events = POLLIN};
	}
}

static void pass_on(struct rail_tests *rail_tests, size_t rail_test, struct channel *coordinator)
{
	char message[PARTNER_MOST_BYTES];
	size_t size = partner_hear(rail_tests->lines[rail_test], message, sizeof(message));

	if (size == sizeof(quiet_request) && memcmp(message, quiet_request, size) == 0) {
		rail_tests->wants_quiet[rail_test] = true;
		return;
	}
	channel_send(coordinator,
		     (struct header){MESSAGE_RELAY, (uint8_t)rail_test, (uint16_t)size, rail_tests->round},
		     message);
	if (size == 0) {
		close(rail_tests->lines[rail_test]);
		rail_tests->lines[rail_test] = -1;
	}
}

/* One lane is timed at a time, once the others have climbed their ladders. Its turn ends with it. */
static void grant_quiet(struct rail_tests *rail_tests)
{
	size_t next = SIZE_MAX;

	for (size_t i = rail_tests->start.rail_test_count; i-- > 0;) {
		if (rail_tests->lines[i] < 0)
			continue;
		if (rail_tests->has_quiet[i] || !rail_tests->wants_quiet[i])
			return;
		next = i;
	}
	if (next != SIZE_MAX) {
		rail_tests->has_quiet[next] = true;
		send(rail_tests->lines[next], quiet_request, sizeof(quiet_request), MSG_NOSIGNAL | MSG_DONTWAIT);
	}
}

void rail_tests_serve(struct rail_tests *rail_tests, const struct pollfd *watched, struct channel *coordinator)
{
	for (size_t i = 0; rail_tests->is_running && i < rail_tests->start.rail_test_count; i++) {
		if (watched[2 * i].revents)
			pass_on(rail_tests, i, coordinator);
		if (watched[2 * i + 1].revents)
			child_receive(&rail_tests->children[i]);
	}
	if (rail_tests->is_running)
		grant_quiet(rail_tests);
}

void rail_tests_deliver(struct rail_tests *rail_tests, const struct header *header, const void *payload)
{
	if (!rail_tests->is_running || header->number != rail_tests->round ||
	    header->rail_test >= rail_tests->start.rail_test_count || rail_tests->lines[header->rail_test] < 0)
		return;
	if (header->length)
		send(rail_tests->lines[header->rail_test], payload, header->length, MSG_NOSIGNAL | MSG_DONTWAIT);
	else
		shutdown(rail_tests->lines[header->rail_test], SHUT_WR);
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
	struct probe_result result =
		rail_tests->start.kind == PAIR_TEST_UCX ? ucx_report_read(child) : (struct probe_result){0};

	if (result.outcome != PROBE_NOT_RUN) {
		direction.outcome = result.outcome == PROBE_PASSED   ? PROBE_PASSED
				    : result.outcome == PROBE_FAILED ? PROBE_FAILED
								     : PROBE_NOT_RUN;
		TEXT_COPY(direction.detail, result.detail);
	} else if (rail_tests->start.kind == PAIR_TEST_VERBS && child->length == sizeof(direction)) {
		memcpy(&direction, child->output, sizeof(direction));
	} else if (child->end != CHILD_ABANDONED) {
		TEXT_FORMAT(direction.detail, "a rail %s", attempt_unanswered(child, 0).detail);
	}
	return direction;
}

void rail_tests_finish(struct rail_tests *rail_tests, struct report *report)
{
	*report = (struct report){0};
	if (!rail_tests->is_running)
		return;
	child_await(rail_tests->children, rail_tests->start.rail_test_count, 0);
	for (size_t i = 0; i < rail_tests->start.rail_test_count; i++) {
		report->directions[i] = direction_of(rail_tests, &rail_tests->children[i]);
		child_free(&rail_tests->children[i]);
		if (rail_tests->lines[i] >= 0)
			close(rail_tests->lines[i]);
	}
	rail_tests->is_running = false;
}
