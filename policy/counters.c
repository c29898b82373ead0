#include "policy/counters.h"

#include <string.h>
#include <strings.h>
#include <sys/param.h>

#include "policy/match.h"
#include "util/array.h"

enum { MINUTE_MS = 60 * 1000, HOUR_MS = 60 * MINUTE_MS, REFRESHES_PER_PERIOD = 64 };

/* A switch that reboots, or a cable that is reseated, takes the link down once or twice. */
static const struct counter_limit default_flap_limit = {FLAP_COUNTER, 3, HOUR_MS};

void counter_watch_plan(const struct settings *settings, struct counter_watch *watch)
{
	*watch = (struct counter_watch){.items[FLAP_INDEX] = default_flap_limit, .count = 1};
	for (size_t i = 0; i < settings->counters.count; i++) {
		const struct counter_limit *limit = &settings->counters.items[i];

		if (strcasecmp(limit->name, FLAP_COUNTER) == 0) {
			watch->items[FLAP_INDEX] = *limit;
			watch->flap_is_named = limit->growth != default_flap_limit.growth ||
					       limit->period_ms != default_flap_limit.period_ms;
		} else if (watch->count == MOST_COUNTERS) {
			watch->is_cut_short = true;
		} else if (settings->severity[CODE_LINK_ERRORS] != SEVERITY_IGNORE) {
			watch->items[watch->count++] = *limit;
		}
	}
	if (settings->severity[CODE_LINK_FLAP] == SEVERITY_IGNORE)
		watch->items[FLAP_INDEX].name = NULL;
}

int64_t counter_growth(const struct counter_reading *before, const struct counter_reading *after)
{
	if (before->state < READING_GOOD || after->state < READING_GOOD || before->source != after->source ||
	    after->value < before->value)
		return NOT_KNOWN;
	return after->value - before->value;
}

static bool has_samples(const struct counter_history *history)
{
	return history->count > 0 && history->count <= MOST_SAMPLES;
}

static bool counts_on(const struct counter_history *history, const struct counter_reading *reading)
{
	struct counter_reading before = {READING_GOOD, history->source, history->samples[history->count - 1].value};

	return counter_growth(&before, reading) != NOT_KNOWN;
}

void counter_carry_over(struct counter_history *history, const struct counter_reading *reading)
{
	if (!has_samples(history) || reading->state < READING_GOOD || counts_on(history, reading))
		return;

	int64_t last = history->samples[history->count - 1].value;

	for (size_t i = 0; i < history->count; i++)
		history->samples[i].value = reading->value - (last - history->samples[i].value);
	history->source = reading->source;
}

static void drop_sample(struct counter_history *history, size_t index)
{
	history->count--;
	memmove(&history->samples[index], &history->samples[index + 1],
		(history->count - index) * sizeof(*history->samples));
}

/* Every sample that stays is still true, so thinning can hide a fault but never make one. */
static void thin(struct counter_history *history)
{
	const struct counter_sample *samples = history->samples;
	size_t closest = 1;

	for (size_t i = 2; i + 1 < history->count; i++)
		if (samples[i + 1].last_seen_ms - samples[i - 1].last_seen_ms <
		    samples[closest + 1].last_seen_ms - samples[closest - 1].last_seen_ms)
			closest = i;
	drop_sample(history, closest);
}

static void add_sample(struct counter_history *history, int64_t value, int64_t now_ms)
{
	if (history->count == MOST_SAMPLES)
		thin(history);
	history->samples[history->count++] = (struct counter_sample){value, now_ms, now_ms};
}

static void judge_growth(const struct counter_limit *limit, int64_t growth, int64_t span_ms,
			 struct counter_facts *counter)
{
	double periods = (double)MAX(span_ms, limit->period_ms) / (double)limit->period_ms;

	if (counter->trend != TREND_TOO_FAST && (double)growth > (double)limit->growth * periods)
		*counter = (struct counter_facts){counter->reading, TREND_TOO_FAST, growth, span_ms, 0};
}

void counter_advance(struct counter_history *history, const struct counter_limit *limit, int64_t now_ms,
		     struct counter_facts *counter)
{
	const struct counter_reading *reading = &counter->reading;

	counter->trend = TREND_NONE_YET;
	if (reading->state < READING_GOOD)
		return;
	if (!has_samples(history) || !counts_on(history, reading) ||
	    history->samples[history->count - 1].last_seen_ms > now_ms) {
		*history = (struct counter_history){.source = reading->source};
		add_sample(history, reading->value, now_ms);
		return;
	}
	/* Growth that was seen more than a period ago has had its judgement. */
	while (history->count > 1 && now_ms - history->samples[1].first_seen_ms >= limit->period_ms)
		drop_sample(history, 0);
	counter->trend = TREND_WITHIN_LIMIT;
	for (size_t i = 0; i < history->count; i++)
		judge_growth(limit, reading->value - history->samples[i].value,
			     now_ms - history->samples[i].last_seen_ms, counter);

	struct counter_sample *last = &history->samples[history->count - 1];
	bool grew = reading->value > last->value;

	if (now_ms - history->grew_ms >= limit->period_ms)
		history->excess_growth = history->excess_span_ms = 0;
	if (grew && counter->trend == TREND_TOO_FAST) {
		history->excess_growth = counter->growth;
		history->excess_span_ms = counter->span_ms;
	}
	if (strcasecmp(limit->name, FLAP_COUNTER) == 0)
		judge_growth(limit, history->excess_growth, history->excess_span_ms, counter);
	counter->grew_ms = history->grew_ms = grew ? now_ms : history->grew_ms;
	/* A quiet counter is seldom refreshed, which spares most jobs a write. */
	if (grew)
		add_sample(history, reading->value, now_ms);
	else if (now_ms - last->last_seen_ms > limit->period_ms / REFRESHES_PER_PERIOD)
		last->last_seen_ms = now_ms;
}

static void describe_period(int64_t period_ms, char *buffer, size_t size)
{
	int64_t unit_ms = period_ms % HOUR_MS == 0 ? HOUR_MS : period_ms % MINUTE_MS == 0 ? MINUTE_MS : 1000;
	const char *unit = unit_ms == HOUR_MS ? "h" : unit_ms == MINUTE_MS ? "m" : "s";

	if (period_ms == unit_ms)
		text_format(buffer, size, "%s", unit);
	else
		text_format(buffer, size, "%g%s", (double)period_ms / (double)unit_ms, unit);
}

static const char *why_unknown(const struct counter_facts *counter)
{
	if (counter->reading.state == READING_ABSENT)
		return "is not offered by the driver";
	if (counter->reading.state == READING_FAILED)
		return "could not be read";
	if (counter->reading.state == READING_SATURATED && counter->trend == TREND_WITHIN_LIMIT)
		return "is stuck at its maximum until it is cleared";
	return NULL;
}

/* What queue pairs and traffic do, in the spellings of mlx4, mlx5, bnxt_re, EFA, irdma, cxgb4 and rxe. */
static bool can_be_raised_by_a_job(const char *name)
{
	static const char *const kinds[] = {
		/* Work requests that fail, as one with a bad key does. */
		"req_* res_* *resp* remote_* local_qp_* local_protection_* mem_mgmt_* send_err *_num_* num_cqovf",
		"*constraint* *_relay_errors",
		/* Retries. */
		"*rnr* *retr* *seq* *oos* dup* local_ack_* ack_deferred *rsts",
		/* Congestion and discards. */
		"out_of_* *cnp* *ecn* roce_slow_* port_xmit_wait *discard* *drop_count *drops",
		/* Calls that the driver refuses. */
		"alloc_* create_* reg_mr_err mmap_err cmds_err",
		/* Traffic. */
		"*_data* *_packets *_pkts *_bytes *_req *_requests *_wrs rdma_*",
	};
	char glob[32];

	for (size_t i = 0; i < COUNT_OF(kinds); i++)
		for (const char *globs = kinds[i]; text_next_item(&globs, ' ', glob, sizeof(glob));)
			if (glob_matches(glob, name))
				return true;
	return false;
}

static void check_counter(const struct counter_watch *watch, size_t index, const struct port_facts *port,
			  struct findings *findings)
{
	const struct counter_limit *limit = &watch->items[index];
	const struct counter_facts *counter = &port->counters[index];
	enum code code = index == FLAP_INDEX ? CODE_LINK_FLAP : CODE_LINK_ERRORS;
	/* Many drivers count no drops, which the default allows for. */
	bool is_needed = index != FLAP_INDEX || watch->flap_is_named || counter->reading.state >= READING_GOOD;
	const char *unknown = is_needed ? why_unknown(counter) : NULL;
	char period[32], observed[64], expected[64];

	if (counter->trend != TREND_TOO_FAST && !unknown)
		return;
	describe_period(limit->period_ms, period, sizeof(period));
	TEXT_FORMAT(expected, "<=%lld/%s", (long long)limit->growth, period);
	if (counter->trend == TREND_TOO_FAST) {
		TEXT_FORMAT(observed, "%lld in %lld s", (long long)counter->growth,
			    (long long)howmany(MAX(counter->span_ms, 1), 1000));
		struct finding *finding =
			findings_add(findings, code, port->label, observed, expected,
				     "%s saw %s grow by %s, want %s", port->label, limit->name, observed, expected);

		if (can_be_raised_by_a_job(limit->name) || (index == FLAP_INDEX && port->link.drops_count_settings))
			finding->severity = SEVERITY_WARN;
	} else {
		findings_add(findings, code, port->label, "not known", expected, "%s of %s %s, want %s",
			     limit->name, port->label, unknown, expected)
			->severity = SEVERITY_UNKNOWN;
	}
}

void counters_check(const struct counter_watch *watch, const struct port_facts *port, struct findings *findings)
{
	if (!port_is_active(port))
		return;
	for (size_t i = 0; i < watch->count; i++)
		if (watch->items[i].name)
			check_counter(watch, i, port, findings);
	if (watch->is_cut_short)
		findings_add(findings, CODE_LINK_ERRORS, port->label, "not read", "fewer counters",
			     "only the policy's first %d counters are read on %s", MOST_COUNTERS - 1, port->label)
			->severity = SEVERITY_UNKNOWN;
}
