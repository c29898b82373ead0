/* Counts each job once, though its records come node by node. Starts as {0}. */
#pragma once

#include "admin/report/report.h"
#include "admin/report/sorter.h"

struct job_tally {
	struct sorter affected, would_stop;
	uint64_t job; /* of the last record; 0 for none */
	uint32_t node, prologs;
};

/* For every record, before the two below. `node` is any number that only this node has. */
void jobs_follow(struct job_tally *tally, const struct record *record, size_t node);

/* The record has a finding, or its job was stopped. */
void jobs_add_affected(struct job_tally *tally, const struct record *record);
void jobs_add_would_stop(struct job_tally *tally, size_t code);

/* Puts the counts in the report, and frees the tally. */
bool jobs_finish(struct job_tally *tally, struct report *report, struct error *error);
