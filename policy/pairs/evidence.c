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

bool evidence_weigh(const struct member *members, const struct pair_test *pair_test, enum question question,
		    uint32_t failed_rails[2])
{
	bool all_passed = true;

	failed_rails[0] = failed_rails[1] = 0;
	if ((pair_test->kind == PAIR_TEST_UCX) != (question == QUESTION_UCX))
		return false;
	for (const struct rail_test *rail_test = pair_test->rail_tests;
	     rail_test < pair_test->rail_tests + pair_test->rail_test_count; rail_test++) {
		for (int sender = 0; sender < 2; sender++) {
			all_passed &= rail_test->from[sender].outcome == PROBE_PASSED;
			if (is_at_fault(members, pair_test, rail_test, sender, question)) {
				failed_rails[0] |= BIT(rail_test->rail[0]);
				failed_rails[1] |= BIT(rail_test->rail[1]);
			}
		}
	}
	/* A neighbour can take the link's bandwidth, and the CPU that UCX needs. RDMA itself needs none. */
	if (failed_rails[0])
		return question == QUESTION_TRANSFER || !pair_test->is_crowded;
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

/* The first leg at fault. */
struct exhibit {
	const struct rail_test *rail_test;
	int sender;
	char observed[160], expected[48], route[384];
};

static void describe_speed(const struct direction *direction, const struct rail *a, const struct rail *b,
			   struct exhibit *exhibit)
{
	if (direction->kbps >= 0 && direction->kbps < rail_test_least_kbps(a, b)) {
		TEXT_FORMAT(exhibit->observed, "%.3g Gb/s", in_gbps(direction->kbps));
		TEXT_FORMAT(exhibit->expected, ">=%.3g Gb/s", in_gbps(rail_test_least_kbps(a, b)));
	} else {
		TEXT_FORMAT(exhibit->observed, "a latency of %.1f us", in_microseconds(direction->latency_ns));
		TEXT_FORMAT(exhibit->expected, "<=%.1f us", in_microseconds(rail_test_most_latency_ns(a, b)));
	}
}

/* Of the given rails of the given end. Without one, the first lane stands in. */
static struct exhibit find_exhibit(const struct member *members, const struct pair_test *pair_test,
				   enum question question, int end, uint32_t rails)
{
	struct exhibit exhibit = {.rail_test = pair_test->rail_tests,
				  .observed = "path MTUs that differ",
				  .expected = "a verified transfer"};

	for (size_t i = 0; i < 2 * pair_test->rail_test_count; i++) {
		const struct rail_test *rail_test = &pair_test->rail_tests[i / 2];
		int sender = (int)(i % 2);

		if (!(rails & BIT(rail_test->rail[end])) ||
		    !is_at_fault(members, pair_test, rail_test, sender, question))
			continue;
		exhibit.rail_test = rail_test;
		exhibit.sender = sender;
		TEXT_FORMAT(exhibit.observed, "%s%s", question == QUESTION_UCX ? "UCX: " : "",
			    rail_test->from[sender].detail);
		if (question == QUESTION_SPEED)
			describe_speed(&rail_test->from[sender], rail_at(members, pair_test, rail_test, 0),
				       rail_at(members, pair_test, rail_test, 1), &exhibit);
		break;
	}
	TEXT_FORMAT(exhibit.route, "from %s %s to %s %s", member_at(members, pair_test, exhibit.sender)->name,
		    rail_at(members, pair_test, exhibit.rail_test, exhibit.sender)->label,
		    member_at(members, pair_test, !exhibit.sender)->name,
		    rail_at(members, pair_test, exhibit.rail_test, !exhibit.sender)->label);
	return exhibit;
}

void evidence_against_node(const struct member *members, const struct pair_test *pair_test, enum question question,
			   uint32_t node, uint32_t rails, struct findings *findings)
{
	int end = pair_test->pair.b == node;
	struct exhibit exhibit = find_exhibit(members, pair_test, question, end, rails);
	const char *port = rail_at(members, pair_test, exhibit.rail_test, end)->label;
	const char *direction = exhibit.sender == end ? "to" : "from",
		   *partner = member_at(members, pair_test, !end)->name;

	if (question == QUESTION_SPEED)
		findings_add(findings, CODE_PEER_BANDWIDTH, port, exhibit.observed, exhibit.expected,
			     "%s is slow with two healthy partners: %s %s %s, want %s", port, exhibit.observed,
			     direction, partner, exhibit.expected);
	else
		findings_add(findings, CODE_PEER_TRANSFER, port, exhibit.observed, exhibit.expected,
			     "%s fails with two healthy partners; %s %s, %s", port, direction, partner,
			     exhibit.observed);
}

void evidence_against_pairs(const struct member *members, const struct pair_test *example, enum question question,
			    size_t pair_count, struct findings *findings)
{
	struct exhibit exhibit = find_exhibit(members, example, question, 0, UINT32_MAX);
	char others[96] = "; neither end can be blamed";

	if (pair_count > 1)
		TEXT_FORMAT(others, "; %zu pairs are like that, so the cause is likely a shared one", pair_count);
	if (question == QUESTION_SPEED)
		findings_add(findings, CODE_PEER_PATH, NULL, exhibit.observed, exhibit.expected,
			     "%s: %s, want %s%s", exhibit.route, exhibit.observed, exhibit.expected, others);
	else
		findings_add(findings, CODE_PEER_TRANSFER, NULL, exhibit.observed, exhibit.expected, "%s: %s%s",
			     exhibit.route, exhibit.observed, others);
}

void evidence_for_lowering(const struct member *members, const struct pair_test *cause, int mtu_bytes,
			   struct findings *findings)
{
	struct exhibit exhibit = find_exhibit(members, cause, QUESTION_TRANSFER, 0, UINT32_MAX);
	int sending = rail_at(members, cause, exhibit.rail_test, exhibit.sender)->mtu_bytes;
	int receiving = rail_at(members, cause, exhibit.rail_test, !exhibit.sender)->mtu_bytes;
	char ends[48] = "";

	if (cause->mtu_bytes == NOT_KNOWN && sending != receiving)
		TEXT_FORMAT(ends, ", at path MTUs %d and %d", sending, receiving);
	findings_add(findings, CODE_PEER_MTU, NULL, exhibit.observed, exhibit.expected,
		     "%s%s: %s; lowered to UCX_RC_PATH_MTU=%d", exhibit.route, ends, exhibit.observed, mtu_bytes);
}
