/* The trials that follow the verbs probe, each with the very environment that the job will get. */
#pragma once

#include "policy/export.h"
#include "record/state.h"
#include "util/child.h"

struct middleware_stage {
	struct export_inputs inputs;
	struct node_facts *facts; /* the inputs' own, to be filled in */
	const struct variables *variables;
	uint64_t policy_hash;
	const char *sysroot;
	struct state state;
	bool is_for_user; /* try the caller's libraries and environment, not the site's */
	bool may_reuse;
	int64_t started_ms, deadline_ms;
};

/* Fills each job port's `ucx`. */
void middleware_try_ucx(const struct middleware_stage *stage);

/* Fills facts->dapl. On a capture it chooses entries and opens none. */
void middleware_try_dapl(const struct middleware_stage *stage);

/* Adds what a stored pass depends on besides the library: the policy, the boot, and this port. */
uint64_t middleware_key(const struct middleware_stage *stage, const struct port_facts *port, uint64_t key);

/* Why a child gave no answer, about `subject`. */
struct probe_result middleware_unanswered(const struct middleware_stage *stage, const struct child *child,
					  const char *subject);
