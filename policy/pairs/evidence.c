#include "policy/pairs/evidence.h"

#include <sys/param.h>

#include "policy/pairs/mtus.h"
#include "policy/pairs/speed.h"
#include "policy/pairs/switches.h"
#include "util/units.h"

static bool is_at_fault(const struct pair_check *pair_check, struct transfer transfer, enum question question)
{
	if (question != QUESTION_SPEED)
		return transfer.direction->outcome == PROBE_FAILED;

	struct speed_limits limits = speed_limits_of(pair_check, transfer);

	return speed_is_low(&limits, transfer.direction);
}

bool evidence_read(const struct pair_check *pair_check, const struct pair_test *pair_test, enum question question,
		   rail_set failed_rails[2])
{
	bool all_passed = true;

	failed_rails[0] = failed_rails[1] = 0;
	if ((pair_test->kind != PAIR_TEST_VERBS) != (question == QUESTION_MIDDLEWARE))
		return false;
	for (size_t i = 0; i < 2 * pair_test->rail_test_count; i++) {
		struct transfer transfer = transfer_at(pair_check->members, pair_test, i);

		all_passed &= transfer.direction->outcome == PROBE_PASSED;
		if (!is_at_fault(pair_check, transfer, question))
			continue;
		for (int end = 0; end < 2; end++)
			failed_rails[end] |= RAIL(pair_test->rail_tests[i / 2].rail[end]);
	}
	/* A neighbour can take the link's bandwidth, and the CPU that middleware needs. RDMA itself needs none. */
	if (failed_rails[0])
		return question == QUESTION_TRANSFER || !pair_test->has_other_job;
	return all_passed;
}

int evidence_good_bytes(const struct pair_test *pair_test)
{
	int bytes = INT32_MAX;

	for (size_t i = 0; i < 2 * pair_test->rail_test_count; i++)
		if (pair_test->rail_tests[i / 2].from[i % 2].outcome == PROBE_FAILED)
			bytes = MIN(bytes, pair_test->rail_tests[i / 2].from[i % 2].good_bytes);
	return bytes;
}

bool evidence_is_badly_slow(const struct pair_check *pair_check, const struct pair_test *pair_test)
{
	for (size_t i = 0; i < 2 * pair_test->rail_test_count; i++)
		if (speed_is_bad(pair_check, transfer_at(pair_check->members, pair_test, i)))
			return true;
	return false;
}

bool evidence_meets_old_rule(const struct pair_check *pair_check, const struct pair_test *pair_test, uint32_t node,
			     rail_set rails)
{
	for (size_t i = 0; i < 2 * pair_test->rail_test_count; i++) {
		uint8_t rail = pair_test->rail_tests[i / 2].rail[pair_test->pair.b == node];
		struct old_rule old = pair_check->members[node].rails[rail].old_rule;
		struct transfer transfer = transfer_at(pair_check->members, pair_test, i);
		struct speed_limits now = speed_limits_of(pair_check, transfer);
		struct speed_limits before = {old.least_kbps, .most_latency_ns = old.most_latency_ns < 0
											 ? INT32_MAX
											 : old.most_latency_ns};
		bool is_by_peers = now.rule_kbps == NOT_KNOWN && speed_lacks_bandwidth(&now, transfer.direction);

		if ((rails & RAIL(rail)) &&
		    (is_by_peers || !old.is_known || speed_is_low(&before, transfer.direction)))
			return false;
	}
	return true;
}

struct transfer evidence_worst(const struct pair_check *pair_check, const struct pair_test *pair_test,
			       enum question question, int end, rail_set rails)
{
	struct transfer worst = {0};

	for (size_t i = 0; i < 2 * pair_test->rail_test_count; i++) {
		struct transfer at = transfer_at(pair_check->members, pair_test, i);

		if ((rails & RAIL(pair_test->rail_tests[i / 2].rail[end])) &&
		    is_at_fault(pair_check, at, question) &&
		    (!worst.direction ||
		     (question == QUESTION_SPEED && at.direction->kbps < worst.direction->kbps)))
			worst = at;
	}
	return worst.direction ? worst : transfer_at(pair_check->members, pair_test, 0);
}

struct evidence {
	struct transfer transfer;
	char observed[160], expected[64], route[384];
};

static void describe_speed(const struct pair_check *pair_check, struct evidence *fault)
{
	struct speed_limits limits = speed_limits_of(pair_check, fault->transfer);
	const struct direction *direction = fault->transfer.direction;

	if (!speed_lacks_bandwidth(&limits, direction)) {
		TEXT_FORMAT(fault->observed, "a latency of %.1f us", in_microseconds(direction->latency_ns));
		TEXT_FORMAT(fault->expected, "<=%.1f us", in_microseconds(limits.most_latency_ns));
		return;
	}
	TEXT_FORMAT(fault->observed, "%.3g Gb/s", in_gbps(direction->kbps));
	if (limits.rule_kbps == NOT_KNOWN)
		TEXT_FORMAT(fault->expected, "about %.3g Gb/s like its peers", in_gbps(limits.of_peers.kbps));
	else
		TEXT_FORMAT(fault->expected, ">=%.3g Gb/s", in_gbps(limits.rule_kbps));
}

static struct evidence find_fault(const struct pair_check *pair_check, const struct pair_test *pair_test,
				  enum question question, int end, rail_set rails)
{
	struct transfer at = evidence_worst(pair_check, pair_test, question, end, rails);
	struct evidence fault = {at, "path MTUs that differ", "a verified transfer", ""};

	if (question == QUESTION_SPEED) {
		describe_speed(pair_check, &fault);
	} else if (is_at_fault(pair_check, at, question)) {
		TEXT_COPY(fault.observed, question == QUESTION_MIDDLEWARE ? pair_test->kind_title : "");
		TEXT_JOIN(fault.observed, ": ", at.direction->detail);
	}
	TEXT_FORMAT(fault.route, "from %s %s to %s %s", at.from->name, at.from_rail->label, at.to->name,
		    at.to_rail->label);
	return fault;
}

void evidence_against_node(const struct pair_check *pair_check, const struct pair_test *pair_test,
			   enum question question, uint32_t node, rail_set rails, struct findings *findings)
{
	struct evidence fault = find_fault(pair_check, pair_test, question, pair_test->pair.b == node, rails);
	struct transfer at = fault.transfer;
	bool sends = at.from == &pair_check->members[node];
	const struct rail *rail = sends ? at.from_rail : at.to_rail;
	const char *port = rail->label;
	const char *direction = sends ? "to" : "from", *partner = (sends ? at.to : at.from)->name;

	if (question == QUESTION_SPEED)
		findings_add(findings, CODE_PEER_BANDWIDTH, port, fault.observed, fault.expected,
			     "%s is slow with two healthy partners: %s %s %s, want %s", port, fault.observed,
			     direction, partner, fault.expected);
	else
		findings_add(findings, CODE_PEER_TRANSFER, port, fault.observed, fault.expected,
			     "%s fails with two healthy partners; %s %s, %s", port, direction, partner,
			     fault.observed);

	struct cable *cable = &findings->items[findings->count - 1].cable;

	TEXT_COPY(cable->switch_name, rail->switch_name);
	TEXT_COPY(cable->switch_id, rail->switch_id);
}

unsigned evidence_switch_traits(const struct pair_check *pair_check, const struct pair_test *example,
				const struct pair_test *pair_test, enum question question)
{
	struct transfer first = evidence_worst(pair_check, example, question, 0, rails_all(MOST_RAILS));
	unsigned traits = 0;

	for (size_t i = 0; i < 2 * pair_test->rail_test_count; i++) {
		struct transfer at = transfer_at(pair_check->members, pair_test, i);

		if (is_at_fault(pair_check, at, question))
			traits |= switch_traits_of(first, at);
	}
	return traits;
}

void evidence_against_pairs(const struct pair_check *pair_check, const struct failed_pairs *pairs,
			    enum question question, struct findings *findings)
{
	struct evidence fault = find_fault(pair_check, pairs->example, question, 0, rails_all(MOST_RAILS));
	char others[320];

	switches_describe(fault.transfer, pairs->switch_traits, pairs->count, others, sizeof(others));
	if (question == QUESTION_SPEED)
		findings_add(findings, CODE_PEER_PATH, NULL, fault.observed, fault.expected, "%s: %s, want %s; %s",
			     fault.route, fault.observed, fault.expected, others);
	else
		findings_add(findings, CODE_PEER_TRANSFER, NULL, fault.observed, fault.expected, "%s: %s; %s",
			     fault.route, fault.observed, others);
}

void evidence_for_lowering(const struct pair_check *pair_check, const struct pair_test *cause, int mtu_bytes,
			   const char *unconfirmed_by, struct findings *findings)
{
	struct evidence fault = find_fault(pair_check, cause, QUESTION_TRANSFER, 0, rails_all(MOST_RAILS));
	int sending = fault.transfer.from_rail->mtu_bytes, receiving = fault.transfer.to_rail->mtu_bytes;
	const char *untold = mtus_untold_consumer(pair_check->members, pair_check->member_count, mtu_bytes);
	char ends[48] = "";

	if (cause->mtu_bytes == NOT_KNOWN && sending != receiving)
		TEXT_FORMAT(ends, ", at path MTUs %d and %d", sending, receiving);
	if (unconfirmed_by)
		findings_add(
			findings, evidence_good_bytes(cause) == INT32_MAX ? CODE_PEER_MTU : CODE_PEER_TRANSFER,
			NULL, fault.observed, fault.expected,
			"%s%s: %s; a path MTU of %d would mend it, but %s did not confirm that, so no node has it",
			fault.route, ends, fault.observed, mtu_bytes, unconfirmed_by);
	else if (untold)
		findings_add(findings, CODE_PEER_TRANSFER, NULL, fault.observed, fault.expected,
			     "%s%s: %s; lowered to %s=%d, which mends UCX but not %s", fault.route, ends,
			     fault.observed, export_mtu_variable(), mtu_bytes, untold);
	else
		findings_add(findings, CODE_PEER_MTU, NULL, fault.observed, fault.expected,
			     "%s%s: %s; lowered to %s=%d", fault.route, ends, fault.observed, export_mtu_variable(),
			     mtu_bytes);
}
