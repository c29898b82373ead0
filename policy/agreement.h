/*
 * What all of a job's nodes must have alike. It follows from the policy and the job's node list alone, so each
 * node comes to the same answer without a message.
 */
#pragma once

#include "policy/policy.h"

struct agreement {
	const struct group **groups; /* in the policy's order */
	size_t group_count;
	const char **fabrics; /* those that every group is on */
	size_t fabric_count;
	bool spans_nodes;     /* or may */
	bool whole_fabric;    /* the node list was partial, so every group on the fabric counts */
	const char *mismatch; /* what the nodes have none of in common, or NULL */
	int mtu_bytes;	      /* the smallest; NOT_KNOWN where no rule gives one */
	bool mtus_differ;
	const struct group *unexported_mtu; /* a group with a larger MTU whose mode exports nothing, or NULL */
	unsigned transports;		    /* the network transports of every group that lists any */
};

/* `nodes` may be NULL for a job on this node alone. */
void agreement_for_job(const struct policy *policy, const struct group *own, struct hosts *nodes,
		       struct agreement *agreement);
/* For a job on several nodes, which are of these two groups. They may be the same. */
void agreement_with_group(const struct group *own, const struct group *other, struct agreement *agreement);
void agreement_for_fabric(const struct policy *policy, const struct group *own, struct agreement *agreement);
void agreement_free(struct agreement *agreement);

bool agreement_same_values(const struct agreement *a, const struct agreement *b);

/* Whether the job's other nodes are on this port's fabric. */
bool agreement_reaches(const struct agreement *agreement, const struct port_rule *rule,
		       const struct port_facts *port);

void agreement_check(const struct agreement *agreement, struct findings *findings);
