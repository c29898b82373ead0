#include "record/probe_cache.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "util/clock.h"
#include "util/file.h"
#include "util/memory.h"

/* Raise it when the meaning of any stored result changes. */
enum { PROBE_CACHE_FORMAT = 1, MOST_BYTES = 4 << 20 };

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

void *probe_cache_load_list(const struct state *state, const struct probe_cache *cache, size_t item_bytes,
			    size_t *count, int64_t *stored_ms)
{
	char path[PATH_MAX];
	struct error ignored;
	size_t size = 0;
	char *items = NULL;

	*count = 0;
	if (state->access == STATE_NONE)
		return NULL;
	state_path(state, cache->subject, cache->kind, path);

	struct stored *stored = (void *)file_read_whole(path, MOST_BYTES, &size, &ignored);

	if (stored && size >= sizeof(*stored) && (size - sizeof(*stored)) % item_bytes == 0 &&
	    stored->format == PROBE_CACHE_FORMAT && stored->key == cache->key &&
	    stored->stored_ms <= clock_now_ms()) {
		*stored_ms = stored->stored_ms;
		for (; *count < (size - sizeof(*stored)) / item_bytes; ++*count) {
			items = memory_grow(items, *count, item_bytes);
			memcpy(items + *count * item_bytes, stored->result + *count * item_bytes, item_bytes);
		}
	}
	free(stored);
	return items;
}

bool probe_cache_load(const struct state *state, const struct probe_cache *cache, void *result, size_t size,
		      int64_t *stored_ms)
{
	size_t count;
	void *items = probe_cache_load_list(state, cache, size, &count, stored_ms);

	if (count == 1)
		memcpy(result, items, size);
	free(items);
	return count == 1;
}

int64_t probe_cache_stored_ms(const struct state *state, const char *subject, const char *kind)
{
	char path[PATH_MAX];
	struct stored head;

	state_path(state, subject, kind, path);
	return file_read_start(AT_FDCWD, path, &head, sizeof(head)) == sizeof(head) &&
			       head.format == PROBE_CACHE_FORMAT
		       ? head.stored_ms
		       : INT32_MIN;
}
