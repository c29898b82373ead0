/*
 * The bandwidth and latency that the policy asked of each rail when this node last passed between nodes. The last
 * good policy can't tell that, as a quick check passes under any such rule. It lasts until a reboot.
 */
#pragma once

#include "policy/pairs/pair_test.h"
#include "record/state.h"

void passed_rules_store(const struct state *state, const struct rail *rails, size_t count);

/* Fills the rails' `old_rule`. */
void passed_rules_load(const struct state *state, struct rail *rails, size_t count);
