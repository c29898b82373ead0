/* What a job's output alone supports. The order of lines counts for little: a cause is often printed late. */
#pragma once

#include "policy/logs/evidence.h"
#include "policy/names.h"

enum job_cause { JOB_CAUSE_UNKNOWN, JOB_CAUSE_FABRIC, JOB_CAUSE_SETUP, JOB_CAUSE_APPLICATION };

struct log_verdict {
	enum job_cause cause;
	bool is_confirmed; /* else suspected, as `unknown` and a timeout alone always are */

	/* Into the logs: first those that decide, then the others from the strongest down. */
	const struct log_evidence **evidence;
	size_t count;
	size_t deciding; /* 0 only if `count` is */

	struct names nodes;	/* that the deciding evidence names, each cut at its first dot */
	struct names addresses; /* of peers: IP addresses and GIDs as printed, and LIDs in decimal */

	/* Of a timeout: the peer that two or more hosts, and most of those that name one, gave up on. Or NULL. */
	const struct log_end *shared_peer;

	char advice[512]; /* what to do next, in whole sentences */
};

void log_verdict_reach(const struct job_logs *logs, struct log_verdict *verdict);
void log_verdict_free(struct log_verdict *verdict);

/* "fabric", "setup", "application" or "unknown" */
const char *job_cause_name(enum job_cause cause);
