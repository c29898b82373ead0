/* The history of a port's counters: one file of fixed size a port. Losing it costs only a new first sample. */
#pragma once

#include "policy/counters.h"
#include "policy/judge.h"
#include "record/state.h"

/*
 * Compares the port's readings with the stored ones, and stores them if the state may be written. The caller
 * holds the device's lock. Links bounce while a node boots, so until then flaps are not counted.
 */
void samples_advance(const struct state *state, const struct counter_watch *watch, bool is_booting,
		     struct port_facts *port);

/* Someone will handle the cable of a port that fell short, and what that does to its counters is no new fault. */
void samples_expect_repairs(const struct state *state, const struct settings *settings,
			    const struct node_facts *facts, const struct judgement *judgement);
