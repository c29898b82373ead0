#include "record/probe_cache.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "util/clock.h"
#include "util/file.h"
#include "util/memory.h"

/* Raise it when the meaning of any stored result changes. */
enum { PROBE_CACHE_FORMAT = 1 };

struct stored {
	uint64_t format, key;
	int64_t stored_ms;
	char result[];
};

void probe_cache_store(const struct state *state, const struct probe_cache *cache, const void *result, size_t size)
{
	char path[PATH_MAX];
	struct error ignored;

	if (state->access != STATE_WRITE)
		return;

	struct stored *stored = memory_new(1, sizeof(*stored) + size);

	*stored = (struct stored){PROBE_CACHE_FORMAT, cache->key, clock_now_ms()};
	memcpy(stored->result, result, size);
	state_path(state, cache->subject, cache->kind, path);
	file_replace(path, stored, sizeof(*stored) + size, 0600, &ignored);
	free(stored);
}

bool probe_cache_load(const struct state *state, const struct probe_cache *cache, void *result, size_t size,
		      int64_t *stored_ms)
{
	char path[PATH_MAX];

	if (state->access == STATE_NONE)
		return false;
	state_path(state, cache->subject, cache->kind, path);

	size_t whole = sizeof(struct stored) + size;
	struct stored *stored = memory_new(1, whole + 1);
	bool fits = file_read_start(AT_FDCWD, path, stored, whole + 1) == (ssize_t)whole &&
		    stored->format == PROBE_CACHE_FORMAT && stored->key == cache->key &&
		    stored->stored_ms <= clock_now_ms();

	if (fits) {
		memcpy(result, stored->result, size);
		*stored_ms = stored->stored_ms;
	}
	free(stored);
	return fits;
}
