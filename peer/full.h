/* One node's way through a full check, for the prolog and for `fabric-check pairs` alike. */
#pragma once

#include "peer/agent.h"
#include "peer/coordinator.h"
#include "util/child.h"

struct full_check {
	struct session session;
	struct coordinator_plan plan;
	struct agent agent;
	bool asks_slurm; /* for the first node's address */

	struct addresses addresses; /* of the first node */
	struct child coordinator;   /* on the first node */
	struct error trouble;	    /* why there is no end */
	bool has_end;
	struct end end;
};

bool full_is_coordinated_here(const struct full_check *full);

/* The two parts of full_begin. The second listens at `addresses`, or sets `trouble`. */
void full_prepare(struct full_check *full);
void full_start_coordinator(struct full_check *full);

/* Before the quick check, so that the others find the first node listening. Needs `session` and `plan`. */
void full_begin(struct full_check *full);

/*
 * After it. Needs `agent`. Adds to the check's findings what the full check found, or that it did not end. Adds
 * nothing if a node has another version.
 */
void full_take_part(struct full_check *full, struct quick_check *check);

/* Hangs up, and on the first node waits for the coordinator, whose output the caller frees. */
void full_finish(struct full_check *full);
