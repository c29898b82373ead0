/* Growth over time, on a made-up clock. */
#include <sys/param.h>

#include "policy/counters.h"
#include "tests/unit/support.h"

enum { SECOND_MS = 1000, HOUR_MS = 3600 * SECOND_MS };

static enum trend trend_at(struct counter_history *history, int64_t per_hour, int64_t at_s, int64_t value)
{
	struct counter_facts counter = {.reading = {READING_GOOD, 1, value}};

	counter_advance(history, &(struct counter_limit){"errors", per_hour, HOUR_MS}, (at_s + 1) * SECOND_MS,
			&counter);
	return counter.trend;
}

/* From "SECOND=VALUE ...", one sign a sample: '.' for a first one, '-' within the limit, '!' over it. */
static const char *trends_of(int64_t per_hour, const char *samples)
{
	struct counter_history history = {0};
	const char *signs = "";

	for (char *at = (char *)samples; *at;) {
		int64_t at_s = strtoll(at, &at, 10);
		int64_t value = strtoll(at + 1, &at, 10);

		signs = formatted("%s%c", signs, ".-!"[trend_at(&history, per_hour, at_s, value)]);
	}
	return signs;
}

static void only_growth_within_the_period_counts(NO_STATE)
{
	static const struct {
		const char *name;
		int64_t per_hour;
		const char *samples, *trends;
	} rows[] = {
		{"old errors", 120, "0=60000 10=60000", ".-"},
		{"a short interval", 120, "0=0 2=3", ".-"},
		{"at the limit, then past it", 120, "0=0 2=120 4=121", ".-!"},
		{"small steps add up", 120, "0=0 600=50 1200=100 1800=150", ".--!"},
		{"a slow drip", 120, "0=0 3600=100 7200=200 10800=300", ".---"},
		{"a long job", 120, "0=0 36000=1200 72000=2401", ".-!"},
		{"a burst after a quiet day", 120, "0=7 86400=7 86410=200", ".-!"},
		{"two bursts far apart", 120, "0=0 1=100 3000=100 3700=100 3701=200", ".----"},
		{"none allowed", 0, "0=5 1=5 90000=6", ".-!"},
		{"a reset", 120, "0=5000 1=3 2=100 3=200", "..-!"},
		{"the clock went back", 120, "50=0 1=500", ".."},
		{"a fault stands for its period", 120, "0=0 1=500 600=500 3600=500 3601=500", ".!!!-"},
	};

	foreach (rows)
		expect_text(row->name, trends_of(row->per_hour, row->samples), row->trends);
}

/* The health check looks every five minutes. */
static void a_link_that_keeps_dropping_stays_out_until_it_has_held_for_a_period(NO_STATE)
{
	static const int64_t rows[] = {15, 17, 19};

	foreach (rows) {
		struct counter_history history = {0};
		int64_t last_drop = 40 * *row, failed_at = 0, passed_at = 0;

		for (int64_t minute = 0; !passed_at && minute < 2000; minute += 5) {
			struct counter_facts counter = {
				.reading = {READING_GOOD, 1, MIN(minute, last_drop) / *row}};

			counter_advance(&history, &(struct counter_limit){FLAP_COUNTER, 3, HOUR_MS},
					(minute + 1) * 60 * SECOND_MS, &counter);
			if (counter.trend == TREND_TOO_FAST && !failed_at)
				failed_at = minute;
			else if (counter.trend != TREND_TOO_FAST && failed_at)
				passed_at = minute;
		}
		assert_in_range(failed_at, 60, 300);
		assert_in_range(passed_at, last_drop + 60, last_drop + 65);
	}
}

static void a_full_history_still_tells_a_rate_just_under_from_one_just_over(NO_STATE)
{
	static const struct {
		int64_t seconds_apart;
		bool faults;
	} rows[] = {{31, false}, {25, true}};

	foreach (rows) {
		struct counter_history history = {0};
		bool faulted = false;

		for (int64_t i = 0; i < 2000; i++)
			faulted |= trend_at(&history, 120, i * row->seconds_apart, i) == TREND_TOO_FAST;
		expect_number("faulted", faulted, row->faults);
		assert_in_range(history.count, 1, MOST_SAMPLES);
	}
}

static void a_damaged_history_starts_anew(NO_STATE)
{
	struct counter_history history = {.source = 1, .count = 1000};

	assert_int_equal(trend_at(&history, 0, 1, 500), TREND_NONE_YET);
	assert_int_equal(history.count, 1);
}

static void growth_needs_two_readings_of_one_counter(NO_STATE)
{
	static const struct {
		struct counter_reading after;
		int64_t growth;
	} rows[] = {{{READING_GOOD, 1, 15}, 5},
		    {{READING_SATURATED, 1, 255}, 245},
		    {{READING_GOOD, 1, 9}, NOT_KNOWN},
		    {{READING_GOOD, 2, 15}, NOT_KNOWN},
		    {{READING_FAILED, 1, 15}, NOT_KNOWN}};

	foreach (rows)
		expect_number("growth", counter_growth(&(struct counter_reading){READING_GOOD, 1, 10}, &row->after),
			      row->growth);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(only_growth_within_the_period_counts),
		TEST(a_link_that_keeps_dropping_stays_out_until_it_has_held_for_a_period),
		TEST(a_full_history_still_tells_a_rate_just_under_from_one_just_over),
		TEST(a_damaged_history_starts_anew),
		TEST(growth_needs_two_readings_of_one_counter),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
