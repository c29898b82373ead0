/* The job that a prolog or an epilog runs for, as slurmd describes it in the environment. */
#pragma once

#include "policy/policy.h"

struct job {
	char node[LONGEST_NODE_NAME];
	uint32_t id;
	uint32_t leader_id; /* of a heterogeneous job; otherwise the same as id */
	uint32_t uid;	    /* of its owner; root where slurmd did not say */
	bool is_heterogeneous;
	char partition[64];
	int restarts; /* may be NOT_KNOWN */
	char *nodes;  /* a host list, or NULL */
	size_t node_count;
	size_t most_cpus; /* on any one of its nodes */
	size_t rank;	  /* this node's place in the list */
	bool list_is_partial;
	bool is_roots_sweep; /* it checks the nodes itself, and drains only if it was told to */
	/* The only things here that the user controls. */
	enum level asked_level;
	bool wants_settings;
};

bool job_is_on_one_node(const struct job *job);

/* Whether this is its very first node, among all components. */
bool job_starts_here(const struct job *job);

/* Whether its quick check on the nodes of this group is followed by a link test. */
bool job_gets_link_test(const struct job *job, const struct group *group);

/* Which check it gets on the nodes of one group. Sets `remark` where that is not what it asked for. */
enum level level_choose(const struct job *job, const struct settings *settings, const char **remark);
