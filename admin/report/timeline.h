/*
 * Takes records in any order, and gives them back once each: node by node, and each node's by time. Every text
 * comes back as printable ASCII. The counters' growths are left out. Starts as {0}.
 */
#pragma once

#include "admin/report/sorter.h"
#include "record/journal.h"

struct timeline {
	struct sorter sorter;
	struct journal_tally tally;
	const char *only_node;	    /* NULL for all */
	record_visitor *on_arrival; /* may be NULL */
	void *context;
};

/* See record_files_visit for the path. */
bool timeline_read(struct timeline *timeline, const char *path, struct error *error);
void timeline_add(struct timeline *timeline, const struct record *record);

/* Frees the timeline's records. */
bool timeline_replay(struct timeline *timeline, record_visitor *visit, void *context, struct error *error);

/* An epilog looks only at the links, so one that found nothing does not say that the node is well. */
bool record_gives_verdict(const struct record *record);

/* The first of the most serious findings that are held against the node, or NULL. */
const struct record_finding *record_worst(const struct record *record);
