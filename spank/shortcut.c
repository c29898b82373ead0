#include "spank/shortcut.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/param.h>
#include <unistd.h>

#include "spank/plugin.h"
#include "spank/result_file.h"
#include "spank/shortcut_copy.h"
#include "spank/shortcut_record.h"
#include "util/clock.h"
#include "util/contract.h"
#include "util/file.h"
#include "util/hash.h"
#include "util/shortcut/fingerprint.h"

/* They come out of the margin that the program leaves before Slurm's limits. */
enum { DEADLINE_MS = 1000, LEAST_FOR_RECORD_MS = 250 };

uint64_t shortcut_question(const char *command, int argc, char **argv)
{
	uint64_t hash = hash_term(hash_text(HASH_START, command), plugin_has_epilog);
	char name[64];

	for (int i = 0; i < argc; i++)
		hash = hash_text(hash, argv[i]);
	for (const char *rest = PROGRAM_VARIABLES; text_next_item(&rest, ' ', name, sizeof(name));) {
		const char *value = getenv(name);

		hash = hash_text(hash, value && text_list_holds(OWN_TO_EACH_JOB, ' ', name) ? "" : value);
	}
	return hash;
}

/* Static, as a child that was abandoned may outlive the call. */
static struct attempt {
	struct shortcut shortcut;
	int lock;
} attempt;

/*
 * One job's children read at a time, so that firmware which hangs holds only one for good. The first goes on with
 * lane 0. The program's relative paths start at the root too. Under the off switch no adapter is asked.
 */
static bool reads_hold(const void *context, size_t index)
{
	const struct attempt *at = context;

	return access(OFF_SWITCH, F_OK) != 0 && chdir("/") == 0 && flock(at->lock, LOCK_EX) == 0 &&
	       fingerprints_hold_in(&at->shortcut, (uint32_t)index + 1) &&
	       (index > 0 || fingerprints_hold_in(&at->shortcut, 0));
}

static enum light_answer follow(const char *path, bool *is_copied)
{
	int64_t deadline_ms = clock_now_ms() + DEADLINE_MS;
	const struct shortcut *shortcut = &attempt.shortcut;
	struct hole_values values;

	attempt.lock = open(path, O_RDONLY | O_CLOEXEC);
	if (attempt.lock < 0)
		return LIGHT_NO;

	enum light_answer answer = light_children_ask(
		(struct light_work){reads_hold, &attempt, MAX(shortcut->last_lane, 1), attempt.lock, deadline_ms});

	close(attempt.lock);
	if (answer != LIGHT_YES)
		return answer;
	*is_copied = shortcut_copy(shortcut, &values);
	return *is_copied
		       ? shortcut_record(shortcut, &values, MAX(deadline_ms, clock_now_ms() + LEAST_FOR_RECORD_MS))
		       : LIGHT_NO;
}

bool shortcut_take(const char *command, uint64_t key)
{
	const struct shortcut_head *head = &attempt.shortcut.head;
	enum light_answer answer = LIGHT_NO;
	char path[PATH_MAX];
	struct error ignored;
	size_t size = 0;
	bool is_copied = false;

	shortcut_path(STATE_DIRECTORY, this_node(), command, path);

	char *bytes = shortcut_may_open(path) ? file_read_whole(path, SHORTCUT_MOST_BYTES, &size, &ignored) : NULL;

	if (shortcut_parse(bytes, size, &attempt.shortcut) && head->key == key && clock_now_ms() < head->until_ms)
		answer = follow(path, &is_copied);
	/* The program knows what to do about a hang, and the next jobs need not wait to learn of it. */
	if (answer == LIGHT_ABANDONED) {
		shortcut_remove_all(STATE_DIRECTORY, this_node());
		/* A record that is late may yet be written, and the program would write it again. */
		return is_copied; // NOLINT(clang-analyzer-unix.Malloc): the child may still read it
	}
	free(attempt.shortcut.items);
	free(bytes);
	return answer == LIGHT_YES;
}
