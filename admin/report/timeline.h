/* Takes records in any order, and gives them back whole and once each: node by node, and each node's by time. */
#pragma once

#include "admin/cli/options.h"
#include "admin/report/sorter.h"
#include "record/journal.h"

/* A record with this time only says that its node had a job in `marked_partition`. It comes before the node's
 * others. */
enum { PARTITION_MARK_TIME = 0 };

struct timeline {
	const char *only_node;	      /* NULL for all */
	const char *marked_partition; /* may be NULL */
	const char *copy;	      /* a folder to read as well; may be NULL */
	record_visitor *visit;
	void *context;

	int64_t earliest; /* lowered to the first record's time before the first visit */
	struct journal_tally tally;
	struct sorter sorter;
	struct {
		char node[RECORD_TEXT_BYTES];
		int64_t time;
	} last_job; /* public copies of that node and second are repeats */
};

/* As options_node. But where Slurm does not know this host, and it keeps one node's records, they are its own. */
bool records_choose_node(const struct options *options, const char **node, struct error *error);

/* `path` is a file, a folder with all below it, or "-". NULL is the files that `node` itself keeps. */
bool record_files_visit(const char *path, const char *node, journal_file_visitor *visit, void *context,
			struct error *error);
bool timeline_replay(struct timeline *timeline, const char *path, struct error *error);

/* The first of the most serious findings that are held against the node, or NULL. */
const struct record_finding *record_worst(const struct record *record);

/* That finding's code; CODE_COUNT without one, or for one that this build does not know. */
size_t record_code(const struct record *record);

enum severity record_severity(const struct record_finding *finding);
