/*
 * Drains nodes within the budget. A reason that is not ours is never replaced or lifted, and nothing is
 * written unless the node's state was read first.
 *
 * Slurm has no atomic update. So each node drains itself, waits until the controller's clock has moved on, reads
 * all nodes again, ranks our drains by time and name, and steps back if it is past the budget.
 */
#pragma once

#include "policy/policy.h"

enum drain_state {
	DRAIN_NOT_TRIED,
	DRAIN_PROVISIONAL, /* until drain_confirm */
	DRAIN_DONE,
	DRAIN_ALREADY_OUT,
	DRAIN_FOREIGN_REASON,
	DRAIN_OVER_BUDGET,
	DRAIN_UNREACHABLE,
};

struct drain {
	const char *node;
	enum severity severity;
	char reason[320];

	enum drain_state state;
	int64_t written_ms;
};

/* Waits for a controller that does not answer, but begins no drain after `give_up_ms`: it might never step back. */
void drain_begin(const struct drain_rules *rules, struct drain *drains, size_t count, int64_t give_up_ms);
void drain_confirm(const struct drain_rules *rules, struct drain *drains, size_t count);

bool drain_keeps_jobs_away(enum drain_state state);
const char *drain_state_text(enum drain_state state);
