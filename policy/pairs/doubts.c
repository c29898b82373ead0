#include "policy/pairs/doubts.h"

#include <stdlib.h>
#include <string.h>

#include "policy/pairs/speed.h"
#include "policy/pairs/switches.h"

enum { MOST_MTU_BYTES = 4096 };

enum { SENDING = 1 << 0, RECEIVING = 1 << 1 };

/* What one port's failures with healthy partners show. */
struct testimony {
	bool has_same_switch, has_unknown_switch;
	size_t reference; /* the last retry */

	/* Of transfers. */
	bool has_other_job, has_carried_bytes;
	bool has_lost_packet; /* a message of one or two packets */

	/* Of speed. */
	bool breaks_rule, has_met_queue;
	unsigned low_ways, bad_ways; /* in every test, retry or not */
};

static void hear_transfer(struct testimony *testimony, const struct pair_test *pair_test, struct transfer at)
{
	int mtu_bytes = pair_test->mtu_bytes == NOT_KNOWN ? at.from_rail->mtu_bytes : pair_test->mtu_bytes;

	testimony->has_other_job |= pair_test->has_other_job;
	testimony->has_carried_bytes |= at.direction->good_bytes > 0;
	testimony->has_lost_packet |=
		at.direction->good_bytes <= (mtu_bytes == NOT_KNOWN ? MOST_MTU_BYTES : mtu_bytes);
}

/* Either end's pings make the round trip, and so pass the same queues. */
static void hear_speed(struct testimony *testimony, const struct pair_check *pair_check,
		       const struct pair_test *pair_test, int end, rail_set rail)
{
	unsigned low_ways = 0, bad_ways = 0;
	bool is_tested = false, has_empty_queues = false;

	for (size_t i = 0; i < 2 * pair_test->rail_test_count; i++) {
		if (RAIL(pair_test->rail_tests[i / 2].rail[end]) != rail)
			continue;

		struct transfer at = transfer_at(pair_check->members, pair_test, i);
		struct speed_limits limits = speed_limits_of(pair_check, at);
		unsigned way = (int)(i % 2) == end ? SENDING : RECEIVING;

		is_tested = true;
		low_ways |= speed_is_low(&limits, at.direction) ? way : 0;
		has_empty_queues |= speed_shows_empty_queues(pair_check, at);
		if (!speed_is_bad(pair_check, at))
			continue;
		bad_ways |= way;
		testimony->breaks_rule |=
			pair_test->is_retry &&
			(limits.rule_kbps != NOT_KNOWN || at.direction->latency_ns > limits.most_latency_ns);
	}
	if (!is_tested)
		return;
	testimony->low_ways &= low_ways;
	testimony->bad_ways &= bad_ways;
	testimony->has_met_queue |= pair_test->is_retry && !has_empty_queues;
}

static struct testimony hear(const struct pair_check *pair_check, enum question question, const struct blame *blame,
			     uint32_t node, rail_set rail)
{
	struct testimony testimony = {.low_ways = SENDING | RECEIVING, .bad_ways = SENDING | RECEIVING};

	for (size_t next = blame->nodes[node].first_failure; next;) {
		const struct failure *failure = &blame->failures[next - 1];
		const struct pair_test *pair_test = &pair_check->pair_tests[failure->result.reference];
		int end = pair_test->pair.b == node;

		next = failure->next[end];
		if (failure->has_passed_since ||
		    blame->nodes[pairing_end(pair_test->pair, !end)].status != NODE_HEALTHY)
			continue;
		if (question == QUESTION_SPEED) {
			hear_speed(&testimony, pair_check, &pair_check->pair_tests[failure->first_reference], end,
				   rail);
			hear_speed(&testimony, pair_check, pair_test, end, rail);
		}
		if (!(failure->result.failed_rails[end] & rail))
			continue;

		struct transfer at = evidence_worst(pair_check, pair_test, question, end, rail);
		enum switch_relation relation = switches_of(at.from_rail, at.to_rail);

		testimony.has_same_switch |= relation == SWITCHES_SAME;
		testimony.has_unknown_switch |= relation == SWITCHES_NOT_KNOWN;
		if (question != QUESTION_SPEED)
			hear_transfer(&testimony, pair_test, at);
		if (failure->result.is_retry && failure->result.reference > testimony.reference)
			testimony.reference = failure->result.reference;
	}
	return testimony;
}

static bool reaches_fabric(const struct member *member, rail_set failed_rails, uint64_t fabric)
{
	for (size_t i = 0; i < member->rail_count; i++)
		if (member->rails[i].fabric == fabric && !(failed_rails & RAIL(i)))
			return true;
	return false;
}

static enum doubt doubt_of_speed(const struct pair_check *pair_check, const struct testimony *testimony)
{
	/* Whoever gives a rule and asks for a full check has said what the fabric must carry. */
	bool is_by_rule = testimony->breaks_rule && !pair_check->is_link_test;

	if (!is_by_rule && !testimony->bad_ways)
		return testimony->low_ways ? DOUBT_MERELY_LOW : DOUBT_NOISE;
	if (!testimony->has_same_switch && !testimony->has_unknown_switch)
		return DOUBT_UPLINKS;
	/* Within a switch too: storage or another function of the card may fill the port's own queue. */
	return is_by_rule || !testimony->has_met_queue ? DOUBT_NONE : DOUBT_TRAFFIC;
}

static enum doubt doubt_of_transfers(const struct pair_check *pair_check, const struct testimony *testimony,
				     bool may_be_elsewhere)
{
	if (!testimony->has_same_switch && !testimony->has_unknown_switch)
		return DOUBT_UPLINKS;
	if (!pair_check->is_link_test)
		return DOUBT_NONE;
	if (!testimony->has_lost_packet && (testimony->has_other_job || !testimony->has_same_switch))
		return DOUBT_TRAFFIC;
	return may_be_elsewhere && !testimony->has_carried_bytes && !testimony->has_same_switch ? DOUBT_ISLAND
												: DOUBT_NONE;
}

/* The first rail that leaves the least doubt. */
static void review_node(const struct pair_check *pair_check, enum question question, struct blame *blame,
			uint32_t index, rail_set on_failing_switch)
{
	const struct member *member = &pair_check->members[index];
	struct blame_node *node = &blame->nodes[index];

	node->shown_rail = NOT_KNOWN;
	for (int i = 0; i < (int)member->rail_count && (node->shown_rail == NOT_KNOWN || node->doubt); i++) {
		if (!(node->blamed_rails & RAIL(i)))
			continue;

		struct testimony testimony = hear(pair_check, question, blame, index, RAIL(i));
		bool may_be_elsewhere = !member->quick.knows_peer_fault &&
					!reaches_fabric(member, node->suspect_rails, member->rails[i].fabric);
		enum doubt doubt = question == QUESTION_MIDDLEWARE ? DOUBT_NONE
				   : on_failing_switch & RAIL(i)   ? DOUBT_SWITCH
				   : question == QUESTION_SPEED
					   ? doubt_of_speed(pair_check, &testimony)
					   : doubt_of_transfers(pair_check, &testimony, may_be_elsewhere);

		if (node->shown_rail == NOT_KNOWN || doubt < node->doubt) {
			node->doubt = doubt;
			node->shown_rail = i;
			node->reference = testimony.reference;
		}
	}
}

struct plug {
	const char *key;
	uint32_t node, rail;
};

static int compare_plugs(const void *one, const void *other)
{
	const struct plug *a = one, *b = other;
	int order = strcmp(a->key, b->key);

	return order ? order : (a->node > b->node) - (a->node < b->node);
}

/* As with the whole job: several nodes fail on it, and no more pass. The plugs are one switch's, in order of nodes.
 */
static bool is_failing_switch(const struct blame *blame, const struct plug *plugs, size_t count)
{
	size_t failing = 0, healthy = 0;
	uint32_t counted = UINT32_MAX;

	for (const struct plug *at = plugs; at < plugs + count; at++) {
		const struct blame_node *node = &blame->nodes[at->node];
		bool fails = node->suspect_rails & RAIL(at->rail);

		if (at->node == counted || (!fails && node->status != NODE_HEALTHY))
			continue;
		counted = at->node;
		failing += fails;
		healthy += !fails;
	}
	return failing >= 2 && failing >= healthy;
}

/* By node, for the caller to free. */
static rail_set *find_rails_on_failing_switches(const struct pair_check *pair_check, const struct blame *blame)
{
	rail_set *rails = memory_new(blame->node_count, sizeof(*rails));
	struct plug *plugs = NULL;
	size_t count = 0;

	for (uint32_t i = 0; i < blame->node_count; i++) {
		for (uint32_t j = 0; j < pair_check->members[i].rail_count; j++) {
			const char *key = rail_switch_key(&pair_check->members[i].rails[j]);

			if (!key[0])
				continue;
			plugs = memory_grow(plugs, count, sizeof(*plugs));
			plugs[count++] = (struct plug){key, i, j};
		}
	}
	if (plugs)
		qsort(plugs, count, sizeof(*plugs), compare_plugs);
	for (size_t start = 0, end = 0; start < count; start = end) {
		while (end < count && text_equal(plugs[end].key, plugs[start].key))
			end++;
		if (is_failing_switch(blame, plugs + start, end - start))
			for (size_t i = start; i < end; i++)
				rails[plugs[i].node] |= RAIL(plugs[i].rail);
	}
	free(plugs);
	return rails;
}

void doubts_review(const struct pair_check *pair_check, enum question question, struct blame *blame)
{
	if (!blame->count_of[NODE_SUSPECT])
		return;

	rail_set *on_failing_switch = find_rails_on_failing_switches(pair_check, blame);

	for (uint32_t i = 0; i < blame->node_count; i++)
		if (blame->nodes[i].blamed_rails)
			review_node(pair_check, question, blame, i, on_failing_switch[i]);
	free(on_failing_switch);
}

void doubt_describe(enum doubt doubt, const struct rail *rail, char *buffer, size_t size)
{
	if (doubt == DOUBT_UPLINKS)
		text_format(buffer, size, "only across the uplinks of switch %s, which may be the cause",
			    rail_switch_title(rail));
	else
		text_format(buffer, size, "%s",
			    doubt == DOUBT_MERELY_LOW ? "it does not crawl in every test, so it stays in service"
			    : doubt == DOUBT_TRAFFIC  ? "other jobs' traffic may be the cause"
						      : "nothing shows that it is cabled to the same fabric");
}
