/* One node's past: runs of checks that said the same, and the changes between them. */
#pragma once

#include "admin/report/period.h"
#include "record/journal.h"

struct history_change {
	const char *what, *port, *from, *to; /* the versions, or NULL for bandwidth */
	int from_kbps, to_kbps;
	int64_t time;
};

struct history_run {
	int64_t first, last;
	size_t checks;
	enum verdict verdict;
	struct record_finding *findings; /* of its first check */
	size_t finding_count;
	uint32_t job; /* of its first check */
	bool drained, resumed;
	size_t jobs_stopped;
	int least_kbps, most_kbps; /* over all ports; may be NOT_KNOWN */
	size_t changes_before;	   /* how many of the history's */
};

/* Starts as {.period = ...}. */
struct history {
	struct period period;
	struct history_run *runs;
	size_t run_count;
	struct history_change *changes;
	size_t change_count;

	const char *ofed, *rdma_core;
	struct history_port {
		const char *name, *board_id, *firmware;
		int kbps; /* at the last change */
	} * ports;
	size_t port_count;
	struct arena arena;
};

/* A record_visitor, for a timeline's records. */
void history_follow(void *context, const struct record *record);
void history_free(struct history *history);
