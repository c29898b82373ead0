/* What the coordinator adds to a campaign's charges, and takes from them, before it acts on any. */
#pragma once

#include "policy/pairs/summary.h"
#include "prolog/peer/assembly.h"

struct hearing {
	const struct policy *policy; /* NULL if it could not be loaded */
	const struct session *session;
	struct assembly *assembly;
	struct campaign *campaign;
};

/* Adds a charge if two nodes have different ones. */
bool charges_policies_agree(const struct hearing *hearing);

/* For nodes that left, and tests that did not end. */
void charges_add_for_gaps(const struct hearing *hearing, const struct summary *summary);

void charges_acquit_lone_groups(const struct hearing *hearing);
void charges_apply_severities(const struct hearing *hearing);

/* The first node, where none is blamed. */
const char *charged_node(const struct hearing *hearing, const struct charge *charge);
