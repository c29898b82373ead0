#include "spank/shortcut.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "spank/plugin.h"
#include "spank/result_file.h"
#include "spank/shortcut_copy.h"
#include "util/child.h"
#include "util/clock.h"
#include "util/contract.h"
#include "util/file.h"
#include "util/hash.h"
#include "util/memory.h"
#include "util/shortcut/fingerprint.h"
#include "util/trust.h"

/* It comes out of the margin that the program leaves before Slurm's limits. */
enum { DEADLINE_MS = 1000 };

static uint64_t hash_text(uint64_t hash, const char *text)
{
	return text ? hash_add(hash, text, strlen(text) + 1) : hash_term(hash, 0);
}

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

static bool is_trusted(const char *path)
{
	struct distrust why;

	return !trust_is_needed() || trust_path(path, &why);
}

struct attempt {
	const char *path;
	uint64_t key;
};

static bool applies(const struct shortcut_head *head, uint64_t key)
{
	return head->key == key && clock_now_ms() < head->until_ms;
}

/* One child reads at a time, so that firmware which hangs holds only one for good. */
static bool still_holds(const struct shortcut *shortcut, const char *path)
{
	int lock = open(path, O_RDONLY | O_CLOEXEC);
	bool holds = lock >= 0 && flock(lock, LOCK_EX) == 0 && fingerprints_hold(shortcut);

	if (lock >= 0)
		close(lock);
	return holds;
}

static void take_in_child(void *context, int out)
{
	const struct attempt *attempt = context;
	struct shortcut shortcut;
	struct error ignored;
	size_t size = 0;
	/* The program's relative paths start there too. */
	char *bytes = chdir("/") == 0 && is_trusted(attempt->path)
			      ? file_read_whole(attempt->path, SHORTCUT_MOST_BYTES, &size, &ignored)
			      : NULL;

	if (!shortcut_parse(bytes, size, &shortcut) || !applies(&shortcut.head, attempt->key) ||
	    !still_holds(&shortcut, attempt->path) || !shortcut_copy(&shortcut, out))
		file_write_all(out, &(bool){false}, sizeof(bool));
	free(shortcut.items);
	free(bytes);
}

/* It only spares other jobs a child, so it need not be trusted. */
static bool may_apply(const struct attempt *attempt)
{
	int fd = open(attempt->path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NOFOLLOW | O_NONBLOCK);
	struct shortcut_head head;
	bool has_head = fd >= 0 && read(fd, &head, sizeof(head)) == sizeof(head);

	if (fd >= 0)
		close(fd);
	return has_head && applies(&head, attempt->key);
}

bool shortcut_take(const char *command, uint64_t key)
{
	char path[PATH_MAX];
	struct attempt attempt = {path, key};
	bool is_done = false;

	shortcut_path(STATE_DIRECTORY, this_node(), command, path);
	if (!may_apply(&attempt))
		return false;
	/* The program knows what to do about a read that hangs, and the next jobs need not wait to learn of it. */
	if (!child_ask(take_in_child, &attempt, DEADLINE_MS, &is_done, sizeof(is_done)))
		shortcut_remove_all(STATE_DIRECTORY, this_node());
	return is_done;
}
