/* Which nodes a full check drains or keeps the job off, and what it holds against the job. */
#pragma once

#include "policy/job.h"
#include "policy/pairs/pair_check.h"

/* Starts as {0}. The caller frees `bad_nodes`, which point into the pair check. */
struct actions {
	struct bad_node *bad_nodes;
	size_t bad_node_count;
	bool stops_job; /* unless `fault` and the job itself say that it runs */
	struct fault fault;

	/* The first reason to stop the job, or else to drain. If that is about a node to drain, it is the first. */
	char why[DESCRIPTION_BYTES];
	bool why_is_of_first_drain;
	const char *failed_node; /* that it is about, if it is a failure of one node; or NULL */
};

void actions_add_for_findings(struct actions *actions, const struct pair_check *pair_check);
void actions_add_for_quick_result(struct actions *actions, const struct member *member);

/* For a node whose fault has not stopped the job by itself. */
void actions_avoid(struct actions *actions, const struct member *member);

/* A lower MTU must reach every rank. So each node with a fabric must take part, and take its settings from us. */
bool mtu_can_reach_every_rank(const struct job *job, const struct member *members, size_t count);
