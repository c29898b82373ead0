#include "policy/pairs/speed.h"

#include <stdlib.h>
#include <sys/param.h>

#include "util/array.h"

/* Healthy ports of a busy machine were seen to differ fivefold. */
enum { LOW_DIVISOR = 3, CRAWL_DIVISOR = 8, QUEUED_FACTOR = 2 };

struct port {
	const struct group *group;
	const struct rail *rail;
	int32_t figure;
	int32_t *median;
};

static int compare_likeness(const struct port *one, const struct port *other)
{
	const struct rail *a = one->rail, *b = other->rail;
	const uint64_t traits[][2] = {
		{(uintptr_t)one->group, (uintptr_t)other->group},
		{a->fabric, b->fabric},
		{(uint64_t)a->flow_mbps, (uint64_t)b->flow_mbps},
		{(uint64_t)a->position, (uint64_t)b->position},
		{a->position == NOT_KNOWN ? a->slot : 0, b->position == NOT_KNOWN ? b->slot : 0},
	};

	for (size_t i = 0; i < COUNT_OF(traits); i++)
		if (traits[i][0] != traits[i][1])
			return traits[i][0] < traits[i][1] ? -1 : 1;
	return 0;
}

static bool has_like_ends(struct transfer at)
{
	return compare_likeness(&(struct port){at.from->group, .rail = at.from_rail},
				&(struct port){at.to->group, .rail = at.to_rail}) == 0;
}

static struct usual_speed *usual_of(const struct pair_check *pair_check, const struct member *member,
				    const struct rail *rail)
{
	return &pair_check->usual_speeds[member - pair_check->members].of_rail[rail - member->rails];
}

/* Each port's best, which one slow partner does not spoil. */
static void note_own_speeds(const struct pair_check *pair_check, const struct pair_test *pair_test)
{
	for (size_t i = 0; i < 2 * pair_test->rail_test_count; i++) {
		struct transfer at = transfer_at(pair_check->members, pair_test, i);
		struct usual_speed *own = usual_of(pair_check, at.from, at.from_rail);

		if (at.direction->outcome != PROBE_PASSED || at.direction->latency_ns == NOT_KNOWN ||
		    !has_like_ends(at))
			continue;
		own->kbps = MAX(own->kbps, at.direction->kbps);
		if (own->latency_ns == NOT_KNOWN || at.direction->latency_ns < own->latency_ns)
			own->latency_ns = at.direction->latency_ns;
	}
}

static int compare(const void *one, const void *other)
{
	const struct port *a = one, *b = other;
	int order = compare_likeness(a, b);

	return order ? order : (a->figure > b->figure) - (a->figure < b->figure);
}

/* The lower median of like ports. Of two the higher, since each direction has only the other to go by. */
static void set_medians(struct port *ports, size_t count)
{
	qsort(ports, count, sizeof(*ports), compare);
	for (size_t start = 0, end = 0; start < count; start = end) {
		size_t unknown = 0;

		for (; end < count && compare_likeness(&ports[end], &ports[start]) == 0; end++)
			unknown += ports[end].figure == NOT_KNOWN;

		size_t known = end - start - unknown;
		int32_t median = known < 2 ? NOT_KNOWN : ports[start + unknown + MAX((known - 1) / 2, 1)].figure;

		for (size_t i = start; i < end; i++)
			*ports[i].median = median;
	}
}

void speed_learn_from_peers(struct pair_check *pair_check)
{
	const struct member *members = pair_check->members;
	size_t count = 0;

	pair_check->usual_speeds =
		arena_new(&pair_check->arena, pair_check->member_count, sizeof(*pair_check->usual_speeds));
	for (size_t i = 0; i < pair_check->member_count; i++) {
		pair_check->usual_speeds[i].of_rail =
			arena_new(&pair_check->arena, members[i].rail_count, sizeof(struct usual_speed));
		for (size_t j = 0; j < members[i].rail_count; j++, count++)
			pair_check->usual_speeds[i].of_rail[j] = (struct usual_speed){NOT_KNOWN, NOT_KNOWN};
	}
	for (size_t i = pair_check->first_current; i < pair_check->pair_test_count; i++)
		if (!pair_check->pair_tests[i].has_other_job)
			note_own_speeds(pair_check, &pair_check->pair_tests[i]);

	struct port *rates = memory_new(2 * count, sizeof(*rates)), *latencies = rates + count;

	for (size_t i = 0, at = 0; i < pair_check->member_count; i++) {
		for (size_t j = 0; j < members[i].rail_count; j++, at++) {
			struct usual_speed *own = &pair_check->usual_speeds[i].of_rail[j];

			rates[at] = (struct port){members[i].group, &members[i].rails[j], own->kbps, &own->kbps};
			latencies[at] = (struct port){members[i].group, &members[i].rails[j], own->latency_ns,
						      &own->latency_ns};
		}
	}
	set_medians(rates, count);
	set_medians(latencies, count);
	free(rates);
}

/* Unlike ends are held to the slower one's peers. */
static struct usual_speed usual_between(const struct pair_check *pair_check, struct transfer transfer)
{
	if (!pair_check->usual_speeds)
		return (struct usual_speed){NOT_KNOWN, NOT_KNOWN};

	const struct usual_speed *a = usual_of(pair_check, transfer.from, transfer.from_rail);
	const struct usual_speed *b = usual_of(pair_check, transfer.to, transfer.to_rail);

	return (struct usual_speed){MIN(a->kbps, b->kbps), MIN(a->latency_ns, b->latency_ns)};
}

/* The policy asks for the weaker of the two ends' rules, and for nothing unless both have one. */
struct speed_limits speed_limits_of(const struct pair_check *pair_check, struct transfer transfer)
{
	const struct rail *a = transfer.from_rail, *b = transfer.to_rail;
	struct usual_speed usual = usual_between(pair_check, transfer);
	bool is_thorough = pair_check_is_thorough(pair_check, transfer.from, transfer.to);
	int32_t rule_kbps = MIN(a->least_kbps, b->least_kbps);
	struct speed_limits limits = {usual.kbps / LOW_DIVISOR, usual.kbps / CRAWL_DIVISOR, INT32_MAX, rule_kbps,
				      usual};

	if (a->most_latency_ns >= 0 && b->most_latency_ns >= 0 && is_thorough)
		limits.most_latency_ns = MAX(a->most_latency_ns, b->most_latency_ns);
	if (rule_kbps == NOT_KNOWN)
		return limits;

	int32_t plainly_low_kbps = MAX(limits.least_kbps, rule_kbps / CRAWL_DIVISOR);

	limits.least_kbps = limits.crawls_below_kbps = is_thorough ? rule_kbps : MIN(rule_kbps, plainly_low_kbps);
	return limits;
}

bool speed_lacks_bandwidth(const struct speed_limits *limits, const struct direction *direction)
{
	return direction->kbps >= 0 && direction->kbps < limits->least_kbps;
}

bool speed_is_low(const struct speed_limits *limits, const struct direction *direction)
{
	return speed_lacks_bandwidth(limits, direction) || direction->latency_ns > limits->most_latency_ns;
}

bool speed_is_bad(const struct pair_check *pair_check, struct transfer transfer)
{
	struct speed_limits limits = speed_limits_of(pair_check, transfer);

	limits.least_kbps = limits.crawls_below_kbps;
	return speed_is_low(&limits, transfer.direction);
}

bool speed_shows_empty_queues(const struct pair_check *pair_check, struct transfer transfer)
{
	int32_t latency_ns = transfer.direction->latency_ns;

	return latency_ns >= 0 &&
	       latency_ns <= (int64_t)QUEUED_FACTOR * usual_between(pair_check, transfer).latency_ns;
}
