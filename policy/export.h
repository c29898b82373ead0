/* The settings that a job gets on one node. */
#pragma once

#include "policy/agreement.h"
#include "policy/judge.h"
#include "policy/variables.h"

struct export_inputs {
	const struct group *group;
	const struct agreement *agreement;
	const struct node_facts *facts;
	const struct judgement *judgement;
};

void export_plan(const struct export_inputs *inputs, struct variables *variables);
