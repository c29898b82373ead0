#include <errno.h>
#include <fcntl.h>
#include <json-c/json.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "record/journal.h"
#include "record/state.h"
#include "util/array.h"
#include "util/file.h"
#include "util/shortcut/file.h"
#include "util/shortcut/holes.h"
#include "util/shortcut/line.h"

enum { WHOLE_MODE = 0600, PUBLIC_MODE = 0644 };

static const char *text_of(json_object *root)
{
	return json_object_to_json_string_ext(root, JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE);
}

/* A reader would skip a longer line. The mildest findings come last. */
static json_object *fitted_json(const struct record *record)
{
	struct record fitted = *record;
	json_object *root = NULL;

	do {
		json_object_put(root);
		root = record_to_json(&fitted);
	} while (strlen(text_of(root)) > JOURNAL_LINE_BYTES && (fitted.finding_count /= 2));
	return root;
}

static bool append(const char *path, mode_t mode, const struct record *record, struct error *error)
{
	int fd = open(path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, mode);

	if (fd < 0)
		return error_set(error, "%s: %s", path, strerror(errno));

	json_object *root = fitted_json(record);
	char *line = memory_check(line_frame(text_of(root)));
	bool is_written = line_append(fd, line) || error_set(error, "%s: %s", path, strerror(errno));

	free(line);
	json_object_put(root);
	close(fd);
	return is_written;
}

static struct record public_copy(const struct record *record, uint32_t place)
{
	struct record copy = *record;

	copy.hidden_job = record->job ? place : 0;
	copy.job = 0;
	copy.partition = "";
	return copy;
}

static bool append_public(const char *path, const struct record *record, uint32_t place, struct error *error)
{
	struct record copy = public_copy(record, place);

	return append(path, PUBLIC_MODE, &copy, error);
}

/* A file of its own, since any user could lock a public file, and hold us up. -1 on a disk without room for it. */
static int lock_folder(const char *folder)
{
	char path[PATH_MAX];

	TEXT_FORMAT(path, "%s/.lock", folder);

	int lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);

	if (lock >= 0)
		flock(lock, LOCK_EX);
	return lock;
}

static bool is_open_to_all(const char *path)
{
	struct stat status;

	return lstat(path, &status) == 0 && S_ISREG(status.st_mode) && (status.st_mode & S_IROTH);
}

struct copying {
	const char *path;
	uint32_t records;
};

static void copy_to_public(void *context, const struct record *record)
{
	struct copying *copying = context;
	struct error ignored;

	append_public(copying->path, record, ++copying->records, &ignored);
}

/* Files that an earlier release wrote are open to all, and have no public copy. */
static void make_private(const char *folder, struct journal_paths paths)
{
	if (!is_open_to_all(paths.whole))
		return;

	int lock = lock_folder(folder);
	FILE *stream = is_open_to_all(paths.whole) ? journal_open(paths.whole) : NULL;

	if (stream) {
		unlink(paths.public);
		close(open(paths.public, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, PUBLIC_MODE));
		journal_read_stream(stream, copy_to_public, &(struct copying){paths.public, 0},
				    &(struct journal_tally){0});
		fchmod(fileno(stream), WHOLE_MODE);
		fclose(stream);
	}
	if (lock >= 0)
		close(lock);
}

static bool is_full(const char *path)
{
	struct stat status;

	return lstat(path, &status) == 0 && status.st_size >= JOURNAL_FILE_BYTES;
}

/*
 * Two writers may both find it full, and the second must not put the new file over the history. `cut` becomes the
 * time of the last record that is dropped.
 */
static bool set_aside(const char *folder, const struct journal_paths *newer, const struct journal_paths *older,
		      int64_t *cut, struct error *error)
{
	int lock = lock_folder(folder);
	struct stat dropped;
	bool has_room = true;

	if (is_full(newer->whole)) {
		*cut = lstat(older->whole, &dropped) == 0 ? dropped.st_mtime : 0;
		rename(newer->public, older->public);
		has_room = rename(newer->whole, older->whole) == 0 ||
			   error_set(error, "%s: %s", newer->whole, strerror(errno));
	}
	if (lock >= 0)
		close(lock);
	return has_room;
}

/* Its place among the records of its second. */
static uint32_t microseconds_after(const struct record *record)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	return (uint32_t)((now.tv_sec - record->time) * 1000000 + now.tv_nsec / 1000) | 1;
}

bool journal_append(const char *folder, const struct record *record, enum journal_file file, struct error *error)
{
	struct journal_paths newer = journal_paths(folder, record->node, file, false),
			     older = journal_paths(folder, record->node, file, true);
	struct record marked = *record;
	int64_t *cut = file <= JOURNAL_FAILURES ? &marked.failures_cut : &marked.passes_cut;

	if (!state_prepare(&(struct state){STATE_WRITE, folder, record->node}, error))
		return false;
	for (enum journal_file each = 0; each < JOURNAL_FILES; each++) {
		make_private(folder, journal_paths(folder, record->node, each, true));
		make_private(folder, journal_paths(folder, record->node, each, false));
	}
	return (!is_full(newer.whole) || set_aside(folder, &newer, &older, cut, error)) &&
	       append(newer.whole, WHOLE_MODE, &marked, error) &&
	       append_public(newer.public, &marked, microseconds_after(record), error);
}

static char *line_with_holes(const struct record *record)
{
	static const struct {
		const char *key;
		char *hole;
	} holes[] = {{"time", HOLE_TIME},
		     {"began", HOLE_BEGAN},
		     {"job", HOLE_JOB},
		     {"hidden_job", HOLE_PLACE},
		     {"partition", "\"" HOLE_PARTITION "\""}};
	json_object *root = fitted_json(record), *value;

	for (size_t i = 0; i < COUNT_OF(holes); i++)
		if (json_object_object_get_ex(root, holes[i].key, &value))
			json_object_set_serializer(value, json_object_userdata_to_json_string, holes[i].hole, NULL);

	char *line = memory_check(strdup(text_of(root)));

	json_object_put(root);
	return line;
}

struct journal_pattern journal_pattern_of(const struct record *record)
{
	struct record public = public_copy(record, 1);

	return (struct journal_pattern){line_with_holes(record), line_with_holes(&public)};
}

static void write_line_pattern(const char *path, mode_t mode, const char *line, FILE *shortcut)
{
	/* A public copy is set aside with its original, and may be a little longer. */
	uint32_t most_bytes = mode == WHOLE_MODE ? JOURNAL_FILE_BYTES : 2 * JOURNAL_FILE_BYTES;

	shortcut_write_item(shortcut,
			    (struct shortcut_item){SHORTCUT_RECORD, .most_bytes = most_bytes, .mode = mode,
						   .path = path, .text = line, .text_bytes = strlen(line)});
}

void journal_write_pattern(const struct journal_pattern *pattern, const char *node, FILE *shortcut)
{
	struct journal_paths paths = journal_paths(JOURNAL_DIRECTORY, node, JOURNAL_ROUTINE, false);

	write_line_pattern(paths.whole, WHOLE_MODE, pattern->whole, shortcut);
	write_line_pattern(paths.public, PUBLIC_MODE, pattern->public, shortcut);
}
