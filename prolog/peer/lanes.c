#include "prolog/peer/lanes.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "probe/pair/lane.h"
#include "probe/pair/partner.h"
#include "probe/ucx/report.h"
#include "probe/ucx/trial.h"
#include "prolog/collect.h"
#include "util/file.h"

/* From a lane to us, and back as the answer. No message between lanes has this size. */
static const char quiet_request[3] = "?q";

struct lane_work {
	const struct lanes *lanes;
	const struct rail *rail;
};

static void await_quiet(int line)
{
	char answer[sizeof(quiet_request)];

	partner_swap(line, quiet_request, answer, sizeof(answer));
}

static _Noreturn void become_ucx_lane(const struct lanes *lanes, const struct port_facts *port, int out)
{
	const struct texts *folders = &lanes->check->group->ucx.libraries;
	/* The child's own copy. */
	struct variables variables = lanes->check->variables;
	struct ucx_trial trial = {
		.folder = folders->count && !lanes->is_for_user ? folders->items[0] : NULL,
		.port = port->label,
		.variables = &variables,
		.keeps_environment = lanes->is_for_user,
		.max_message_bytes = lanes->start.largest_bytes,
		.patience_ms = lanes->start.patience_ms,
		.has_partner = true,
	};

	if (lanes->start.mtu_bytes != NOT_KNOWN)
		variables_format(&variables, "UCX_RC_PATH_MTU", "%d", lanes->start.mtu_bytes);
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
	const struct lane_work *work = context;
	const struct start *start = &work->lanes->start;
	struct lane_plan plan = {
		.port = &work->lanes->check->facts.ports[work->rail->port_index],
		.line = CHILD_EXTRA_FD,
		.mtu_bytes = start->mtu_bytes == NOT_KNOWN ? work->rail->mtu_bytes : start->mtu_bytes,
		.service_level = site_number(work->lanes->check, "UCX_IB_SL", "NCCL_IB_SL", 15),
		.traffic_class = site_number(work->lanes->check, "UCX_IB_TRAFFIC_CLASS", "NCCL_IB_TC", UINT8_MAX),
		.largest_bytes = (size_t)start->largest_bytes,
		.patience_ms = start->patience_ms,
		.wanted_kbps = work->rail->least_kbps,
		.leads = start->leads,
		.await_quiet = await_quiet,
	};

	if (start->kind == MEETING_UCX)
		become_ucx_lane(work->lanes, plan.port, out);

	struct leg leg = lane_run(&plan);

	file_write_all(out, &leg, sizeof(leg));
}

void lanes_start(struct lanes *lanes, uint32_t round, const struct start *start)
{
	lanes->is_running = true;
	lanes->round = round;
	lanes->start = *start;
	for (size_t i = 0; i < start->lane_count; i++) {
		struct lane_work work = {lanes, &lanes->rails[start->rails[i]]};
		int ends[2] = {-1, -1};

		lanes->wants_quiet[i] = lanes->has_quiet[i] = false;
		if (socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) == 0) {
			child_start_with(&lanes->children[i], run_in_child, &work, ends[1]);
			close(ends[1]);
		} else {
			lanes->children[i] = (struct child){.end = CHILD_NOT_STARTED, .cause = errno, .fd = -1};
		}
		lanes->lines[i] = ends[0];
	}
}

void lanes_watch(const struct lanes *lanes, struct pollfd *watched)
{
	for (size_t i = 0; i < MOST_RAILS; i++) {
		bool is_used = lanes->is_running && i < lanes->start.lane_count;

		watched[2 * i] = (struct pollfd){.fd = is_used ? lanes->lines[i] : -1, .events = POLLIN};
		watched[2 * i + 1] = (struct pollfd){.fd = is_used ? lanes->children[i].fd : -1, .events = POLLIN};
	}
}

static void pass_on(struct lanes *lanes, size_t lane, struct channel *coordinator)
{
	char message[PARTNER_MOST_BYTES];
	size_t size = partner_hear(lanes->lines[lane], message, sizeof(message));

	if (size == sizeof(quiet_request) && memcmp(message, quiet_request, size) == 0) {
		lanes->wants_quiet[lane] = true;
		return;
	}
	channel_send(coordinator, (struct header){MESSAGE_RELAY, (uint8_t)lane, (uint16_t)size, lanes->round},
		     message);
	if (size == 0) {
		close(lanes->lines[lane]);
		lanes->lines[lane] = -1;
	}
}

/* One lane is timed at a time, once the others have climbed their ladders. Its turn ends with it. */
static void grant_quiet(struct lanes *lanes)
{
	size_t next = SIZE_MAX;

	for (size_t i = lanes->start.lane_count; i-- > 0;) {
		if (lanes->lines[i] < 0)
			continue;
		if (lanes->has_quiet[i] || !lanes->wants_quiet[i])
			return;
		next = i;
	}
	if (next != SIZE_MAX) {
		lanes->has_quiet[next] = true;
		send(lanes->lines[next], quiet_request, sizeof(quiet_request), MSG_NOSIGNAL | MSG_DONTWAIT);
	}
}

void lanes_serve(struct lanes *lanes, const struct pollfd *watched, struct channel *coordinator)
{
	for (size_t i = 0; lanes->is_running && i < lanes->start.lane_count; i++) {
		if (watched[2 * i].revents)
			pass_on(lanes, i, coordinator);
		if (watched[2 * i + 1].revents)
			child_receive(&lanes->children[i]);
	}
	if (lanes->is_running)
		grant_quiet(lanes);
}

void lanes_deliver(struct lanes *lanes, const struct header *header, const void *payload)
{
	if (!lanes->is_running || header->number != lanes->round || header->lane >= lanes->start.lane_count ||
	    lanes->lines[header->lane] < 0)
		return;
	if (header->length)
		send(lanes->lines[header->lane], payload, header->length, MSG_NOSIGNAL | MSG_DONTWAIT);
	else
		shutdown(lanes->lines[header->lane], SHUT_WR);
}

bool lanes_have_ended(const struct lanes *lanes)
{
	for (size_t i = 0; i < lanes->start.lane_count; i++)
		if (lanes->lines[i] >= 0 || lanes->children[i].end == CHILD_RUNNING)
			return false;
	return true;
}

static struct leg leg_of(const struct lanes *lanes, const struct child *child)
{
	struct leg leg = {.outcome = LEG_UNKNOWN, .kbps = NOT_KNOWN, .latency_ns = NOT_KNOWN};
	struct proof proof = lanes->start.kind == MEETING_UCX ? ucx_report_read(child) : (struct proof){0};

	if (proof.outcome != PROOF_NOT_RUN) {
		leg.outcome = proof.outcome == PROOF_PASSED   ? LEG_PASSED
			      : proof.outcome == PROOF_FAILED ? LEG_FAILED
							      : LEG_UNKNOWN;
		TEXT_COPY(leg.detail, proof.detail);
	} else if (lanes->start.kind == MEETING_VERBS && child->length == sizeof(leg)) {
		memcpy(&leg, child->output, sizeof(leg));
	} else if (child->end != CHILD_ABANDONED) {
		TEXT_FORMAT(leg.detail, "a rail %s", attempt_unanswered(child, 0).detail);
	}
	return leg;
}

void lanes_finish(struct lanes *lanes, struct report *report)
{
	*report = (struct report){0};
	if (!lanes->is_running)
		return;
	child_await(lanes->children, lanes->start.lane_count, 0);
	for (size_t i = 0; i < lanes->start.lane_count; i++) {
		report->legs[i] = leg_of(lanes, &lanes->children[i]);
		child_free(&lanes->children[i]);
		if (lanes->lines[i] >= 0)
			close(lanes->lines[i]);
	}
	lanes->is_running = false;
}
