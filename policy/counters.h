/*
 * Error counters, judged by growth and never by value: a card keeps what a cable did to it months ago.
 *
 * A limit of 120/h is broken by more than 120 within an hour, or by a higher average over a longer time. A shorter
 * time gets the whole allowance, so nothing is extrapolated.
 */
#pragma once

#include "policy/policy.h"

#define FLAP_COUNTER "link_downed"

enum {
	FLAP_INDEX = 0,
	MOST_SAMPLES = 16,
	/* Then counting starts anew, so that a repair, which itself bounces the link, is not held against it. */
	COUNTER_FAULT_STANDS_MS = 10 * 60 * 1000,
};

/* What is read on every port, in the order of port_facts.counters. An item without a name is not read. */
struct counter_watch {
	struct counter_limit items[MOST_COUNTERS];
	size_t count;
	bool flap_is_named; /* by the policy, which then needs the counter */
	bool is_cut_short;
};

/* The last values of one counter, oldest first. It starts as zeros, and is stored as it is. */
struct counter_history {
	uint64_t source, count;
	int64_t faulted_ms; /* when it last grew over its limit, or its port had another fault; or 0 */
	struct counter_sample {
		int64_t value, first_seen_ms, last_seen_ms;
	} samples[MOST_SAMPLES];
};

void counter_watch_plan(const struct settings *settings, struct counter_watch *watch);

/* NOT_KNOWN unless both were read from one counter, with no reset between them. */
int64_t counter_growth(const struct counter_reading *before, const struct counter_reading *after);

/* Completes `counter` from its reading and its history, and adds that reading to the history. */
void counter_advance(struct counter_history *history, const struct counter_limit *limit, int64_t now_ms,
		     struct counter_facts *counter);

void counters_check(const struct counter_watch *watch, const struct port_facts *port, struct findings *findings);
