#include <errno.h>
#include <fcntl.h>
#include <json-c/json.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "record/journal.h"
#include "record/state.h"
#include "util/file.h"
#include "util/hash.h"

/* So that a line stays within JOURNAL_LINE_BYTES. */
enum { MOST_FINDINGS = 16, MOST_PORTS = 64, MOST_GROWTHS = 8, TEXT_BYTES = 256 };

const char *const event_names[] = {"prolog", "epilog", "health", "resume", "pairs", NULL};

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

static void add_text(json_object *object, const char *key, const char *text)
{
	char clean[TEXT_BYTES];

	TEXT_COPY(clean, text);
	if (text[0])
		json_object_object_add(object, key, json_object_new_string(text_clean(clean)));
}

static void add_flag(json_object *object, const char *key, bool flag)
{
	if (flag)
		json_object_object_add(object, key, json_object_new_boolean(true));
}

static json_object *add_item(json_object *object, const char *key)
{
	json_object *list = json_object_object_get(object, key), *item = json_object_new_object();

	if (!list)
		json_object_object_add(object, key, list = json_object_new_array());
	json_object_array_add(list, item);
	return item;
}

static void add_port(json_object *object, const struct record_port *port)
{
	json_object *growth = port->growth_count ? json_object_new_object() : NULL;

	add_text(object, "port", port->port);
	add_text(object, "state", port->state);
	add_text(object, "board_id", port->board_id);
	add_text(object, "firmware", port->firmware);
	if (port->kbps != NOT_KNOWN)
		json_object_object_add(object, "kbps", json_object_new_int(port->kbps));
	for (size_t i = 0; i < MIN(port->growth_count, MOST_GROWTHS); i++)
		json_object_object_add(growth, port->growths[i].counter,
				       json_object_new_int64(port->growths[i].growth));
	if (growth)
		json_object_object_add(object, "growth", growth);
}

static json_object *record_json(const struct record *record)
{
	json_object *root = json_object_new_object();

	json_object_object_add(root, "format", json_object_new_int(JOURNAL_FORMAT));
	json_object_object_add(root, "time", json_object_new_int64(record->time));
	add_text(root, "node", record->node);
	add_text(root, "event", event_names[record->event]);
	add_text(root, "verdict", verdict_name(record->verdict));
	if (record->job)
		json_object_object_add(root, "job", json_object_new_int64(record->job));
	add_text(root, "partition", record->partition);
	add_text(root, "group", record->group);
	add_text(root, "level", record->level);
	add_flag(root, "drained", record->drained);
	add_flag(root, "resumed", record->resumed);
	add_flag(root, "job_stopped", record->job_stopped);
	add_flag(root, "proved", record->proved);
	add_text(root, "ofed", record->ofed);
	add_text(root, "rdma_core", record->rdma_core);
	for (size_t i = 0; i < MIN(record->finding_count, MOST_FINDINGS); i++) {
		json_object *item = add_item(root, "findings");

		add_text(item, "code", record->findings[i].code);
		add_text(item, "severity", record->findings[i].severity);
		add_text(item, "port", record->findings[i].port);
		add_text(item, "message", record->findings[i].message);
		add_flag(item, "shared", record->findings[i].is_shared);
	}
	for (size_t i = 0; i < MIN(record->port_count, MOST_PORTS); i++)
		add_port(add_item(root, "ports"), &record->ports[i]);
	return root;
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

	json_object *root = record_json(record);
	bool written = append_line(
		folder, path,
		json_object_to_json_string_ext(root, JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE),
		error);

	json_object_put(root);
	return written;
}
