#include "prolog/record/samples.h"

#include <stdlib.h>
#include <string.h>

#include "prolog/record/memo.h"
#include "util/clock.h"

/* Raise it when struct counter_history changes. */
enum { SAMPLES_FORMAT = 1 };

void samples_advance(const struct state *state, const struct counter_watch *watch, bool is_booting,
		     struct port_facts *port)
{
	struct memo memo = {port->label, "counters", SAMPLES_FORMAT};
	size_t size = watch->count * sizeof(struct counter_history);
	struct counter_history *histories = memory_new(1, size);
	bool any_read = false, any_changed = false;
	int64_t stored_ms;

	for (size_t i = 0; i < watch->count; i++)
		any_read |= port->counters[i].reading.state >= READING_GOOD;
	if (any_read)
		memo_recall(state, &memo, histories, size, &stored_ms);
	for (size_t i = 0; i < watch->count && any_read; i++) {
		struct counter_history before = histories[i];

		if (i == FLAP_INDEX && is_booting)
			histories[i].count = 0;
		counter_advance(&histories[i], &watch->items[i], clock_now_ms(), &port->counters[i]);
		any_changed |= memcmp(&before, &histories[i], sizeof(before)) != 0;
	}
	if (any_changed)
		memo_store(state, &memo, histories, size);
	free(histories);
}
