/* A node's part in a full check: it brings its quick result, and meets the partners that it is given. */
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

	struct channel channel;
	struct rail_tests rail_tests;
	bool had_other_job; /* at the start of the round */
	int64_t deadline_ms;
	bool has_peer_result;
	struct peer_result peer_result;
	bool met_other_version;
};

/* False if the coordinator could not be reached, was lost before the end, or a node has another version. */
bool agent_take_part(struct agent *agent, const struct addresses *coordinator, struct end *end,
		     struct error *error);
