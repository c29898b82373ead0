/*
 * A node's facts against its group's rules.
 *
 * A rule's ports are ranked by how near they are to meeting it. Its `count` of them, or without one all, must meet
 * it. Others that fall short are spares, and their findings are dropped. "All" includes those that it has owned
 * since the boot.
 */
#pragma once

#include "policy/policy.h"

enum port_status {
	PORT_UNJUDGED, /* no rule matches it, or its rule says ignore */
	PORT_SPARE,    /* falls short, but enough others meet the rule */
	PORT_FAULTY,
	PORT_UNPROVEN, /* its probe did not answer */
	PORT_WORKING,
};

struct port_judgement {
	const struct port_rule *rule;
	enum port_status status;
};

struct judgement {
	struct findings findings;
	struct port_judgement *ports; /* one for each of the facts' ports */
	bool lacks_job_port;	      /* one that a rule needs is gone, or can't be given to jobs */
};

void judge_node(const struct group *group, const struct severities *severities, const struct node_facts *facts,
		struct judgement *judgement);

/* The same, where the node has passed under another policy. `change` may be NULL. */
struct policy_change;
void judge_node_after(const struct policy_change *change, const struct group *group,
		      const struct severities *severities, const struct node_facts *facts,
		      struct judgement *judgement);

void judgement_free(struct judgement *judgement);
