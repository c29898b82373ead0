/* One node's part in a full check outside a prolog, for `pairs` and for the tasks of `sweep`. */
#pragma once

#include "admin/cli/options.h"
#include "peer/full.h"
#include "prolog/hook.h"

struct pairs_run {
	const struct options *options;
	void (*print)(const struct pairs_run *run, const struct pair_check *pair_check); /* on standard output */
	void (*on_progress)(const char *line);

	struct quick_request request;
	struct quick_check check;
	struct full_check full;
	struct record_request to_record;
	uint32_t job_id; /* 0 outside Slurm */
	char step[32];	 /* JOB.STEP */
	char *node_list; /* NULL if there is none */
};

/* Reads all that the run needs of the environment. The caller then prepares `check`. */
void pairs_begin(struct pairs_run *run);

bool pairs_open_session(struct pairs_run *run, struct error *error);

/* For a node that the session expects. Fills `to_record`. */
void pairs_test(struct pairs_run *run);

/* Root's run leaves the pass that a node which was drained for a fault between nodes needs. */
void pairs_record(const struct pairs_run *run);

/* On the first node, prints the result. Returns the exit status. */
int pairs_pass_on_result(const struct pairs_run *run);

void pairs_end(struct pairs_run *run);
