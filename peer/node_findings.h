/* What the coordinator adds to a campaign's charges, and takes from them, before it acts on any. */
#pragma once

#include "peer/roster.h"
#include "policy/pairs/summary.h"

struct hearing {
	const struct policy *policy; /* NULL if it could not be loaded */
	const struct session *session;
	struct roster *roster;
	struct pair_check *pair_check;
};

/* Adds a charge if two nodes have different ones. */
bool node_findings_policies_agree(const struct hearing *hearing);

/* For nodes that left, and tests that did not end. */
void node_findings_add_for_gaps(const struct hearing *hearing, const struct summary *summary);

void node_findings_acquit_lone_groups(const struct hearing *hearing);
void node_findings_apply_severities(const struct hearing *hearing);

/* The first node, where none is blamed. */
const char *node_of_finding(const struct hearing *hearing, const struct node_finding *node_finding);
