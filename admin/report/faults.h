/*
 * Follows one node at a time through its records: each code that it failed with, and what mode: enforce would have
 * done. There a drained node would have met no later job, so a fault costs one drain and only its first jobs.
 */
#pragma once

#include "admin/report/jobs.h"

/* Starts with only the first two set. */
struct fault_tally {
	struct report *report;
	struct job_tally *jobs;
	struct sorter outages; /* when each drain would have begun and ended */
	uint64_t outage_count;

	struct node_faults {
		struct report_fault lasting[CODE_PLACES], in_period[CODE_PLACES]; /* none where `times` is 0 */
		int64_t would_be_out_since;
		size_t out_code;
	} node;
};

void faults_follow(struct fault_tally *tally, struct report_node *node, const struct record *record);
void faults_finish_node(struct fault_tally *tally, struct report_node *node);
bool faults_finish(struct fault_tally *tally, struct error *error);
