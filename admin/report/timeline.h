/* Takes records in any order, and gives them back whole and once each: node by node, and each node's by time. */
#pragma once

#include "admin/report/sorter.h"
#include "record/journal.h"

/* A record with this time only says that its node had a job in `marked_partition`. It comes before the node's
 * others. */
enum { PARTITION_MARK_TIME = 0 };

struct timeline {
	const char *only_node;	      /* NULL for all */
	const char *marked_partition; /* may be NULL */
	record_visitor *visit;
	void *context;

	int64_t earliest; /* lowered to the first record's time before the first visit */
	struct journal_tally tally;
	struct sorter sorter;
};

/* `path` is a file, a folder with all below it, or "-". NULL is the files that `node` itself keeps. */
bool record_files_visit(const char *path, const char *node, journal_file_visitor *visit, void *context,
			struct error *error);
bool timeline_replay(struct timeline *timeline, const char *path, struct error *error);

/* An epilog looks only at the links, so one that found nothing does not say that the node is well. */
bool record_gives_verdict(const struct record *record);

/* The first of the most serious findings that are held against the node, or NULL. */
const struct record_finding *record_worst(const struct record *record);

struct record record_copy(const struct record *record, struct arena *arena);
