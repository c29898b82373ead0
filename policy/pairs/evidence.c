#include "policy/pairs/evidence.h"

#include <sys/param.h>

#include "util/units.h"

/* The policy asks for the weaker of the two ends' rules, and for nothing unless both have one. */
static int32_t least_kbps(struct transfer transfer)
{
	return MIN(transfer.from_rail->least_kbps, transfer.to_rail->least_kbps);
}

static int32_t most_latency_ns(struct transfer transfer)
{
	int32_t a = transfer.from_rail->most_latency_ns, b = transfer.to_rail->most_latency_ns;

	return a < 0 || b < 0 ? INT32_MAX : MAX(a, b);
}

static bool lacks_bandwidth(struct transfer transfer)
{
	return transfer.direction->kbps >= 0 && transfer.direction->kbps < least_kbps(transfer);
}

static bool is_at_fault(struct transfer transfer, enum question question)
{
	if (question == QUESTION_SPEED)
		return lacks_bandwidth(transfer) || transfer.direction->latency_ns > most_latency_ns(transfer);
	return transfer.direction->outcome == PROBE_FAILED;
}

bool evidence_read(const struct member *members, const struct pair_test *pair_test, enum question question,
		   rail_set failed_rails[2])
{
	bool all_passed = true;

	failed_rails[0] = failed_rails[1] = 0;
	if ((pair_test->kind != PAIR_TEST_VERBS) != (question == QUESTION_MIDDLEWARE))
		return false;
	for (size_t i = 0; i < 2 * pair_test->rail_test_count; i++) {
		struct transfer transfer = transfer_at(members, pair_test, i);

		all_passed &= transfer.direction->outcome == PROBE_PASSED;
		for (int end = 0; end < 2 && is_at_fault(transfer, question) &&
				  !(pair_test->is_brief && question == QUESTION_SPEED);
		     end++)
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

bool evidence_meets_old_rule(const struct member *members, const struct pair_test *pair_test, uint32_t node,
			     rail_set rails)
{
	for (size_t i = 0; i < 2 * pair_test->rail_test_count; i++) {
		uint8_t rail = pair_test->rail_tests[i / 2].rail[pair_test->pair.b == node];
		struct old_rule old = members[node].rails[rail].old_rule;
		struct rail as_before = {.least_kbps = old.least_kbps, .most_latency_ns = old.most_latency_ns};
		struct transfer transfer = transfer_at(members, pair_test, i);

		transfer.from_rail = transfer.to_rail = &as_before;
		if ((rails & RAIL(rail)) && (!old.is_known || is_at_fault(transfer, QUESTION_SPEED)))
			return false;
	}
	return true;
}

struct evidence {
	struct transfer transfer;
	char observed[160], expected[48], route[384];
};

/* The first transfer at fault on the given rails of the given end. Without one, the very first stands in. */
static struct evidence find_fault(const struct member *members, const struct pair_test *pair_test,
				  enum question question, int end, rail_set rails)
{
	size_t count = 2 * pair_test->rail_test_count, i = 0;

	while (i < count && !((rails & RAIL(pair_test->rail_tests[i / 2].rail[end])) &&
			      is_at_fault(transfer_at(members, pair_test, i), question)))
		i++;

	struct transfer at = transfer_at(members, pair_test, i < count ? i : 0);
	struct evidence fault = {at, "path MTUs that differ", "a verified transfer", ""};

	if (i < count && question != QUESTION_SPEED) {
		TEXT_COPY(fault.observed, question == QUESTION_MIDDLEWARE ? pair_test->kind_title : "");
		TEXT_JOIN(fault.observed, ": ", at.direction->detail);
	} else if (i < count && lacks_bandwidth(at)) {
		TEXT_FORMAT(fault.observed, "%.3g Gb/s", in_gbps(at.direction->kbps));
		TEXT_FORMAT(fault.expected, ">=%.3g Gb/s", in_gbps(least_kbps(at)));
	} else if (i < count) {
		TEXT_FORMAT(fault.observed, "a latency of %.1f us", in_microseconds(at.direction->latency_ns));
		TEXT_FORMAT(fault.expected, "<=%.1f us", in_microseconds(most_latency_ns(at)));
	}
	TEXT_FORMAT(fault.route, "from %s %s to %s %s", at.from->name, at.from_rail->label, at.to->name,
		    at.to_rail->label);
	return fault;
}

void evidence_against_node(const struct member *members, const struct pair_test *pair_test, enum question question,
			   uint32_t node, rail_set rails, struct findings *findings)
{
	struct evidence fault = find_fault(members, pair_test, question, pair_test->pair.b == node, rails);
	struct transfer at = fault.transfer;
	bool sends = at.from == &members[node];
	const char *port = (sends ? at.from_rail : at.to_rail)->label;
	const char *direction = sends ? "to" : "from", *partner = (sends ? at.to : at.from)->name;

	if (question == QUESTION_SPEED)
		findings_add(findings, CODE_PEER_BANDWIDTH, port, fault.observed, fault.expected,
			     "%s is slow with two healthy partners: %s %s %s, want %s", port, fault.observed,
			     direction, partner, fault.expected);
	else
		findings_add(findings, CODE_PEER_TRANSFER, port, fault.observed, fault.expected,
			     "%s fails with two healthy partners; %s %s, %s", port, direction, partner,
			     fault.observed);
}

void evidence_against_pairs(const struct member *members, const struct pair_test *example, enum question question,
			    size_t pair_count, struct findings *findings)
{
	struct evidence fault = find_fault(members, example, question, 0, rails_all(MOST_RAILS));
	char others[96] = "; neither end can be blamed";

	if (pair_count > 1)
		TEXT_FORMAT(others, "; %zu pairs are like that, so the cause is likely a shared one", pair_count);
	if (question == QUESTION_SPEED)
		findings_add(findings, CODE_PEER_PATH, NULL, fault.observed, fault.expected, "%s: %s, want %s%s",
			     fault.route, fault.observed, fault.expected, others);
	else
		findings_add(findings, CODE_PEER_TRANSFER, NULL, fault.observed, fault.expected, "%s: %s%s",
			     fault.route, fault.observed, others);
}

void evidence_for_lowering(const struct member *members, const struct pair_test *cause, int mtu_bytes,
			   const char *unconfirmed_by, struct findings *findings)
{
	struct evidence fault = find_fault(members, cause, QUESTION_TRANSFER, 0, rails_all(MOST_RAILS));
	int sending = fault.transfer.from_rail->mtu_bytes, receiving = fault.transfer.to_rail->mtu_bytes;
	char ends[48] = "";

	if (cause->mtu_bytes == NOT_KNOWN && sending != receiving)
		TEXT_FORMAT(ends, ", at path MTUs %d and %d", sending, receiving);
	if (unconfirmed_by)
		findings_add(
			findings, evidence_good_bytes(cause) == INT32_MAX ? CODE_PEER_MTU : CODE_PEER_TRANSFER,
			NULL, fault.observed, fault.expected,
			"%s%s: %s; a path MTU of %d would mend it, but %s did not confirm that, so no node has it",
			fault.route, ends, fault.observed, mtu_bytes, unconfirmed_by);
	else
		findings_add(findings, CODE_PEER_MTU, NULL, fault.observed, fault.expected,
			     "%s%s: %s; lowered to %s=%d", fault.route, ends, fault.observed, export_mtu_variable(),
			     mtu_bytes);
}
