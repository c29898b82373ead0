/* A node's part in a full check or link test: it brings its quick result, and meets the partners that it is given.
 */
#pragma once

#include "peer/join.h"
#include "peer/rail_tests.h"
#include "policy/response.h"

struct agent {
	const struct session *session;
	const struct quick_check *check;
	struct response response; /* of the quick check */
	bool knows_peer_fault, can_lower_mtu;
	const struct state *state; /* may be NULL */
	bool is_for_user;
	uint32_t job_id;		       /* 0 outside Slurm */
	void (*on_progress)(const char *line); /* may be NULL */

	/* Of a link test. */
	int64_t meet_end_ms;
	bool waits_alone, has_passed_link_test;

	struct channel channel;
	struct rail_tests rail_tests;
	bool had_other_job; /* at the start of the round */
	int64_t deadline_ms;
	bool has_peer_result;
	struct peer_result peer_result;
	bool met_other_version, has_left;
	size_t met_count; /* of the nodes that had come by the end */
};

/* False if the coordinator could not be reached, was lost before the end, or a node has another version. */
bool agent_take_part(struct agent *agent, const struct addresses *coordinator, struct end *end,
		     struct error *error);

/* The same from the moment at which its channel has joined. */
bool agent_serve(struct agent *agent, struct end *end, struct error *error);

/* In place of that: tells a link test's coordinator that this node has stopped the job. */
void agent_leave(struct agent *agent);
