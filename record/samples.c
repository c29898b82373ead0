#include "record/samples.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "record/probe_cache.h"
#include "util/clock.h"
#include "util/hash.h"

/* Raise it when struct kept_counter or struct seen_port changes its meaning. */
enum { SAMPLES_FORMAT = 2 };

#define COUNTERS_KIND "counters"

static const struct probe_cache seen_ports = {"ports", "seen", SAMPLES_FORMAT + (sizeof(struct seen_port) << 8)};

/* Found by its name, so that a change to the policy's list of counters loses nothing. */
struct kept_counter {
	uint64_t name;
	struct counter_history history;
};

static uint64_t hash_name(const char *name)
{
	char lower[128];

	TEXT_COPY(lower, name);
	return hash_add(HASH_START, text_lower(lower), strlen(lower));
}

void samples_advance(const struct state *state, const struct counter_watch *watch, bool is_booting,
		     struct port_facts *port)
{
	/* Another card starts anew. */
	struct probe_cache cache = {port->label, COUNTERS_KIND,
				    hash_add(SAMPLES_FORMAT, port->device.guid, strlen(port->device.guid))};
	struct kept_counter *now = memory_new(watch->count, sizeof(*now)), *before = NULL;
	size_t count = 0;
	bool any_read = false;
	int64_t stored_ms;

	for (size_t i = 0; i < watch->count; i++)
		any_read |= port->counters[i].reading.state >= READING_GOOD;
	if (any_read)
		before = probe_cache_load_list(state, &cache, sizeof(*before), &count, &stored_ms);
	for (size_t i = 0; i < watch->count && any_read; i++) {
		now[i].name = hash_name(i == FLAP_INDEX ? FLAP_COUNTER : watch->items[i].name);
		for (size_t j = 0; j < count && !(i == FLAP_INDEX && is_booting); j++)
			if (before[j].name == now[i].name)
				now[i] = before[j];
		if (i == FLAP_INDEX)
			counter_carry_over(&now[i].history, &port->counters[i].reading);
		counter_advance(&now[i].history, &watch->items[i], clock_now_ms(), &port->counters[i]);
	}
	if (any_read && (!before || count != watch->count || memcmp(before, now, count * sizeof(*now)) != 0))
		probe_cache_store(state, &cache, now, watch->count * sizeof(*now));
	free(before);
	free(now);
}

void samples_recall_ports(const struct state *state, struct node_facts *facts)
{
	int64_t stored_ms;

	facts->seen_ports = probe_cache_load_list(state, &seen_ports, sizeof(*facts->seen_ports),
						  &facts->seen_count, &stored_ms);
}

void samples_store_ports(const struct state *state, const struct node_facts *facts)
{
	probe_cache_store(state, &seen_ports, facts->seen_ports, facts->seen_count * sizeof(*facts->seen_ports));
}

void samples_forget(const struct state *state)
{
	char path[PATH_MAX];
	glob_t files = {0};

	if (state->access != STATE_WRITE)
		return;
	state_path(state, "*", COUNTERS_KIND, path);
	glob(path, GLOB_NOSORT, NULL, &files);
	for (size_t i = 0; i < files.gl_pathc; i++)
		unlink(files.gl_pathv[i]);
	globfree(&files);
	state_path(state, seen_ports.subject, seen_ports.kind, path);
	unlink(path);
}
