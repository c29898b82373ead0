#include "policy/pairs/evidence.h"

#include <sys/param.h>

#include "util/units.h"

static const struct member *member_at(const struct member *members, const struct pair_test *pair_test, int end)
{
	return &members[pairing_end(pair_test->pair, end)];
}

static const struct rail *rail_at(const struct member *members, const struct pair_test *pair_test,
				  const struct rail_test *rail_test, int end)
{
	return &member_at(members, pair_test, end)->rails[rail_test->rail[end]];
}

static bool is_at_fault(const struct member *members, const struct pair_test *pair_test,
			const struct rail_test *rail_test, int sender, enum question question)
{
	if (question == QUESTION_SPEED)
		return direction_is_slow(&rail_test->from[sender], rail_at(members, pair_test, rail_test, 0),
					 rail_at(members, pair_test, rail_test, 1));
	return rail_test->from[sender].outcome == PROBE_FAILED;
}

bool evidence_read(const struct member *members, const struct pair_test *pair_test, enum question question,
		   rail_set failed_rails[2])
{
	bool all_passed = true;

	failed_rails[0] = failed_rails[1] = 0;
	if ((pair_test->kind != PAIR_TEST_VERBS) != (question == QUESTION_MIDDLEWARE))
		return false;
	for (const struct rail_test *rail_test = pair_test->rail_tests;
	     rail_test < pair_test->rail_tests + pair_test->rail_test_count; rail_test++) {
		for (int sender = 0; sender < 2; sender++) {
			all_passed &= rail_test->from[sender].outcome == PROBE_PASSED;
			if (is_at_fault(members, pair_test, rail_test, sender, question)) {
				failed_rails[0] |= RAIL(rail_test->rail[0]);
				failed_rails[1] |= RAIL(rail_test->rail[1]);
			}
		}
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

/* The first direction at fault. */
struct fault {
	const struct rail_test *rail_test;
	int sender;
	char observed[160], expected[48], route[384];
};

static void describe_speed(const struct direction *direction, const struct rail *a, const struct rail *b,
			   struct fault *fault)
{
	if (direction->kbps >= 0 && direction->kbps < rail_test_least_kbps(a, b)) {
		TEXT_FORMAT(fault->observed, "%.3g Gb/s", in_gbps(direction->kbps));
		TEXT_FORMAT(fault->expected, ">=%.3g Gb/s", in_gbps(rail_test_least_kbps(a, b)));
	} else {
		TEXT_FORMAT(fault->observed, "a latency of %.1f us", in_microseconds(direction->latency_ns));
		TEXT_FORMAT(fault->expected, "<=%.1f us", in_microseconds(rail_test_most_latency_ns(a, b)));
	}
}

/* Of the given rails of the given end. Without one, the first rail test stands in. */
static struct fault find_fault(const struct member *members, const struct pair_test *pair_test,
			       enum question question, int end, rail_set rails)
{
	struct fault fault = {.rail_test = pair_test->rail_tests,
			      .observed = "path MTUs that differ",
			      .expected = "a verified transfer"};

	for (size_t i = 0; i < 2 * pair_test->rail_test_count; i++) {
		const struct rail_test *rail_test = &pair_test->rail_tests[i / 2];
		int sender = (int)(i % 2);

		if (!(rails & RAIL(rail_test->rail[end])) ||
		    !is_at_fault(members, pair_test, rail_test, sender, question))
			continue;
		fault.rail_test = rail_test;
		fault.sender = sender;
		TEXT_COPY(fault.observed, question == QUESTION_MIDDLEWARE ? pair_test->kind_title : "");
		TEXT_JOIN(fault.observed, ": ", rail_test->from[sender].detail);
		if (question == QUESTION_SPEED)
			describe_speed(&rail_test->from[sender], rail_at(members, pair_test, rail_test, 0),
				       rail_at(members, pair_test, rail_test, 1), &fault);
		break;
	}
	TEXT_FORMAT(fault.route, "from %s %s to %s %s", member_at(members, pair_test, fault.sender)->name,
		    rail_at(members, pair_test, fault.rail_test, fault.sender)->label,
		    member_at(members, pair_test, !fault.sender)->name,
		    rail_at(members, pair_test, fault.rail_test, !fault.sender)->label);
	return fault;
}

void evidence_against_node(const struct member *members, const struct pair_test *pair_test, enum question question,
			   uint32_t node, rail_set rails, struct findings *findings)
{
	int end = pair_test->pair.b == node;
	struct fault fault = find_fault(members, pair_test, question, end, rails);
	const char *port = rail_at(members, pair_test, fault.rail_test, end)->label;
	const char *direction = fault.sender == end ? "to" : "from",
		   *partner = member_at(members, pair_test, !end)->name;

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
	struct fault fault = find_fault(members, example, question, 0, rails_all(MOST_RAILS));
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
			   struct findings *findings)
{
	struct fault fault = find_fault(members, cause, QUESTION_TRANSFER, 0, rails_all(MOST_RAILS));
	int sending = rail_at(members, cause, fault.rail_test, fault.sender)->mtu_bytes;
	int receiving = rail_at(members, cause, fault.rail_test, !fault.sender)->mtu_bytes;
	char ends[48] = "";

	if (cause->mtu_bytes == NOT_KNOWN && sending != receiving)
		TEXT_FORMAT(ends, ", at path MTUs %d and %d", sending, receiving);
	findings_add(findings, CODE_PEER_MTU, NULL, fault.observed, fault.expected,
		     "%s%s: %s; lowered to UCX_RC_PATH_MTU=%d", fault.route, ends, fault.observed, mtu_bytes);
}
