/* A set of failing nodes with one likely cause. policy/cluster_view.h finds them. */
#pragma once

#include "policy/hosts.h"
#include "policy/posted_ports.h"
#include "policy/reason.h"
#include "policy/ticket.h"

enum incident_cause { CAUSE_NODE, CAUSE_SWITCH, CAUSE_SUBNET_MANAGER, CAUSE_POLICY, CAUSE_UNKNOWN, CAUSE_COUNT };

extern const char *const incident_cause_names[CAUSE_COUNT];

enum { INCIDENT_ID_BYTES = LONGEST_NODE_NAME + 16 };

struct incident_members {
	char *nodes; /* a host list */
	size_t port_count;
	const char *switch_name, *switch_id; /* of the one switch that all its ports are on; or empty */
	struct incident_member {
		const struct view_node *node;
		unsigned ports; /* a bit for each of view_node_ports that is part of it */
	} items[];		/* one for each node, the oldest first */
};

struct incident {
	/* From the cause alone, so that it stays while nodes come and go: node:cn007, switch:leaf07, policy. */
	char id[INCIDENT_ID_BYTES];
	enum incident_cause cause;
	char code[64]; /* of its oldest node */
	enum severity severity;
	char summary[REASON_BYTES];
	int64_t since;
	size_t node_count, in_service, drained;
	const struct incident_members *members; /* NULL once it has ended */
};

/* Whether it is a switch that the nodes' cables name, and not one that is inferred from their timing. */
static inline bool incident_names_its_switch(const struct incident *incident)
{
	return incident->cause == CAUSE_SWITCH && incident->members &&
	       (incident->members->switch_name[0] || incident->members->switch_id[0]);
}

/* Those of the member's ports that are part of the incident. Returns their number. */
size_t incident_member_ports(const struct incident_member *member, struct posted_port ports[MOST_POSTED_PORTS]);

/* NULL for a code that this build does not know. */
const char *incident_remedy(const struct incident *incident);

/* As ticket_command, for the oldest node and its port. An incident that has ended has none. */
bool incident_command(const struct incident *incident, size_t index, char command[COMMAND_BYTES]);

enum incident_event { INCIDENT_BEGINS, INCIDENT_GROWS, INCIDENT_ENDS, INCIDENT_EVENT_COUNT };

extern const char *const incident_event_names[INCIDENT_EVENT_COUNT];
