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

struct tally {
	struct summary summary;
	int64_t largest_bytes;
	struct samples rates, latencies;
};

static void count_leg(struct tally *tally, const struct campaign *campaign, const struct meeting *meeting,
		      const struct lane *lane, int sender)
{
	const struct member *from = &campaign->members[pairing_end(meeting->pair, sender)];
	const struct leg *leg = &lane->from[sender];
	struct summary *summary = &tally->summary;

	if (leg->outcome == LEG_UNKNOWN && leg->detail[0] && !summary->first_unanswered[0])
		TEXT_FORMAT(summary->first_unanswered, "%s: %s", from->name, leg->detail);
	if (meeting->kind != MEETING_VERBS || leg->outcome != LEG_PASSED)
		return;
	summary->short_ladders += leg->good_bytes < tally->largest_bytes;
	add_sample(&tally->rates, leg->kbps);
	add_sample(&tally->latencies, leg->latency_ns);
	if (leg->kbps >= 0 && (summary->slowest_kbps < 0 || leg->kbps < summary->slowest_kbps)) {
		summary->slowest_kbps = leg->kbps;
		summary->slowest_from = from->name;
		summary->slowest_to = campaign->members[pairing_end(meeting->pair, !sender)].name;
		summary->slowest_port = from->rails[lane->rail[sender]].label;
	}
}

struct summary summary_of(const struct campaign *campaign, int64_t largest_bytes)
{
	struct tally tally = {.summary.slowest_kbps = NOT_KNOWN, .largest_bytes = largest_bytes};
	struct summary *summary = &tally.summary;
	struct samples pairs_by_kind[2] = {{0}};

	for (size_t i = campaign->first_current; i < campaign->meeting_count; i++) {
		const struct meeting *meeting = &campaign->meetings[i];
		bool is_answered = true;

		for (const struct lane *lane = meeting->lanes; lane < meeting->lanes + meeting->lane_count;
		     lane++) {
			for (int sender = 0; sender < 2; sender++) {
				is_answered &= lane->from[sender].outcome != LEG_UNKNOWN;
				count_leg(&tally, campaign, meeting, lane, sender);
			}
		}
		summary->lanes = MAX(summary->lanes, meeting->lane_count);
		summary->unanswered += !is_answered;
		if (is_answered)
			add_sample(&pairs_by_kind[meeting->kind], (int64_t)meeting->pair.a << 32 | meeting->pair.b);
	}
	summary->pairs = take_distinct(&pairs_by_kind[MEETING_VERBS]);
	summary->ucx_pairs = take_distinct(&pairs_by_kind[MEETING_UCX]);
	summary->median_kbps = take_median(&tally.rates);
	summary->median_latency_ns = take_median(&tally.latencies);
	return *summary;
}

void summary_describe(const struct summary *summary, char *buffer, size_t size)
{
	text_format(buffer, size, "full check: %zu pair%s tested", summary->pairs, plural(summary->pairs));
	if (summary->pairs)
		text_append(buffer, size, " on %zu rail%s, %zu through UCX", summary->lanes, plural(summary->lanes),
			    summary->ucx_pairs);
	if (summary->slowest_kbps >= 0)
		text_append(buffer, size, "; median %.3g Gb/s and %.1f us, slowest %.3g Gb/s (%s %s to %s)",
			    in_gbps(summary->median_kbps), in_microseconds(summary->median_latency_ns),
			    in_gbps(summary->slowest_kbps), summary->slowest_from, summary->slowest_port,
			    summary->slowest_to);
	if (summary->short_ladders)
		text_append(buffer, size, "; the largest messages were left out in %zu slow direction%s",
			    summary->short_ladders, plural(summary->short_ladders));
}
