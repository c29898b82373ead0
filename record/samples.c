#include "record/samples.h"

#include <stdlib.h>
#include <string.h>

#include "record/probe_cache.h"
#include "util/clock.h"

/* Raise it when struct counter_history changes. */
enum { SAMPLES_FORMAT = 1 };

static struct probe_cache cache_of(const struct port_facts *port)
{
	return (struct probe_cache){port->label, "counters", SAMPLES_FORMAT};
}

void samples_advance(const struct state *state, const struct counter_watch *watch, bool is_booting,
		     struct port_facts *port)
{
	struct probe_cache cache = cache_of(port);
	size_t size = watch->count * sizeof(struct counter_history);
	struct counter_history *histories = memory_new(1, size);
	bool any_read = false, any_changed = false;
	int64_t stored_ms;

	for (size_t i = 0; i < watch->count; i++)
		any_read |= port->counters[i].reading.state >= READING_GOOD;
	if (any_read)
		probe_cache_load(state, &cache, histories, size, &stored_ms);
	for (size_t i = 0; i < watch->count && any_read; i++) {
		struct counter_history before = histories[i];

		if (i == FLAP_INDEX && is_booting)
			histories[i].count = 0;
		counter_advance(&histories[i], &watch->items[i], clock_now_ms(), &port->counters[i]);
		any_changed |= memcmp(&before, &histories[i], sizeof(before)) != 0;
	}
	if (any_changed)
		probe_cache_store(state, &cache, histories, size);
	free(histories);
}

static void mark_faulted(const struct state *state, size_t count, const struct port_facts *port)
{
	struct probe_cache cache = cache_of(port);
	struct counter_history *histories = memory_new(count, sizeof(*histories));
	bool any_changed = false;
	int64_t stored_ms;

	if (probe_cache_load(state, &cache, histories, count * sizeof(*histories), &stored_ms)) {
		for (size_t i = 0; i < count; i++) {
			any_changed |= !histories[i].faulted_ms;
			if (!histories[i].faulted_ms)
				histories[i].faulted_ms = clock_now_ms();
		}
	}
	if (any_changed)
		probe_cache_store(state, &cache, histories, count * sizeof(*histories));
	free(histories);
}

void samples_expect_repairs(const struct state *state, const struct settings *settings,
			    const struct node_facts *facts, const struct judgement *judgement)
{
	struct counter_watch watch;

	counter_watch_plan(settings, &watch);
	for (size_t i = 0; i < facts->port_count && state->access == STATE_WRITE; i++)
		if (judgement->ports[i].status == PORT_FAULTY || judgement->ports[i].status == PORT_SPARE)
			mark_faulted(state, watch.count, &facts->ports[i]);
}
