#include <errno.h>
#include <fcntl.h>
#include <json-c/json.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "record/journal.h"
#include "record/state.h"
#include "util/file.h"
#include "util/hash.h"

static uint64_t hash_text(uint64_t hash, const char *text)
{
	return hash_add(hash, text, strlen(text) + 1);
}

uint64_t record_hash(const struct record *record)
{
	uint64_t hash = hash_text(hash_text(HASH_START, record->ofed), record->rdma_core);

	for (size_t i = 0; i < record->finding_count; i++)
		hash = hash_text(hash_text(hash_text(hash, record->findings[i].code), record->findings[i].severity),
				 record->findings[i].port);
	for (const struct record_port *at = record->ports; at < record->ports + record->port_count; at++)
		hash = hash_text(hash_text(hash_text(hash_text(hash, at->port), at->state), at->board_id),
				 at->firmware);
	return hash;
}

/*
 * Two writers may both find it full, and the second must not put the new file over the history. The lock is a file
 * of its own, since any user could lock a record file, and hold us up.
 */
static bool set_aside(const char *folder, const char *path)
{
	char lock_path[PATH_MAX], older[PATH_MAX];
	struct stat status;

	TEXT_FORMAT(lock_path, "%s/.lock", folder);
	TEXT_FORMAT(older, "%s.1", path);

	int lock = open(lock_path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);

	/* A disk without room for the lock needs the older file gone all the more. */
	if (lock >= 0)
		flock(lock, LOCK_EX);

	bool has_room = stat(path, &status) < 0 || status.st_size < JOURNAL_FILE_BYTES || rename(path, older) == 0;

	if (lock >= 0)
		close(lock);
	return has_room;
}

static int open_with_room(const char *folder, const char *path, struct stat *status)
{
	const int flags = O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
	int fd = open(path, flags, 0644);

	if (fd < 0 || fstat(fd, status) < 0 || status->st_size < JOURNAL_FILE_BYTES)
		return fd;
	close(fd);
	fd = set_aside(folder, path) ? open(path, flags, 0644) : -1;
	if (fd >= 0)
		fstat(fd, status);
	return fd;
}

static bool append_line(const char *folder, const char *path, const char *text, struct error *error)
{
	struct stat status = {0};
	int fd = open_with_room(folder, path, &status);
	char last = '\n', *line;

	if (fd < 0)
		return error_set(error, "%s: %s", path, strerror(errno));
	/* A line that was torn must not take this one with it. */
	if (status.st_size > 0 && pread(fd, &last, 1, status.st_size - 1) < 0)
		last = '\0';

	/* One write, so that the lines of jobs which start together don't mix. */
	int length = asprintf(&line, "%s%s\n", last == '\n' ? "" : "\n", text);
	bool written = length >= 0 && file_write_all(fd, line, (size_t)length);

	if (!written)
		error_set(error, "%s: %s", path, strerror(errno));
	if (length >= 0)
		free(line);
	close(fd);
	return written;
}

bool journal_append(const char *folder, const struct record *record, bool is_routine, struct error *error)
{
	struct state place = {STATE_WRITE, folder, record->node};
	char path[PATH_MAX];

	if (!state_prepare(&place, error))
		return false;
	state_path(&place, is_routine ? "routine" : "events", "jsonl", path);

	struct record fitted = *record;
	json_object *root = NULL;
	const char *text;

	/* A reader would skip a longer line. The mildest findings come last. */
	do {
		json_object_put(root);
		root = record_to_json(&fitted);
		text = json_object_to_json_string_ext(root,
						      JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE);
	} while (strlen(text) > JOURNAL_LINE_BYTES && (fitted.finding_count /= 2));

	bool written = append_line(folder, path, text, error);

	json_object_put(root);
	return written;
}
