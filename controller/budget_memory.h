/* What this node remembers of its last load of all nodes, so that it makes no other while nothing has changed. */
#pragma once

#include "controller/actor.h"
#include "policy/drain_plan.h"

/*
 * DRAIN_OVER_BUDGET if the budget is still spent for all these drains, which a look at a few of its holders tells.
 * DRAIN_UNREACHABLE shortly after a load that failed. Otherwise DRAIN_PROVISIONAL. Use a child.
 */
enum drain_state budget_memory_recall(const struct actor *actor, const struct drain *drains, size_t count);

void budget_memory_store(const struct actor *actor, const struct spent_budget *spent);

/* Once this node is drained. */
void budget_memory_forget(const struct actor *actor);

/* Before a load and after its answer, as the child may be abandoned in between. */
void budget_memory_note_load(const struct actor *actor, bool is_unanswered);
