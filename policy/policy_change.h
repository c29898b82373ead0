/*
 * A finding that the node's last good policy does not make on the same facts means that somebody changed the
 * rules, and may be wrong. It keeps its code and says so, and can drain the node but stop no job. Where the
 * judgement under that policy is in doubt, the finding stands.
 */
#pragma once

#include <time.h>

#include "policy/judge.h"

struct policy_change {
	const struct node_facts *facts; /* these two are by the last good policy */
	const struct judgement *judgement;
	time_t time;
};

/* Lowers and marks such findings. Returns whether there was one. `change` may be NULL. */
bool policy_change_excuse(const struct policy_change *change, struct findings *findings);

bool policy_change_had_working(const struct policy_change *change, const char *port);
