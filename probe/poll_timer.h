/*
 * How long to wait for a completion before calling it lost. Only time in which we were really running counts, so
 * a probe that a neighbouring job starves of CPU runs into its deadline (unknown) rather than blaming the port.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Starts as {.left_ms = ...}. */
struct poll_timer {
	int64_t left_ms, started_ms, last_ms;
};

/* Call between polls. */
bool poll_timer_remains(struct poll_timer *timer);
