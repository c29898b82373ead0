/* Carries out a request. Every controller call runs in a child, since libslurm may block or end the process. */
#pragma once

#include "controller/actor.h"
#include "policy/drain_plan.h"
#include "policy/job_plan.h"

enum { MOST_DRAINS_TOLD = 1024 };

struct action_result {
	enum drain_state drain; /* of the first node that was to be drained */
	enum stop_state stop;
	bool excluded;
	bool was_drained[MOST_DRAINS_TOLD]; /* in the order of the bad nodes */
};

/* Makes no call where the action asks for nothing. */
struct action_result act(const struct actor *actor, const struct action_request *request);

bool action_stopped_job(const struct action_result *result);

/* "; the node is drained; the job is requeued" */
void action_describe_result(const struct action_result *result, char *buffer, size_t size);
