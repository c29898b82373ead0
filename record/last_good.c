#include "record/last_good.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "policy/policy.h"
#include "record/probe_cache.h"
#include "util/child.h"
#include "util/clock.h"
#include "util/file.h"
#include "util/hash.h"

enum { DISK_DEADLINE_MS = 2000, RETRY_AFTER_MS = 5 * 60 * 1000, HEADER_BYTES = 96 };

/* A comment, so that the file is a policy too. The sum shows one that a crash has cut short. */
static size_t make_header(const char *text, size_t size, char header[HEADER_BYTES])
{
	text_format(header, HEADER_BYTES, "# fabric-check last good policy, format 1, sum %016" PRIx64 "\n",
		    hash_add(HASH_START, text, size));
	return strlen(header);
}

static void path_of(const struct state *records, char path[PATH_MAX])
{
	state_path(records, "last-good", "yaml", path);
}

static struct probe_cache note_of(uint64_t hash)
{
	return (struct probe_cache){"policy", "kept", hash};
}

bool last_good_is(const struct state *state, uint64_t hash)
{
	struct probe_cache note = note_of(hash);
	bool is_stored;
	int64_t stored_ms;

	return probe_cache_load(state, &note, &is_stored, sizeof(is_stored), &stored_ms) && is_stored;
}

struct to_store {
	const char *node, *text;
	size_t size;
};

/* For root alone, as the policy's `env` may be. Answers with an error, which is empty if all went well. */
static void store_in_child(void *context, int out)
{
	const struct to_store *policy = context;
	struct state records = state_of_records(policy->node);
	char path[PATH_MAX], *content = memory_new(HEADER_BYTES + policy->size, 1);
	size_t header_bytes = make_header(policy->text, policy->size, content);
	struct error error = {""};

	memcpy(content + header_bytes, policy->text, policy->size);
	path_of(&records, path);
	if (state_prepare(&records, &error) &&
	    file_replace(path, content, header_bytes + policy->size, 0600, &error))
		error.text[0] = '\0';
	file_write_all(out, &error, sizeof(error));
	free(content);
}

bool last_good_store(const struct state *state, uint64_t hash, const char *text, size_t size, struct error *error)
{
	struct probe_cache note = note_of(hash);
	bool is_stored;
	int64_t stored_ms;

	if (probe_cache_load(state, &note, &is_stored, sizeof(is_stored), &stored_ms) &&
	    (is_stored || clock_now_ms() - stored_ms < RETRY_AFTER_MS))
		return true;
	TEXT_FORMAT(error->text, "%s gave no answer", state_of_records(state->node).folder);
	child_ask(store_in_child, &(struct to_store){state->node, text, size}, DISK_DEADLINE_MS, error,
		  sizeof(*error));
	is_stored = !error->text[0];
	probe_cache_store(state, &note, &is_stored, sizeof(is_stored));
	return is_stored;
}

static void load_in_child(void *node, int out)
{
	struct state records = state_of_records(node);
	char path[PATH_MAX], *content = NULL;
	struct error ignored;
	size_t size;

	path_of(&records, path);
	if (state_may_read(records.folder, &ignored))
		content = file_read_whole(path, HEADER_BYTES + POLICY_MOST_BYTES, &size, &ignored);
	if (content)
		file_write_all(out, content, size);
	free(content);
}

char *last_good_load(const char *node, int64_t deadline_ms, size_t *size)
{
	char header[HEADER_BYTES], *text = NULL;
	size_t header_bytes = make_header("", 0, header);
	struct child child;

	child_start(&child, load_in_child, (void *)node);
	child_await(&child, 1, MIN(deadline_ms, clock_now_ms() + DISK_DEADLINE_MS));
	if (child.length > header_bytes) {
		*size = child.length - header_bytes;
		make_header(child.output + header_bytes, *size, header);
		if (memcmp(header, child.output, header_bytes) == 0)
			text = memcpy(memory_new(*size + 1, 1), child.output + header_bytes, *size);
	}
	child_free(&child);
	return text;
}
