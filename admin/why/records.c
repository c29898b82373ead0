/* The third source: the records of the job's nodes. Only the few that bear on the job are kept. */
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "admin/report/copies.h"
#include "admin/report/timeline.h"
#include "admin/why/checks.h"
#include "admin/why/why.h"

struct reading {
	struct why *why;
	/* Slurm has named the job's nodes; only the job's id is known; or there is no job, only a log. */
	enum { OF_NODES, OF_ID, OF_MOMENT } scope;
	struct journal_span span; /* from the job's first start to its last epilog */
	struct journal_tally tally;
	size_t kept;
	struct error problem; /* the first, of a file that is there */
};

static bool is_wanted(const struct reading *reading, const struct why_node *node, const struct record *record)
{
	struct arena arena = {0};

	if (reading->scope == OF_ID)
		return why_job_has_id(&reading->why->job, record->job);
	/* The epilog of whichever job ran then; or, for its addresses, any record of a node that has none earlier.
	 */
	if (reading->scope == OF_MOMENT)
		return record->time >= reading->span.since &&
		       ((record->began && record->began <= reading->span.since) ||
			(!node->check_count && !node->earlier.time));

	struct node_check check = check_from_record(record, &arena);
	bool bears = check_bears_on_job(&check, &reading->why->job);

	arena_free(&arena);
	return bears;
}

static void keep(void *context, const struct record *record)
{
	struct reading *reading = context;
	struct why_nodes *nodes = &reading->why->nodes;
	bool may_add = reading->scope == OF_MOMENT ||
		       (reading->scope == OF_ID && why_job_has_id(&reading->why->job, record->job));
	struct why_node *node = may_add ? why_nodes_add(nodes, record->node) : why_nodes_find(nodes, record->node);

	if (!node)
		return;
	if (is_wanted(reading, node, record)) {
		node->checks = memory_grow(node->checks, node->check_count, sizeof(*node->checks));
		node->checks[node->check_count++] = check_copied_from_record(record, &nodes->arena);
		reading->kept++;
	} else if (record->time <= reading->span.since && record->time > node->earlier.time && record->port_count) {
		arena_free(&node->earlier_arena);
		node->earlier = check_copied_from_record(record, &node->earlier_arena);
		reading->kept++;
	}
}

static void read_whole(void *context, FILE *stream)
{
	struct reading *reading = context;

	journal_read_stream(stream, keep, reading, &reading->tally);
}

/*
 * A large job has thousands of nodes, each with megabytes of records, so only those of the job's time are parsed,
 * and the last before it in each file.
 */
static void read_span(void *context, FILE *stream)
{
	struct reading *reading = context;
	struct journal_span span = {reading->span.since - CLOCK_SLACK_S, reading->span.until};

	journal_read_span(stream, &span, keep, reading, &reading->tally);
}

/* In a copy each node has a folder, and on a node the files lie side by side. False if none was found. */
static bool read_jobs_nodes(struct reading *reading, const char *folder)
{
	const struct why_nodes *nodes = &reading->why->nodes;
	size_t before = reading->tally.read;
	char own[PATH_MAX];
	struct error error;

	for (size_t i = 0; i < nodes->count; i++) {
		const char *node = nodes->items[i]->name;

		if (!strchr(node, '/') && TEXT_FORMAT(own, "%s/%s", folder, node) &&
		    !journal_visit_files(access(own, F_OK) == 0 ? own : folder, node, read_span, reading, &error) &&
		    !reading->problem.text[0])
			reading->problem = error;
	}
	return reading->tally.read > before;
}

static bool read_given_path(struct reading *reading, const char *path, struct error *error)
{
	struct stat status;

	if (reading->scope == OF_NODES && stat(path, &status) == 0 && S_ISDIR(status.st_mode) &&
	    read_jobs_nodes(reading, path))
		return true;
	if (!record_files_visit(path, NULL, read_whole, reading, error))
		return false;
	return reading->tally.read || !reading->tally.skipped ||
	       error_set(error, "%.400s: no record can be read from it; want what history --raw prints", path);
}

/* False if there is no copy to read. Only a job that Slurm does not know makes us read every node's. */
static bool read_copy(struct reading *reading)
{
	struct copies copies;

	copies_find(reading->why->options, NULL, &copies);
	reading->problem = copies.problem;
	if (reading->scope == OF_NODES && !(copies.folder[0] && read_jobs_nodes(reading, copies.folder)))
		read_jobs_nodes(reading, JOURNAL_DIRECTORY);
	else if (reading->scope == OF_ID && copies.folder[0])
		record_files_visit(copies.folder, NULL, read_whole, reading, &reading->problem);
	return copies.folder[0];
}

static int64_t moment_of(const struct log_verdict *logs)
{
	for (size_t i = 0; i < logs->count; i++)
		if (logs->evidence[i]->time != NOT_KNOWN)
			return logs->evidence[i]->time;
	return 0;
}

static void set_scope(struct reading *reading)
{
	struct why *why = reading->why;
	struct why_job *job = &why->job;
	struct slurm_row wanted;
	int64_t moment = moment_of(&why->verdict);

	if (job->row) {
		if (job->start_count)
			reading->span = (struct journal_span){job->starts->began,
							      job_start_end(&job->starts[job->start_count - 1]) +
								      HOOK_SLACK_S};
	} else if (slurm_row_read_label(why->label, &wanted)) {
		/* The records know a task or a component only by an id of its own, which only Slurm can tell. */
		reading->scope = OF_ID;
		job->ids[job->id_count++] =
			wanted.task == NOT_KNOWN && wanted.component <= 0 ? wanted.family : UINT32_MAX;
	} else {
		reading->scope = OF_MOMENT;
		reading->span.since = moment ? moment : INT64_MAX;
		if (moment)
			why_job_add_start(job, moment)->ended = moment;
	}
}

static const char *why_none_was_kept(const struct reading *reading, bool has_folder)
{
	if (reading->problem.text[0])
		return reading->problem.text;
	if (reading->scope == OF_MOMENT && !has_folder)
		return "name the job, or give --records PATH";
	if (!has_folder)
		return "no policy here has records.copy_to";
	if (reading->scope == OF_ID)
		return "none names the job; their public copies name no job";
	return reading->scope == OF_NODES && !reading->why->job.start_count ? "Slurm knows of no start of the job"
									    : "none is of the job's time";
}

bool why_read_records(struct why *why, struct error *error)
{
	const char *path = why->options->value[OPTION_RECORDS];
	struct reading reading = {.why = why};
	bool has_folder = path;

	set_scope(&reading);
	if (path && !read_given_path(&reading, path, error))
		return false;
	if (!path && reading.scope != OF_MOMENT)
		has_folder = read_copy(&reading);
	if (reading.scope == OF_ID)
		why_job_starts_from_checks(&why->job, &why->nodes);
	why->sources[SOURCE_RECORDS].was_read = reading.kept;
	if (!reading.kept)
		why_note_lack(why, SOURCE_RECORDS, "the nodes' records (%s)",
			      why_none_was_kept(&reading, has_folder));
	else if (reading.problem.text[0])
		why_note_lack(why, SOURCE_RECORDS, "some records (%s)", reading.problem.text);
	return true;
}
