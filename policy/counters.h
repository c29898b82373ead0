/*
 * Error counters, judged by growth and never by value: a card keeps what a cable did to it months ago.
 *
 * A limit of 10/h is broken by more than 10 within an hour, or by a higher average over a longer time. A shorter
 * time gets the whole allowance, so nothing is extrapolated. A link that has flapped keeps its finding until it has
 * stayed up for a whole period, or one that drops now and then would be drained and resumed in turns.
 */
#pragma once

#include "policy/policy.h"

#define FLAP_COUNTER "link_downed"

enum { MOST_SAMPLES = 16 };

/* What is read on every port, in the order of port_facts.counters. An item without a name is not read. */
struct counter_watch {
	struct counter_limit items[MOST_COUNTERS];
	size_t count;
	bool flap_is_named; /* with another limit than the default; the policy then needs the counter */
	bool is_cut_short;
};

/* The last values of one counter, oldest first. It starts as zeros, and is stored as it is. */
struct counter_history {
	uint64_t source, count;
	int64_t grew_ms;		       /* when it was last seen to grow, or 0 */
	int64_t excess_growth, excess_span_ms; /* what last broke the limit */
	struct counter_sample {
		int64_t value, first_seen_ms, last_seen_ms;
	} samples[MOST_SAMPLES];
};

void counter_watch_plan(const struct settings *settings, struct counter_watch *watch);

/* NOT_KNOWN unless both were read from one counter, with no reset between them. */
int64_t counter_growth(const struct counter_reading *before, const struct counter_reading *after);

/* Goes on from a counter that was cleared, or whose driver was loaded again, as if it had stood still meanwhile. */
void counter_carry_over(struct counter_history *history, const struct counter_reading *reading);

/* Completes `counter` from its reading and its history, and adds that reading to the history. */
void counter_advance(struct counter_history *history, const struct counter_limit *limit, int64_t now_ms,
		     struct counter_facts *counter);

void counters_check(const struct counter_watch *watch, const struct port_facts *port, struct findings *findings);
