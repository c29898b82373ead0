/*
 * Joins Slurm's notes, the nodes' records and the job's output into a cause.
 *
 * The fabric is confirmed only where two sources meet: a link failed under the job, and a transfer failed that may
 * have used it. A failed link alone, or a timeout alone, is a suspicion. What the output confirms by itself, such
 * as a lack of memory, stands whatever the links did. docs/reference/reporting.md has the table.
 */
#pragma once

#include "policy/why/clues.h"

struct answer {
	enum job_cause cause;
	bool is_confirmed;
	const struct job_start *start; /* the one that is explained; may be NULL */
	struct names nodes;	       /* that the deciding evidence points to */
	struct clues clues;	       /* those that decide come first */
	size_t lines_left_out;	       /* of the logs, past the limit */
	char advice[1536];
};

void answer_reach(const struct why_case *of, struct answer *answer);
void answer_free(struct answer *answer);

/* A file may also hold other jobs, or earlier starts. Drops the lines that their times give away.
 */
void logs_keep_to_job(const struct why_job *job, struct job_logs *logs);
