/* Carries out an outcome. Every controller call runs in a child, since libslurm may block or end the process. */
#pragma once

#include "policy/outcome.h"
#include "prolog/job.h"
#include "prolog/record/state.h"
#include "prolog/slurm/drain.h"
#include "prolog/slurm/stop.h"

enum { ACT_DEADLINE_MS = 45000, MOST_DRAINS_TOLD = 1024 };

struct culprit {
	const char *node;
	const struct finding *drain_for; /* NULL: it stays in service */
	bool is_avoided;		 /* the job is to be kept off it, drained or not */
};

struct action {
	const char *stop_why; /* NULL: the job is left alone */
	const struct culprit *culprits;
	size_t culprit_count;
};

struct actor {
	const struct job *job;
	const struct state *state;
	const struct drain_rules *rules;
};

struct deeds {
	enum drain_state drain; /* of the first node that was to be drained */
	enum stop_state stop;
	bool excluded;
	bool was_drained[MOST_DRAINS_TOLD]; /* in the order of the culprits */
};

/* For this process and its later children: however often they act, all of it is over by then. */
void act_end_by(int64_t end_ms);

/* Makes no call where the action asks for nothing. */
struct deeds act(const struct actor *actor, const struct action *action);

bool deeds_stopped_job(const struct deeds *deeds);

/* "; the node is drained; the job is requeued" */
void deeds_describe(const struct deeds *deeds, char *buffer, size_t size);

/* Whether this node is the one to print the job's warning. */
bool act_claim_warning(const struct job *job, const char *why);

enum { DESCRIPTION_BYTES = 700 };

/* "NODE: CODE MESSAGE"; `node` may be NULL. */
void act_describe(const char *node, const struct finding *finding, char *buffer, size_t size);
