/* Carries out an outcome. Every controller call runs in a child, since libslurm may block or end the process. */
#pragma once

#include "policy/outcome.h"
#include "prolog/job.h"
#include "prolog/record/state.h"
#include "prolog/slurm/drain.h"
#include "prolog/slurm/stop.h"

enum { ACT_DEADLINE_MS = 45000 };

struct deeds {
	enum drain_state drain;
	enum stop_state stop;
	bool excluded;
};

struct action {
	const struct job *job;
	const struct state *state;
	const struct drain_rules *rules;
	struct outcome outcome;
};

/* Makes no call where the outcome asks for nothing. */
struct deeds act_on_outcome(const struct action *action);

/* Whether this node is the one to print the job's warning. */
bool act_claim_warning(const struct job *job, const char *why);

/* "NODE: CODE MESSAGE" */
void act_describe(const struct job *job, const struct finding *finding, char *buffer, size_t size);
