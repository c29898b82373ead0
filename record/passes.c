#include "record/passes.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "record/probe_cache.h"
#include "util/child.h"
#include "util/clock.h"
#include "util/file.h"
#include "util/log.h"

#define HEADER "# fabric-check passed probes, format 1\n"

enum { DISK_DEADLINE_MS = 2000, RETRY_AFTER_MS = 5 * 60 * 1000, PASSES_FORMAT = 1 };

static const struct probe_cache cache = {"probes", "passed", PASSES_FORMAT};

struct copy {
	struct passes passes;
	bool is_on_disk; /* the file holds just these */
};

struct exchange {
	const struct state *state;
	struct copy copy;
};

/* Adds the file's passes to the copy, and the copy's to the file. Users may read it, for their own checks. */
static void exchange_in_child(void *context, int out)
{
	struct exchange *exchange = context;
	struct state records = state_of_records(exchange->state->node);
	struct copy *copy = &exchange->copy;
	struct passes stored = {""};
	char path[PATH_MAX], content[sizeof(HEADER) + sizeof(stored.lines)], *text = NULL;
	struct error error;
	size_t size;

	state_path(&records, "probes", "passed", path);
	if (state_may_read(records.folder, &error))
		text = file_read_whole(path, sizeof(content), &size, &error);
	if (text && text_starts(text, HEADER))
		TEXT_COPY(stored.lines, text + strlen(HEADER));
	free(text);
	copy->is_on_disk = !passes_merge(&stored, &copy->passes);
	copy->passes = stored;
	if (!copy->is_on_disk && exchange->state->access == STATE_WRITE) {
		TEXT_FORMAT(content, HEADER "%s", stored.lines);
		copy->is_on_disk = state_prepare(&records, &error) &&
				   file_replace(path, content, strlen(content), 0644, &error);
		if (!copy->is_on_disk)
			log_error("the passed probes were not kept: %s", error.text);
	}
	file_write_all(out, copy, sizeof(*copy));
}

static struct passes synchronize(const struct state *state, const struct passes *more, int64_t allowed_ms)
{
	struct copy copy;
	int64_t stored_ms = 0;
	bool has_copy = probe_cache_load(state, &cache, &copy, sizeof(copy), &stored_ms);

	if (!has_copy)
		copy = (struct copy){0};
	if (!passes_merge(&copy.passes, more) && has_copy &&
	    (copy.is_on_disk || clock_now_ms() - stored_ms < RETRY_AFTER_MS))
		return copy.passes;
	copy.is_on_disk = false;
	child_ask(exchange_in_child, &(struct exchange){state, copy}, allowed_ms, &copy, sizeof(copy));
	probe_cache_store(state, &cache, &copy, sizeof(copy));
	return copy.passes;
}

struct passes passes_load(const struct state *state, int64_t deadline_ms)
{
	return synchronize(state, &(struct passes){""}, MIN(deadline_ms - clock_now_ms(), DISK_DEADLINE_MS));
}

void passes_store(const struct state *state, const struct passes *more)
{
	if (state->access == STATE_WRITE && more->lines[0])
		synchronize(state, more, DISK_DEADLINE_MS);
}
