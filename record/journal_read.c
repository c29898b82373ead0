#include <fcntl.h>
#include <json-c/json.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "record/journal.h"
#include "util/array.h"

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
	const char *next = root ? strchr(start + json_tokener_get_parse_end(tokener), '{') : NULL;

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

/* A FIFO or a device in a record file's place would hold up the health check. */
static FILE *open_regular(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
	struct stat status;
	FILE *stream = fd >= 0 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode) ? fdopen(fd, "r") : NULL;

	if (!stream && fd >= 0)
		close(fd);
	return stream;
}

void journal_visit_files(const char *folder, const char *node, journal_file_visitor *visit, void *context)
{
	static const char *const files[] = {"events.jsonl.1", "events.jsonl", "routine.jsonl.1", "routine.jsonl"};

	for (size_t i = 0; i < COUNT_OF(files); i++) {
		char path[PATH_MAX];

		TEXT_FORMAT(path, "%s/%s.%s", folder, node, files[i]);

		FILE *stream = open_regular(path);

		if (stream) {
			visit(context, stream);
			fclose(stream);
		}
	}
}

void journal_read_node(const char *folder, const char *node, record_visitor *visit, void *context,
		       struct journal_tally *tally)
{
	journal_visit_files(folder, node, read_stream, &(struct reading){visit, context, tally});
}
