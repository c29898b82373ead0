/* Runs a full check or link test from the first node. It alone acts on what the tests between nodes show. */
#pragma once

#include "controller/act.h"
#include "peer/roster.h"

struct coordinator_plan {
	const struct session *session;
	const struct policy *policy; /* NULL if it could not be loaded */
	enum schedule schedule;
	bool may_lower_mtu, job_was_restarted;

	/* NULL for an admin's run: that changes nothing, shows progress, and goes on without a node that failed. */
	struct action_result (*act)(const void *context, const struct action_request *action);

	/* May be NULL. Called last, with every finding in the pair check. */
	void (*conclude)(const void *context, const struct pair_check *pair_check, int out);
	const void *context;
};

/* Closes the listener. `out` is for `conclude`. */
void coordinator_run(const struct coordinator_plan *plan, int listener, int out);
