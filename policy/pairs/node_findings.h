/* What is added to a pair check's findings, and taken from them, before anything is done about them. */
#pragma once

#include "policy/pairs/summary.h"

/* False without a policy. If nodes have another, a link test leaves them out; a full check gets a finding, and
 * false. */
bool node_findings_policies_agree(struct pair_check *pair_check);

/* For nodes that left a full check, and tests that did not end. `more_time` is empty, or says how to get some. */
void node_findings_add_for_gaps(struct pair_check *pair_check, int64_t deadline_ms, const char *more_time);

/* The finding still names the node, but no longer blames it. */
void node_finding_spare(const struct pair_check *pair_check, struct node_finding *at, const char *why);

/*
 * Groups may be unable to talk by design, in other partitions or subnets, and a user chooses a job's nodes. So a
 * node keeps the blame only if another of its own group fared better.
 */
void node_findings_spare_lone_groups(struct pair_check *pair_check);

/* A link test stops a job only for a blamed node, or once for a pair that has lost every rail. */
void node_findings_apply_severities(struct pair_check *pair_check, int today);

/* The node that is blamed, or else the one to avoid, or else the first. Its group's settings apply. */
const struct member *node_finding_member(const struct pair_check *pair_check, const struct node_finding *at);

/* Names the node only if it is blamed. */
void node_finding_describe(const struct pair_check *pair_check, const struct node_finding *at, char *buffer,
			   size_t size);

/* The first of the most serious, or NULL. */
const struct node_finding *node_findings_worst(const struct pair_check *pair_check);
