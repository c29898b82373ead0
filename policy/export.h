/*
 * The settings that a job gets on one node. A variable that may differ between the job's nodes is marked so:
 * mpirun copies a batch script's environment to other nodes, where such a value would be wrong.
 */
#pragma once

#include "policy/agreement.h"
#include "policy/judge.h"
#include "policy/variables.h"
#include "util/contract.h"

struct export_inputs {
	const struct group *group;
	const struct agreement *agreement;
	const struct node_facts *facts;
	const struct judgement *judgement;
};

/* The registry that passed last on this node. A job gets a copy of its own. */
#define NODE_DAT_CONF STATE_DIRECTORY "/dat.conf"

void export_plan(const struct export_inputs *inputs, struct variables *variables);

/* Whether the port at this index of the facts is one that the job is given. */
bool export_has_port(const struct export_inputs *inputs, size_t index);

/* Whether UCX may be given this port, before any trial. */
bool export_ucx_may_use(const struct export_inputs *inputs, size_t index);

/* The variables, between commas, that ours would overrule or clash with if the user had set them; or NULL. */
const char *export_yields_to(const char *name);

/* For each variable that a user may set wrongly, a rule of util/expectation.h as its value. */
void export_expectations(const struct export_inputs *inputs, struct variables *rules);
