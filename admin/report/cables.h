/* Where the nodes' cables end: which have moved, and which ports share a switch. */
#pragma once

#include "admin/report/report.h"

/* Takes a port's next record. True if the cable has moved: `port->cable.was` then tells from where. */
bool cables_follow(struct node_port *port, const struct record_cable *seen, struct arena *arena);

/* The same for all ports of a record, with the moves of the report's period counted. */
void cables_follow_record(struct report *report, struct report_node *node, const struct record *record);

/* "leaf07 port 12" */
struct switch_text cable_end_show(const struct cable_end *end);

/* Once the nodes are in order of name: gives each switch one key, and lists the moves. */
void cables_conclude(struct report *report);

/* Then: the rails that end in another leaf than their rack's. */
void racks_find_strays(struct report *report);

/* Groups a cause's nodes by the switch of the port that each was drained for. */
void cables_group_cause(struct report_cause *cause, struct arena *arena);
