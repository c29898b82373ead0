/*
 * Writes and confirms the drains that policy/drain_plan.h plans. A load of all nodes stops the controller's
 * scheduling, so one drain costs at most two, and none while the budget is known to be spent.
 */
#pragma once

#include "controller/actor.h"
#include "policy/drain_plan.h"

/*
 * Use a child for these two. The first waits for a controller that does not answer, but begins no drain that it
 * might not confirm by `end_ms`. It returns the time from which the drains can be ranked.
 */
int64_t drains_begin(const struct actor *actor, struct drain *drains, size_t count, int64_t end_ms);
void drains_confirm(const struct actor *actor, struct drain *drains, size_t count, int64_t from_ms);

/*
 * For a job that is about to run. Slurm takes a resumed node for silent until it has registered, and meanwhile
 * refuses the job's first step, which asks again only after a minute. Use a child.
 */
void drains_await_registration(const struct drain *drains, size_t count);

/* Ranks the drains that this node wrote and could not confirm, and lifts those past the budget. */
void drains_settle(const struct actor *actor);
