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

/* From 2001 to 2286: anything else is damage, and would stretch a report's time axis. */
#define EARLIEST_TIME INT64_C(1000000000)
#define LATEST_TIME INT64_C(9999999999)

static json_object *field(json_object *object, const char *key, json_type type)
{
	json_object *value = json_object_object_get(object, key);

	return json_object_is_type(value, type) ? value : NULL;
}

static const char *text_of(json_object *object, const char *key)
{
	json_object *value = field(object, key, json_type_string);

	return value ? json_object_get_string(value) : "";
}

static int64_t number_of(json_object *object, const char *key, int64_t most)
{
	json_object *value = field(object, key, json_type_int);
	int64_t number = value ? json_object_get_int64(value) : NOT_KNOWN;

	return number < 0 || number > most ? NOT_KNOWN : number;
}

static bool flag_of(json_object *object, const char *key)
{
	return json_object_get_boolean(field(object, key, json_type_boolean));
}

static size_t length_of(json_object *list)
{
	return list ? json_object_array_length(list) : 0;
}

static void read_port(json_object *object, struct arena *arena, struct record_port *port)
{
	json_object *growth = field(object, "growth", json_type_object);

	*port = (struct record_port){
		.port = text_of(object, "port"),
		.state = text_of(object, "state"),
		.board_id = text_of(object, "board_id"),
		.firmware = text_of(object, "firmware"),
		.kbps = (int)number_of(object, "kbps", INT32_MAX),
	};
	if (!growth)
		return;
	port->growths = arena_new(arena, (size_t)json_object_object_length(growth), sizeof(*port->growths));
	json_object_object_foreach(growth, name, value) port->growths[port->growth_count++] =
		(struct record_growth){name, json_object_get_int64(value)};
}

static void read_lists(json_object *root, struct arena *arena, struct record *record)
{
	json_object *findings = field(root, "findings", json_type_array),
		    *ports = field(root, "ports", json_type_array);

	record->finding_count = length_of(findings);
	record->findings = arena_new(arena, record->finding_count, sizeof(*record->findings));
	for (size_t i = 0; i < record->finding_count; i++) {
		json_object *item = json_object_array_get_idx(findings, i);

		record->findings[i] = (struct record_finding){text_of(item, "code"), text_of(item, "severity"),
							      text_of(item, "port"), text_of(item, "message"),
							      flag_of(item, "shared")};
	}
	record->port_count = length_of(ports);
	record->ports = arena_new(arena, record->port_count, sizeof(*record->ports));
	for (size_t i = 0; i < record->port_count; i++)
		read_port(json_object_array_get_idx(ports, i), arena, &record->ports[i]);
}

static bool read_record(json_object *root, struct arena *arena, struct record *record)
{
	int64_t job = number_of(root, "job", UINT32_MAX);

	*record = (struct record){
		.time = number_of(root, "time", LATEST_TIME),
		.node = text_of(root, "node"),
		.group = text_of(root, "group"),
		.partition = text_of(root, "partition"),
		.job = job == NOT_KNOWN ? 0 : (uint32_t)job,
		.level = text_of(root, "level"),
		.drained = flag_of(root, "drained"),
		.resumed = flag_of(root, "resumed"),
		.job_stopped = flag_of(root, "job_stopped"),
		.proved = flag_of(root, "proved"),
		.ofed = text_of(root, "ofed"),
		.rdma_core = text_of(root, "rdma_core"),
	};
	while (event_names[record->event] && !text_equal(event_names[record->event], text_of(root, "event")))
		record->event++;
	while (record->verdict < VERDICT_UNKNOWN &&
	       !text_equal(verdict_name(record->verdict), text_of(root, "verdict")))
		record->verdict++;
	if (number_of(root, "format", INT32_MAX) != JOURNAL_FORMAT || record->time < EARLIEST_TIME ||
	    !record->node[0] || !text_of(root, "verdict")[0])
		return false;
	read_lists(root, arena, record);
	return true;
}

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

	if (root && read_record(root, &arena, &record)) {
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
