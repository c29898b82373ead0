/*
 * One node's way through a link test, the meeting that nobody asked for. It waits at most checks.deadline.meet in
 * all, and makes no finding of a peer that does not come.
 *
 * The first node coordinates. It may be switched off or on an older release, so after half the wait the next few
 * take its place in turn. Nodes that start far apart can then end up in two meetings, each short of some peers.
 */
#pragma once

#include "peer/full.h"
#include "policy/meeting.h"

struct link_test {
	struct full_check *full; /* needs `session` and `plan`, and later `agent` */
	const struct state *state;

	char job_name[40];
	struct standbys standbys; /* for the first round */
	struct meetings meetings;
	int64_t spent_ms; /* of the wait, on its own address */
	bool is_first_miss;
};

/* Before the quick check. */
void link_begin(struct link_test *link);

/* After it. Sets the full check's `has_end` and `end`. */
void link_take_part(struct link_test *link, const struct quick_check *check);

/* In place of that, where this node has stopped the job: the others need not wait. */
void link_leave(struct link_test *link);
