#include "admin/report/timeline.h"

#include <endian.h>
#include <errno.h>
#include <fnmatch.h>
#include <fts.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/file.h"

static bool visit_file(const char *path, journal_file_visitor *visit, void *context, struct error *error)
{
	FILE *stream = text_equal(path, "-") ? stdin : fopen(path, "re");

	if (!stream)
		return error_set(error, "%s: %s", path, strerror(errno));
	visit(context, stream);

	bool is_read = !ferror(stream) || error_set(error, "%s: %s", path, strerror(errno));

	if (stream != stdin)
		fclose(stream);
	return is_read;
}

/* What else a node keeps beside its records. */
static bool is_no_record(const FTSENT *entry)
{
	return fnmatch("*.last-good.yaml", entry->fts_name, 0) == 0 ||
	       fnmatch("*.probes.passed", entry->fts_name, 0) == 0 ||
	       fnmatch("*.copy.restored", entry->fts_name, 0) == 0 || strstr(entry->fts_name, FILE_DRAFT_MARK) ||
	       fnmatch("*.excluded", entry->fts_name, 0) == 0 ||
	       fnmatch("*.cables.json", entry->fts_name, 0) == 0 || text_equal(entry->fts_name, "sweep.json");
}

/* Of a node's own folder, a user may read neither the empty lock nor the files that have a public copy. */
static bool can_be_left_out(const FTSENT *entry)
{
	char copy[PATH_MAX];

	TEXT_FORMAT(copy, "%.*s" JOURNAL_PUBLIC_PREFIX "%s", entry->fts_pathlen - entry->fts_namelen,
		    entry->fts_path, entry->fts_name);
	return access(entry->fts_path, R_OK) < 0 && (entry->fts_statp->st_size == 0 || access(copy, R_OK) == 0);
}

bool records_choose_node(const struct options *options, const char **node, struct error *error)
{
	static char only[LONGEST_NODE_NAME];
	char glob[PATH_MAX];

	if (options_find_node(options, node) || options->value[OPTION_RECORDS])
		return true;
	TEXT_FORMAT(glob, "%s.*.jsonl", *node);
	if (journal_nodes_in(JOURNAL_DIRECTORY, glob, only, sizeof(only)))
		return true;

	int count = journal_nodes_in(JOURNAL_DIRECTORY, "*.*.jsonl", only, sizeof(only));

	if (count == 1)
		*node = text_clean(only);
	return count < 2 ||
	       error_set(error, JOURNAL_DIRECTORY " has the records of several nodes, and none of %s; give --node",
			 *node);
}

bool record_files_visit(const char *path, const char *node, journal_file_visitor *visit, void *context,
			struct error *error)
{
	struct stat status;
	bool is_read = true;

	if (!path)
		return journal_visit_files(JOURNAL_DIRECTORY, node, visit, context, error);
	if (text_equal(path, "-") || stat(path, &status) < 0 || S_ISREG(status.st_mode) || S_ISFIFO(status.st_mode))
		return visit_file(path, visit, context, error);
	if (!S_ISDIR(status.st_mode))
		return error_set(error, "%s: neither a file, a pipe nor a folder", path);

	FTS *tree = memory_check(fts_open((char *[]){(char *)path, NULL}, FTS_LOGICAL, NULL));

	for (FTSENT *entry; is_read && (entry = fts_read(tree));) {
		if (entry->fts_level > 0 && is_no_record(entry))
			fts_set(tree, entry, FTS_SKIP);
		else if (entry->fts_info == FTS_F && !can_be_left_out(entry))
			is_read = visit_file(entry->fts_path, visit, context, error);
		else if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR || entry->fts_info == FTS_NS)
			is_read = error_set(error, "%s: %s", entry->fts_path, strerror(entry->fts_errno));
	}
	fts_close(tree);
	return is_read;
}

/* After the node's name, this orders the records. High bytes come first, so that bytes sort as numbers do. */
struct __attribute__((packed)) sort_key {
	uint64_t time;
	bool drained;	/* within one second, a drain is the last word */
	bool is_public; /* a copy comes after its original */
	uint32_t job;
	uint8_t event, resumed;
};

static void sort_record(struct timeline *timeline, const struct record *record)
{
	struct sort_key key = {htobe64((uint64_t)record->time), record->drained,
			       record->hidden_job != 0,		htobe32(record->job | record->hidden_job),
			       (uint8_t)record->event,		record->resumed};
	size_t name_size = strlen(record->node) + 1, size = name_size + sizeof(key) + record_pack(record, NULL);
	char *item = memory_check(malloc(size));

	record_pack(record, mempcpy(mempcpy(item, record->node, name_size), &key, sizeof(key)));
	sorter_add(&timeline->sorter, item, size);
	free(item);
}

static void add_record(void *context, const struct record *record)
{
	struct timeline *timeline = context;
	struct record mark = *record;

	if (timeline->only_node && !text_equal(record->node, timeline->only_node))
		return;
	timeline->earliest = MIN(timeline->earliest, record->time);
	sort_record(timeline, record);
	if (timeline->marked_partition && text_equal(record->partition, timeline->marked_partition)) {
		mark.time = PARTITION_MARK_TIME;
		mark.finding_count = mark.port_count = mark.job = 0;
		sort_record(timeline, &mark);
	}
}

static void visit_record(void *context, const char *bytes, size_t size)
{
	struct timeline *timeline = context;
	struct arena arena = {0};
	struct record record;

	(void)size;
	record_unpack(bytes + strlen(bytes) + 1 + sizeof(struct sort_key), &arena, &record);
	if (record.job) {
		TEXT_COPY(timeline->last_job.node, record.node);
		timeline->last_job.time = record.time;
	}
	if (!record.hidden_job || record.time != timeline->last_job.time ||
	    !text_equal(record.node, timeline->last_job.node))
		timeline->visit(timeline->context, &record);
	arena_free(&arena);
}

static void read_stream(void *context, FILE *stream)
{
	struct timeline *timeline = context;

	journal_read_stream(stream, add_record, timeline, &timeline->tally);
}

bool timeline_replay(struct timeline *timeline, const char *path, struct error *error)
{
	bool is_read = record_files_visit(path, timeline->only_node, read_stream, timeline, error) &&
		       (!timeline->copy || record_files_visit(timeline->copy, NULL, read_stream, timeline, error));

	if (is_read && path && !timeline->tally.read && timeline->tally.skipped)
		is_read = error_set(error,
				    "%s: no record can be read from its %zu line%s; want what history --raw prints",
				    text_equal(path, "-") ? "standard input" : path, timeline->tally.skipped,
				    plural(timeline->tally.skipped));

	return sorter_finish(&timeline->sorter, visit_record, timeline, error) && is_read;
}

enum severity record_severity(const struct record_finding *finding)
{
	enum severity severity = SEVERITY_FAIL;

	while (severity > SEVERITY_IGNORE && !text_equal(severity_name(severity), finding->severity))
		severity--;
	return severity;
}

const struct record_finding *record_worst(const struct record *record)
{
	const struct record_finding *worst = NULL;

	for (size_t i = 0; i < record->finding_count; i++)
		if (!record->findings[i].is_shared &&
		    (!worst || record_severity(&record->findings[i]) > record_severity(worst)))
			worst = &record->findings[i];
	return worst;
}

size_t record_code(const struct record *record)
{
	const struct record_finding *worst = record_worst(record);

	return worst ? code_named(worst->code) : CODE_COUNT;
}
