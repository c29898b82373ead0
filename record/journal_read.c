#include <errno.h>
#include <json-c/json.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "record/journal.h"

enum { MOST_DEPTH = 16 };

/* Returns the whole line's length, though only what fits is kept; or -1 at the end. */
static ssize_t read_line(FILE *stream, char line[JOURNAL_LINE_BYTES + 1])
{
	ssize_t length = 0;
	int c;

	/* A crash can leave a run of zeros before the next line. */
	for (; (c = getc_unlocked(stream)) != EOF && c != '\n' && c != '\r'; length += c || length)
		if (length < JOURNAL_LINE_BYTES)
			line[length] = (char)(c ? c : '?');
	line[MIN(length, JOURNAL_LINE_BYTES)] = '\0';
	return c == EOF && length == 0 ? -1 : length;
}

struct reading {
	record_visitor *visit;
	void *context;
	struct journal_tally *tally;
};

/* Returns where the line's next record starts, or NULL. Files that were joined can leave two on one line. */
static const char *read_next(const struct reading *reading, json_tokener *tokener, const char *start)
{
	struct arena arena = {0};
	struct record record;

	json_tokener_reset(tokener);

	json_object *root = json_tokener_parse_ex(tokener, start, -1);
	/* EL8's json-c has no json_tokener_get_parse_end. */
	const char *next = root ? strchr(start + tokener->char_offset, '{') : NULL;

	if (root && record_from_json(root, &arena, &record)) {
		reading->tally->read++;
		reading->visit(reading->context, &record);
	} else {
		reading->tally->skipped++;
	}
	arena_free(&arena);
	json_object_put(root);
	return next;
}

static void read_stream(void *context, FILE *stream)
{
	const struct reading *reading = context;
	json_tokener *tokener = memory_check(json_tokener_new_ex(MOST_DEPTH));
	char *line = memory_new(JOURNAL_LINE_BYTES + 1, 1);

	for (ssize_t length; (length = read_line(stream, line)) >= 0;) {
		if (length > JOURNAL_LINE_BYTES)
			reading->tally->skipped++;
		else if (line[strspn(line, " \t")])
			/* clush and srun --label put the node's name in front. */
			for (const char *start = strchrnul(line, '{'); start;)
				start = read_next(reading, tokener, start);
	}
	free(line);
	json_tokener_free(tokener);
}

void journal_read_stream(FILE *stream, record_visitor *visit, void *context, struct journal_tally *tally)
{
	read_stream(&(struct reading){visit, context, tally}, stream);
}

void journal_read_span(FILE *stream, const struct journal_span *span, record_visitor *visit, void *context,
		       struct journal_tally *tally)
{
	static const char key[] = "\"time\":";
	struct reading reading = {visit, context, tally};
	json_tokener *tokener = memory_check(json_tokener_new_ex(MOST_DEPTH));
	char *lines = memory_new(2, JOURNAL_LINE_BYTES + 1), *line = lines,
	     *last_before = lines + JOURNAL_LINE_BYTES + 1;

	/* fgets is several times as fast as read_line. A torn or overlong line fails to parse all the same. */
	while (fgets(line, JOURNAL_LINE_BYTES + 1, stream)) {
		const char *found = strstr(line, key);
		int64_t time = found ? strtoll(found + strlen(key), NULL, 10) : INT64_MAX;

		if (time < span->since) {
			char *free_line = last_before;

			last_before = line;
			line = free_line;
		} else if (time <= span->until) {
			read_next(&reading, tokener, strchrnul(line, '{'));
		}
	}
	if (last_before[0])
		read_next(&reading, tokener, strchrnul(last_before, '{'));
	free(lines);
	json_tokener_free(tokener);
}

static bool visit_file(const struct journal_paths *paths, journal_file_visitor *visit, void *context,
		       struct error *error)
{
	FILE *stream = journal_open(paths->whole);
	int cause = errno;

	if (!stream && cause == EACCES)
		stream = journal_open(paths->public);
	if (!stream)
		return cause == ENOENT || error_set(error, "%s: %s", paths->whole,
						    cause == EINVAL ? "not a regular file" : strerror(cause));
	visit(context, stream);

	bool is_read = !ferror(stream) || error_set(error, "%s: %s", paths->whole, strerror(errno));

	fclose(stream);
	return is_read;
}

bool journal_visit_files(const char *folder, const char *node, journal_file_visitor *visit, void *context,
			 struct error *error)
{
	bool is_read = true;

	for (enum journal_file file = 0; file < JOURNAL_FILES; file++) {
		struct journal_paths older = journal_paths(folder, node, file, true),
				     newer = journal_paths(folder, node, file, false);

		is_read &= visit_file(&older, visit, context, error);
		is_read &= visit_file(&newer, visit, context, error);
	}
	return is_read;
}

struct kept {
	struct kept_record {
		struct record record;
		size_t place;
	} * items;
	size_t count;
	struct arena arena;
};

static void keep(void *context, const struct record *record)
{
	struct kept *kept = context;

	kept->items = memory_grow(kept->items, kept->count, sizeof(*kept->items));
	kept->items[kept->count] = (struct kept_record){record_copy(record, &kept->arena), kept->count};
	kept->count++;
}

static int by_time(const void *left, const void *right)
{
	const struct kept_record *a = left, *b = right;

	return (a->record.time != b->record.time ? a->record.time < b->record.time : a->place < b->place) ? -1 : 1;
}

bool journal_read_node(const char *folder, const char *node, record_visitor *visit, void *context,
		       struct journal_tally *tally)
{
	struct kept kept = {0};
	struct error ignored;
	bool is_read =
		journal_visit_files(folder, node, read_stream, &(struct reading){keep, &kept, tally}, &ignored);

	if (kept.count)
		qsort(kept.items, kept.count, sizeof(*kept.items), by_time);
	for (size_t i = 0; i < kept.count; i++)
		visit(context, &kept.items[i].record);
	free(kept.items);
	arena_free(&kept.arena);
	return is_read;
}
