/* A set of failing nodes with one likely cause. policy/cluster_view.h finds them. */
#pragma once

#include "policy/hosts.h"
#include "policy/reason.h"

enum incident_cause { CAUSE_NODE, CAUSE_SWITCH, CAUSE_SUBNET_MANAGER, CAUSE_POLICY, CAUSE_UNKNOWN, CAUSE_COUNT };

extern const char *const incident_cause_names[CAUSE_COUNT];

enum { INCIDENT_ID_BYTES = LONGEST_NODE_NAME + 16 };

struct incident {
	/* From the cause alone, so that it stays while nodes come and go: node:cn007, switch:mlx5_0:1, policy. */
	char id[INCIDENT_ID_BYTES];
	enum incident_cause cause;
	char code[64]; /* of its oldest node */
	enum severity severity;
	char summary[REASON_BYTES];
	int64_t since;
	size_t node_count, in_service, drained;
	char *nodes; /* a host list; NULL once it has ended */
};

enum incident_event { INCIDENT_BEGINS, INCIDENT_GROWS, INCIDENT_ENDS, INCIDENT_EVENT_COUNT };

extern const char *const incident_event_names[INCIDENT_EVENT_COUNT];
