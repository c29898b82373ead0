/* A probe's last result, for checks that overlap or follow closely. Losing one costs only a new probe. */
#pragma once

#include "prolog/record/state.h"

struct memo {
	const char *subject, *kind;
	uint64_t key; /* a hash of all that the result depends on */
};

void memo_store(const struct state *state, const struct memo *memo, const void *result, size_t size);

/* False unless one with this key and size is stored. */
bool memo_recall(const struct state *state, const struct memo *memo, void *result, size_t size, int64_t *stored_ms);
