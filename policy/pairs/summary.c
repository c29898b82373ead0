#include "policy/pairs/summary.h"

#include <stdlib.h>
#include <sys/param.h>

#include "util/units.h"

struct samples {
	int64_t *values;
	size_t count;
};

static void add_sample(struct samples *samples, int64_t value)
{
	if (value < 0)
		return;
	samples->values = memory_grow(samples->values, samples->count, sizeof(value));
	samples->values[samples->count++] = value;
}

static int compare(const void *a, const void *b)
{
	return (*(const int64_t *)a > *(const int64_t *)b) - (*(const int64_t *)a < *(const int64_t *)b);
}

static void sort(struct samples *samples)
{
	if (samples->count)
		qsort(samples->values, samples->count, sizeof(*samples->values), compare);
}

static int32_t take_median(struct samples *samples)
{
	sort(samples);

	int32_t median = samples->count ? (int32_t)samples->values[samples->count / 2] : NOT_KNOWN;

	free(samples->values);
	return median;
}

static size_t take_distinct(struct samples *samples)
{
	size_t count = 0;

	sort(samples);
	for (size_t i = 0; i < samples->count; i++)
		count += i == 0 || samples->values[i] != samples->values[i - 1];
	free(samples->values);
	return count;
}

struct summary summary_of(const struct pair_check *pair_check)
{
	struct summary summary = {.slowest_kbps = NOT_KNOWN,
				  .kind_title = pair_check->kind_title,
				  .is_link_test = pair_check->is_link_test};
	struct samples rates = {0}, latencies = {0}, pairs_by_kind[MOST_KINDS] = {{0}};

	for (size_t at_test = pair_check->first_current; at_test < pair_check->pair_test_count; at_test++) {
		const struct pair_test *test = &pair_check->pair_tests[at_test];
		bool is_answered = true;

		for (size_t i = 0; i < 2 * test->rail_test_count; i++) {
			struct transfer at = transfer_at(pair_check->members, test, i);
			const struct direction *direction = at.direction;

			is_answered &= direction->outcome != PROBE_NOT_RUN;
			if (direction->outcome == PROBE_NOT_RUN && direction->detail[0] &&
			    !summary.first_unanswered[0])
				TEXT_FORMAT(summary.first_unanswered, "%s: %s", at.from->name, direction->detail);
			if (test->kind != PAIR_TEST_VERBS || direction->outcome != PROBE_PASSED)
				continue;
			summary.cut_short += !test->is_brief && direction->good_bytes < pair_check->largest_bytes;
			add_sample(&rates, direction->kbps);
			add_sample(&latencies, direction->latency_ns);
			if (direction->kbps >= 0 &&
			    (summary.slowest_kbps < 0 || direction->kbps < summary.slowest_kbps)) {
				summary.slowest_kbps = direction->kbps;
				summary.slowest = at;
			}
		}
		summary.rail_tests = MAX(summary.rail_tests, test->rail_test_count);
		summary.unanswered += !is_answered;
		if (is_answered)
			add_sample(&pairs_by_kind[test->kind], (int64_t)test->pair.a << 32 | test->pair.b);
	}
	for (size_t kind = 0; kind < MOST_KINDS; kind++)
		summary.pairs[kind] = take_distinct(&pairs_by_kind[kind]);
	summary.median_kbps = take_median(&rates);
	summary.median_latency_ns = take_median(&latencies);
	return summary;
}

void summary_describe(const struct summary *summary, char *buffer, size_t size)
{
	size_t pairs = summary->pairs[PAIR_TEST_VERBS];

	text_format(buffer, size, "%s: %zu pair%s tested", summary->is_link_test ? "link test" : "full check",
		    pairs, plural(pairs));
	if (pairs)
		text_append(buffer, size, " on %zu rail%s", summary->rail_tests, plural(summary->rail_tests));
	for (unsigned kind = PAIR_TEST_VERBS + 1; pairs && !summary->is_link_test && summary->kind_title(kind);
	     kind++)
		text_append(buffer, size, ", %zu through %s", summary->pairs[kind], summary->kind_title(kind));
	if (summary->slowest_kbps >= 0)
		text_append(buffer, size, "; median %.3g Gb/s and %.1f us, slowest %.3g Gb/s (%s %s to %s)",
			    in_gbps(summary->median_kbps), in_microseconds(summary->median_latency_ns),
			    in_gbps(summary->slowest_kbps), summary->slowest.from->name,
			    summary->slowest.from_rail->label, summary->slowest.to->name);
	if (summary->cut_short)
		text_append(buffer, size, "; the largest messages were left out in %zu slow direction%s",
			    summary->cut_short, plural(summary->cut_short));
}
