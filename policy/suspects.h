/*
 * Gives each fault the id of its incident. The likely cause follows from what the nodes have in common:
 *
 * - Dead links go by the switch that their cables end in. Cables fail one at a time, so two that went together
 *   point to the switch, and so do three at any times. A node with dead links on two switches is a suspect twice.
 * - Where the switch is not known, links on the same port that went down together point to one.
 * - A link that is up but not active points to the subnet manager, whatever its switch.
 */
#pragma once

#include "policy/cluster_view.h"

struct suspect {
	struct view_node *node;
	const char *id;
	enum incident_cause cause;
	int64_t since;
	unsigned ports; /* as in struct incident_member */
	bool knows_switch;
};

/* By id, then the oldest first. No node has one id twice. All of it lies in the arena. */
struct suspect *suspects_find(struct cluster_view *view, struct arena *arena, size_t *count);
