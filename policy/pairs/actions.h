/* Which nodes a full check drains or keeps the job off, and whether it stops the job. */
#pragma once

#include "policy/job.h"
#include "policy/pairs/pair_check.h"
#include "policy/response.h"

/* Starts as {0}. The caller frees `bad_nodes`, which point into the pair check. */
struct actions {
	struct bad_node *bad_nodes;
	size_t bad_node_count;
	char stop_why[DESCRIPTION_BYTES]; /* the first reason; empty if the job may run */
};

void actions_add_for_findings(struct actions *actions, const struct pair_check *pair_check);
void actions_add_for_quick_result(struct actions *actions, const struct member *member);

/* A rank on another path MTU than its partners' fails on its first large message. */
void actions_add_for_unapplied_mtu(struct actions *actions, const struct pair_check *pair_check);

/* A lower MTU must reach every rank. So each node with a fabric must take part, and take its settings from us. */
bool mtu_can_reach_every_rank(const struct job *job, const struct member *members, size_t count);

/* An absent node would keep its MTU. That is safe only where the job can then be stopped. */
bool mtu_is_safe_to_lower(const struct pair_check *pair_check);
