#include "controller/budget_memory.h"

#include <stdlib.h>
#include <sys/param.h>

#include "controller/nodes.h"
#include "record/probe_cache.h"
#include "util/clock.h"
#include "util/hash.h"

/* The pauses bind jobs, of which there may be many a second. A health check is rare enough. */
enum { LOOK_AGAIN_AFTER_MS = 10000, LOAD_AGAIN_AFTER_MS = 60000, HOLDERS_A_LOOK = 8 };

struct memory {
	bool load_is_unanswered, is_spent;
	unsigned refusals;
	int64_t no_load_before_ms;
	size_t next_holder;
	struct spent_budget spent;
};

static struct probe_cache cache_of(const struct actor *actor)
{
	return (struct probe_cache){"budget", "spent", actor->policy->hash};
}

static void store(const struct actor *actor, const struct memory *memory)
{
	struct probe_cache cache = cache_of(actor);

	probe_cache_store(actor->state, &cache, memory, sizeof(*memory));
}

/* Of the loads in a row that found no room. */
static unsigned refusals_so_far(const struct actor *actor)
{
	struct probe_cache cache = cache_of(actor);
	struct memory memory;
	int64_t stored_ms;

	return probe_cache_load(actor->state, &cache, &memory, sizeof(memory), &stored_ms) ? memory.refusals : 0;
}

void budget_memory_store(const struct actor *actor, const struct spent_budget *spent)
{
	/* Once for this action, however many of its drains are refused. */
	static unsigned refusals;
	int64_t now_ns = clock_now_ns();

	refusals = refusals ? refusals : refusals_so_far(actor) + 1;
	store(actor, &(struct memory){.is_spent = true,
				      .refusals = refusals,
				      .no_load_before_ms =
					      clock_now_ms() +
					      spent_budget_pause_ms(spent, refusals,
								    hash_add(HASH_START, &now_ns, sizeof(now_ns))),
				      .spent = *spent});
}

void budget_memory_note_load(const struct actor *actor, bool is_unanswered)
{
	store(actor, &(struct memory){.load_is_unanswered = is_unanswered, .refusals = refusals_so_far(actor)});
}

void budget_memory_forget(const struct actor *actor)
{
	if (refusals_so_far(actor))
		store(actor, &(struct memory){0});
}

static bool holders_have_changed(struct memory *memory)
{
	const struct spent_budget *spent = &memory->spent;
	bool has_changed = false;

	for (size_t i = 0; i < MIN(spent->holder_count, HOLDERS_A_LOOK) && !has_changed; i++) {
		const struct budget_holder *holder = &spent->holders[memory->next_holder++ % spent->holder_count];
		struct slurm_nodes now = nodes_load(holder->name, NULL);

		if (!now.items)
			break;
		has_changed = now.count == 0 || budget_holder_has_changed(holder, now.items);
		free(now.items);
	}
	return has_changed;
}

enum drain_state budget_memory_recall(const struct actor *actor, const struct drain *drains, size_t count)
{
	struct probe_cache cache = cache_of(actor);
	struct memory memory;
	int64_t stored_ms;

	if (!probe_cache_load(actor->state, &cache, &memory, sizeof(memory), &stored_ms))
		return DRAIN_PROVISIONAL;

	int64_t age_ms = actor->job->id ? clock_now_ms() - stored_ms : INT64_MAX;

	if (!memory.is_spent)
		return memory.load_is_unanswered && age_ms < LOAD_AGAIN_AFTER_MS ? DRAIN_UNREACHABLE
										 : DRAIN_PROVISIONAL;
	for (size_t i = 0; i < count; i++)
		if (!spent_budget_covers(&memory.spent, actor->policy, drains[i].node, drains[i].severity))
			return DRAIN_PROVISIONAL;
	if (age_ms < LOOK_AGAIN_AFTER_MS || clock_now_ms() < memory.no_load_before_ms)
		return DRAIN_OVER_BUDGET;
	if (holders_have_changed(&memory))
		return DRAIN_PROVISIONAL;
	store(actor, &memory);
	return DRAIN_OVER_BUDGET;
}
