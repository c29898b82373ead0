/* Gathers a node's facts within a deadline: one child lists the ports, then one child a device probes them. */
#pragma once

#include "policy/policy.h"
#include "prolog/record/state.h"
#include "util/child.h"

struct collection {
	const struct group *group;
	const char *sysroot; /* NULL on a live node; otherwise no device is opened */
	struct state state;
	int64_t started_ms, deadline_ms;
	bool opens_no_device, reads_all_versions;
	bool may_reuse; /* a recent pass stands for a new loopback */
};

/* The caller frees facts->ports. */
void collect_facts(const struct collection *collection, struct node_facts *facts);

/* Why a child gave no answer. */
struct attempt attempt_unanswered(const struct child *child, int64_t allowed_ms);
