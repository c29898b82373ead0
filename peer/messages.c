#include "peer/messages.h"

#include <string.h>
#include <sys/param.h>

#include "peer/kinds.h"
#include "util/fields.h"

enum { MOST_LARGEST_BYTES = 256 << 20, SEVERITY_COUNT = SEVERITY_FAIL + 1 };

static const char *name_of_code(unsigned code)
{
	return code_table[code].name;
}

static const char *name_of_severity(unsigned severity)
{
	return severity_name((enum severity)severity);
}

static const char *name_of_crossing(unsigned crossing)
{
	return crossing == CROSSING_WORKS ? "works" : crossing == CROSSING_FAILS ? "fails" : "unknown";
}

static const char *name_of_subnets(unsigned subnets)
{
	return subnets == SUBNETS_SHARED ? "shared" : subnets == SUBNETS_DIFFER ? "differ" : "unknown";
}

static const struct field finding_fields[] = {
	WIRE_NAME(struct finding, code, CODE_COUNT, name_of_code),
	WIRE_NAME(struct finding, severity, SEVERITY_COUNT, name_of_severity),
	WIRE_TEXT(struct finding, port),
	WIRE_TEXT(struct finding, observed),
	WIRE_TEXT(struct finding, expected),
	WIRE_TEXT(struct finding, message),
	{0},
};

static const struct field rail_fields[] = {
	WIRE_TEXT(struct rail, label),
	WIRE_NUMBER(struct rail, fabric, INT64_MIN, INT64_MAX),
	WIRE_NUMBER(struct rail, position, NOT_KNOWN, INT32_MAX),
	WIRE_NUMBER(struct rail, mtu_bytes, NOT_KNOWN, INT32_MAX),
	WIRE_NUMBER(struct rail, least_kbps, NOT_KNOWN, INT32_MAX),
	WIRE_NUMBER(struct rail, most_latency_ns, NOT_KNOWN, INT32_MAX),
	WIRE_NAME_SET(struct rail, kinds, MOST_KINDS, kind_name),
	WIRE_NUMBER(struct rail, slot, INT64_MIN, INT64_MAX),
	WIRE_FLAG(struct rail, old_rule.is_known),
	WIRE_NUMBER(struct rail, old_rule.least_kbps, NOT_KNOWN, INT32_MAX),
	WIRE_NUMBER(struct rail, old_rule.most_latency_ns, NOT_KNOWN, INT32_MAX),
	WIRE_NUMBER(struct rail, flow_mbps, NOT_KNOWN, INT32_MAX),
	WIRE_TEXT(struct rail, switch_name),
	WIRE_TEXT(struct rail, switch_id),
	WIRE_FLAG(struct rail, is_roce),
	WIRE_FLAG(struct rail, has_failed_across),
	WIRE_NUMBER(struct rail, subnet, 0, INT64_MAX),
	{0},
};

static const struct field hello_fields[] = {
	WIRE_NUMBER(struct hello, policy_hash, INT64_MIN, INT64_MAX),
	WIRE_FLAG(struct hello, has_finding),
	WIRE_FLAG(struct hello, has_drain),
	WIRE_FLAG(struct hello, stops_job),
	WIRE_FLAG(struct hello, is_booting),
	WIRE_FLAG(struct hello, fault.is_new),
	WIRE_FLAG(struct hello, fault.leaves_no_port),
	WIRE_FLAG(struct hello, fault.has_no_link),
	WIRE_FLAG(struct hello, fault.moves_no_bytes),
	WIRE_FLAG(struct hello, knows_peer_fault),
	WIRE_FLAG(struct hello, has_passed_link_test),
	WIRE_NUMBER(struct hello, tests_left_ms, 0, INT32_MAX),
	WIRE_NUMBER(struct hello, actions_left_ms, 0, INT32_MAX),
	WIRE_STRUCT(struct hello, worst, finding_fields),
	WIRE_STRUCT(struct hello, drain_for, finding_fields),
	WIRE_TEXT(struct hello, drain_for.cable.switch_name),
	WIRE_TEXT(struct hello, drain_for.cable.switch_id),
	WIRE_TEXT(struct hello, drain_for.cable.switch_port),
	WIRE_LIST(struct hello, rails, rail_count, rail_fields),
	{0},
};

static const struct field start_fields[] = {
	WIRE_NAME(struct start, kind, MOST_KINDS, kind_name),
	WIRE_FLAG(struct start, leads),
	WIRE_FLAG(struct start, is_brief),
	WIRE_FLAG(struct start, is_across),
	WIRE_NUMBER(struct start, mtu_bytes, NOT_KNOWN, INT32_MAX),
	WIRE_NUMBER(struct start, largest_bytes, 1, MOST_LARGEST_BYTES),
	WIRE_NUMBER(struct start, timeout_ms, 1, LONGEST_WAIT_MS),
	WIRE_NUMBER(struct start, rail_test_count, 0, MOST_RAILS),
	WIRE_BYTES(struct start, rails),
	{0},
};

static const struct field direction_fields[] = {
	WIRE_NAME(struct direction, outcome, PROBE_FAILED + 1, direction_outcome_name),
	WIRE_NUMBER(struct direction, good_bytes, 0, INT32_MAX),
	WIRE_NUMBER(struct direction, kbps, NOT_KNOWN, INT32_MAX),
	WIRE_NUMBER(struct direction, latency_ns, NOT_KNOWN, INT32_MAX),
	WIRE_TEXT(struct direction, detail),
	{0},
};

static const struct field report_fields[] = {
	WIRE_FLAG(struct report, has_other_job),
	WIRE_LIST(struct report, directions, direction_count, direction_fields),
	{0},
};

static const struct field kbps_fields[] = {
	{FIELD_NUMBER, 0, sizeof(int32_t), .least = NOT_KNOWN, .most = INT32_MAX},
	{0},
};

static const struct field peer_result_fields[] = {
	WIRE_FLAG(struct peer_result, is_blamed),
	WIRE_FLAG(struct peer_result, is_proved),
	WIRE_FLAG(struct peer_result, was_drained),
	WIRE_ARRAY(struct peer_result, kbps, kbps_fields),
	WIRE_STRUCT(struct peer_result, finding, finding_fields),
	{0},
};

static const struct field end_fields[] = {
	WIRE_FLAG(struct end, job_is_stopped),
	WIRE_NUMBER(struct end, lowered_mtu_bytes, NOT_KNOWN, INT32_MAX),
	WIRE_FLAG(struct end, has_finding),
	WIRE_STRUCT(struct end, finding, finding_fields),
	WIRE_TEXT(struct end, line),
	WIRE_FLAG(struct end, a_node_has_no_port),
	WIRE_NAME(struct end, rail_reach.crossing, CROSSING_FAILS + 1, name_of_crossing),
	WIRE_FLAG(struct end, rail_reach.was_tested),
	WIRE_NAME(struct end, rail_reach.subnets, SUBNETS_DIFFER + 1, name_of_subnets),
	{0},
};

/* NULL for a type without a structure. */
static const struct field *fields_of(const struct header *header)
{
	static const struct field *const tables[] = {
		[MESSAGE_HELLO] = hello_fields,
		[MESSAGE_START] = start_fields,
		[MESSAGE_REPORT] = report_fields,
		[MESSAGE_END] = end_fields,
		[MESSAGE_PEER_RESULT] = peer_result_fields,
	};

	return header->type < COUNT_OF(tables) ? tables[header->type] : NULL;
}

/* The most rails don't fit with the longest texts. Their switches are then not known. */
static size_t write_hello(const struct hello *hello, char payload[MOST_MESSAGE_BYTES])
{
	size_t length = fields_write(hello_fields, hello, payload, MOST_MESSAGE_BYTES);

	if (length)
		return length;

	struct hello shorter = *hello;

	for (size_t i = 0; i < MOST_RAILS; i++)
		shorter.rails[i].switch_name[0] = shorter.rails[i].switch_id[0] = '\0';
	return fields_write(hello_fields, &shorter, payload, MOST_MESSAGE_BYTES);
}

void message_write(struct header *header, const void *body, char payload[MOST_MESSAGE_BYTES])
{
	header->length = 0;
	if (body && header->type == MESSAGE_HELLO)
		header->length = (uint16_t)write_hello(body, payload);
	else if (body && fields_of(header))
		header->length = (uint16_t)fields_write(fields_of(header), body, payload, MOST_MESSAGE_BYTES);
	else if (body && text_copy(payload, MOST_MESSAGE_BYTES, body))
		header->length = (uint16_t)strlen(payload);
}

bool message_send(struct channel *channel, struct header header, const void *body)
{
	char payload[MOST_MESSAGE_BYTES];

	message_write(&header, body, payload);
	return channel_send(channel, header, payload);
}

static bool accept_finding(struct finding *finding)
{
	if (finding->severity > SEVERITY_FAIL)
		return false;
	if (finding->code == CODE_COUNT) {
		finding->code = CODE_INTERNAL;
		finding->severity = MIN(finding->severity, SEVERITY_UNKNOWN);
	}
	return true;
}

static bool is_mtu(int32_t bytes)
{
	return bytes == NOT_KNOWN || (bytes >= 256 && bytes <= 4096 && !(bytes & (bytes - 1)));
}

static bool accept_hello(struct hello *hello)
{
	const struct finding *drain_for = &hello->drain_for;

	for (size_t i = 0; i < hello->rail_count; i++)
		if (!is_mtu(hello->rails[i].mtu_bytes))
			return false;
	hello->has_drain &= drain_for->code != CODE_COUNT;
	return accept_finding(&hello->worst) && accept_finding(&hello->drain_for) &&
	       (hello->has_finding || !(hello->has_drain || hello->stops_job)) &&
	       (!hello->has_drain || (drain_for->severity >= SEVERITY_DRAIN &&
				      !(code_table[drain_for->code].traits & CODE_NEVER_DRAINS)));
}

static bool accept_report(struct report *report)
{
	for (struct direction *at = report->directions; at < report->directions + report->direction_count; at++) {
		if (!direction_outcome_name(at->outcome))
			return false;
		if (at->outcome != PROBE_PASSED)
			at->kbps = at->latency_ns = NOT_KNOWN;
	}
	return true;
}

bool message_read(const struct header *header, const void *payload, union message *message)
{
	/* Not every member travels. */
	if (fields_of(header))
		memset(message, 0, sizeof(*message));
	if (fields_of(header) && !fields_read(fields_of(header), payload, header->length, message))
		return false;
	switch (header->type) {
	case MESSAGE_HELLO:
		return accept_hello(&message->hello);
	case MESSAGE_START:
		return kind_name(message->start.kind) && is_mtu(message->start.mtu_bytes);
	case MESSAGE_REPORT:
		return accept_report(&message->report);
	case MESSAGE_PEER_RESULT:
		return accept_finding(&message->peer_result.finding);
	case MESSAGE_END:
		return accept_finding(&message->end.finding) && is_mtu(message->end.lowered_mtu_bytes) &&
		       message->end.rail_reach.crossing <= CROSSING_FAILS &&
		       message->end.rail_reach.subnets <= SUBNETS_DIFFER;
	default:
		return true;
	}
}

int64_t message_wait_ms(const struct header *header)
{
	return MIN(header->number, (uint32_t)LONGEST_WAIT_MS);
}
