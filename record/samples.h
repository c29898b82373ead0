/* What a node has seen since its boot: each port's counters, and the ports themselves. */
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

/* Loads facts->seen_ports, which the caller frees. */
void samples_recall_ports(const struct state *state, struct node_facts *facts);
void samples_store_ports(const struct state *state, const struct node_facts *facts);

/* After a repair: drops the counters' history, and the ports that were seen. */
void samples_forget(const struct state *state);
