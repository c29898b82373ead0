/* Writes and confirms the drains that policy/drain_plan.h plans. Use a child. */
#pragma once

#include "policy/drain_plan.h"

/*
 * Waits for a controller that does not answer, but begins no drain after `give_up_ms`, as it might never be
 * confirmed. Returns the time from which the drains can be ranked.
 */
int64_t drain_begin(const struct drain_rules *rules, struct drain *drains, size_t count, int64_t give_up_ms);
void drain_confirm(const struct drain_rules *rules, struct drain *drains, size_t count, int64_t from_ms);
