/* A probe's last result, for checks that overlap or follow closely. Losing one costs only a new probe. */
#pragma once

#include "record/state.h"

struct probe_cache {
	const char *subject, *kind;
	uint64_t key; /* a hash of all that the result depends on */
};

void probe_cache_store(const struct state *state, const struct probe_cache *cache, const void *result, size_t size);

/* False unless one with this key and size is stored. */
bool probe_cache_load(const struct state *state, const struct probe_cache *cache, void *result, size_t size,
		      int64_t *stored_ms);

/* For a result that is any number of items. The caller frees the array, and may grow it with memory_grow. */
void *probe_cache_load_list(const struct state *state, const struct probe_cache *cache, size_t item_bytes,
			    size_t *count, int64_t *stored_ms);

/* When the result of that name was stored, whatever its key; INT32_MIN if there is none. */
int64_t probe_cache_stored_ms(const struct state *state, const char *subject, const char *kind);
